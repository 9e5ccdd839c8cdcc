"""Cameras and files to moving regions."""
