from . import arranging, exports  # noqa: F401
