"""Baseline segmentations. Each takes an 8-bit image and the side of its pixels in mm, and returns a mask."""
