"""Moving regions to tracks, and each track's best crops."""
