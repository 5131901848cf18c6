"""Faults that lie with a service, not with the job or request that met them, and that pass."""

import errno

from django.db import InterfaceError, OperationalError


class StoreDown(ConnectionError):
    """The file store does not answer, or does not let us in."""


def is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, OperationalError):
        cause = error.__cause__
        return (
            getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL" or getattr(cause, "pgcode", "") == "53100"
        )
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def is_outage(error: BaseException | None) -> bool:
    return isinstance(error, StoreDown | OperationalError | InterfaceError) or is_disk_full(error)
