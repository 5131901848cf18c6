"""Each app's `tasks` module registers what workers and the sweeper do for it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from .models import Job, Lane

Work = Callable[[Job], None]
Chore = Callable[[], None]

MAX_TRIES = 5


@dataclass(frozen=True)
class Handler:
    run: Work
    lane: Lane
    priority: int
    max_tries: int
    give_up: Work | None
    crew: str
    one_at_a_time: bool


handlers: dict[str, Handler] = {}
chores: dict[Chore, timedelta] = {}
preparations: dict[Chore, Lane] = {}


def handler(
    kind: str,
    lane: Lane = Lane.BACKGROUND,
    priority: int = 0,
    max_tries: int = MAX_TRIES,
    give_up: Work | None = None,
    crew: str = "",
    one_at_a_time: bool = False,
) -> Callable[[Work], Work]:
    """Register a kind of job.

    It may run twice, so it looks at its target's state first, and stores its outcome inside
    `queue.finishing(job)`. `give_up` runs in the transaction that fails the job for good.
    `crew` is one of `crews`. With `one_at_a_time`, an owner's jobs of this kind hold one process at most.
    """

    def register(run: Work) -> Work:
        if kind in handlers:
            raise ValueError(f"Two handlers claim the job kind {kind}.")
        handlers[kind] = Handler(run, lane, priority, max_tries, give_up, crew or str(lane), one_at_a_time)
        return run

    return register


def chore(every: timedelta) -> Callable[[Chore], Chore]:
    """Register something quick for the sweeper to do now and then."""

    def register(run: Chore) -> Chore:
        chores[run] = every
        return run

    return register


def when_idle(lane: Lane) -> Callable[[Chore], Chore]:
    """Register something for each of a lane's processes to do between jobs, so that the next is quick."""

    def register(run: Chore) -> Chore:
        preparations[run] = lane
        return run

    return register
