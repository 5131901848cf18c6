"""Ordering, ties and uncertainty. `rule`, `records`, `overall`, `wording` and `snapshot` need no NumPy."""
