"""The only place that chooses adapters, and puts services together."""
