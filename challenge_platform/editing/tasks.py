from . import exports  # noqa: F401
from .bundles import imports  # noqa: F401
