"""Ordering, ties and uncertainty. `rule`, `records`, `wording` and `snapshot` import without NumPy."""
