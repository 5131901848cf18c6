import os
import signal
from contextlib import suppress


def end_with_parent(parent: int, by: signal.Signals) -> None:
    """Call this in a new process. It gets that signal when its parent ends, even if the parent is killed."""
    from billiard.util import set_pdeathsig  # here, so that other commands start without it

    with suppress(OSError):  # only Linux can
        set_pdeathsig(by)
    if os.getppid() != parent:
        os._exit(0)
