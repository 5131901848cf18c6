from . import exports  # noqa: F401
