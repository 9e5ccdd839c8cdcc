"""Self-hosted face recognition that turns camera video into named visits."""
