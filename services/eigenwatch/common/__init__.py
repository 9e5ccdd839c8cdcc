"""The small value types and helpers that every layer shares."""
