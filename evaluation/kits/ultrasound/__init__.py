"""Fetal ultrasound: simulated images and raters, baselines and data sets."""
