from . import publishing, reports, rules, snapshots, standings  # noqa: F401
