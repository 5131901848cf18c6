"""Actions at the same moment."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from challenge_platform.plumbing.core.refusals import Refusal


def at_once(actions):
    """What each action returned or refused with, all started together on their own connections."""
    start = threading.Barrier(len(actions))

    def run(action):
        start.wait()
        try:
            return action()
        except Refusal as refusal:
            return refusal
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))
