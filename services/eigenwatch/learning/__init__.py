"""Vectors to names: the eigenspace, templates, calibration and self-training."""
