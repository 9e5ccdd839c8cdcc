"""A simulated site, to see the product work without a camera."""
