"""Self-training on the buffer, and publishing what the gate accepts."""
