"""Pixels to vectors: motion, detectors, alignment, the tracker and features."""
