"""Archives of labelled photographs: what `corpus` and `evaluate` both read and write."""
