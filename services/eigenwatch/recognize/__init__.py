"""Faces to verdicts."""
