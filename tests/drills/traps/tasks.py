import os
import signal
import time
from pathlib import Path

from django.db import transaction

from challenge_platform.plumbing.jobs import queue, sweeper
from challenge_platform.references import scoring
from challenge_platform.submissions.models import Result

TRAPS = Path(os.environ["TRAPS"])
claim, score_file, store_result = queue.claim, scoring.score_file, Result.save


def reach(moment):
    """Stops dead, and leaves its process id for the drill to kill or wake."""
    try:
        (TRAPS / moment).rename(TRAPS / f"{moment}.{os.getpid()}")
    except FileNotFoundError:
        return
    os.kill(os.getpid(), signal.SIGSTOP)


def trapped_claim(crew, **which):
    if queue.startable(crew).filter(kind="score").exists():
        reach("waiting")
    return claim(crew, **which)


def trapped_score_file(submission, reference):
    reach("claimed")
    while submission.method_name == "is slow" and not (TRAPS / "hurry").exists():
        time.sleep(0.05)
    hoard = []
    while submission.method_name == "exhausts its memory":
        hoard.append(bytes(2**28))
    if submission.method_name == "is killed for its memory":
        os.kill(os.getpid(), signal.SIGKILL)  # as the kernel does
    outcome = score_file(submission, reference)
    reach("scored")
    return outcome


def trapped_store_result(*arguments):
    store_result(*arguments)
    reach("storing")
    transaction.on_commit(lambda: reach("stored"))


queue.claim, scoring.score_file, Result.save = (
    trapped_claim,
    trapped_score_file,
    trapped_store_result,
)

if os.environ.get("WITHOUT_SWEEPER"):
    sweeper.sweep = lambda: None
