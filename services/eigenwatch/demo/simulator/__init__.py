"""Footage in which photographs walk towards a camera, and scoring against what it really shows.

The demo, the tests and the benchmarks share it. A walker is a still photo, so it measures cost, coverage and tracking,
not robustness to pose.
"""
