"""Building a clean, aligned face corpus from labelled photographs."""
