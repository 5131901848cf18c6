from . import live, publishing, reports, rules, snapshots  # noqa: F401
