from . import arranging  # noqa: F401
