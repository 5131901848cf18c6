"""Starter kits: simulated data, baseline methods, and the texts of two ready-made challenges."""
