"""Sparse-view breast CT: the phantom, the scanner, baselines and data sets."""
