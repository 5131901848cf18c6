"""SQLite keeps no queue for its write lock: a writer sleeps and tries again, the less often the longer it has
waited. In a rush, newcomers overtake it for as long as the rush lasts. So writers queue here first.

The queue only sets the order. What keeps the data whole is still SQLite's own lock.
"""

import fcntl
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")

line: list[threading.Event] = []  # this process's writers, in the order of their arrival
_changing_line = threading.Lock()


@contextmanager
def _first_in_process(seconds: float) -> Iterator[None]:
    called = threading.Event()
    with _changing_line:
        line.append(called)
        line[0].set()
    try:
        if not called.wait(seconds):
            raise OperationalError("database is locked")
        yield
    finally:
        with _changing_line:
            line.remove(called)
            if line:
                line[0].set()


@contextmanager
def _turn(folder: Path, seconds: float) -> Iterator[None]:
    """A process's threads line up, and the first of them lines up with the other processes."""
    with _first_in_process(seconds):
        # On the folder, because closing the database's file would drop SQLite's locks on it.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.turn = ExitStack()
        self.execute_wrappers.append(self._in_turn)

    def _in_turn(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        if self.connection.in_transaction or not sql.startswith(WRITES):
            return execute(sql, *arguments)
        self.turn.close()  # in case SQLite has ended a transaction by itself, as on a full disk
        folder = Path(self.settings_dict["NAME"]).parent
        self.turn.enter_context(_turn(folder, self.settings_dict["OPTIONS"]["timeout"]))
        with self._ending_turn():
            return execute(sql, *arguments)

    @contextmanager
    def _ending_turn(self) -> Iterator[None]:
        """The turn lasts for a single statement, or for the transaction that it begins."""
        try:
            yield
        finally:
            if self.connection is None or not self.connection.in_transaction:
                self.turn.close()

    def commit(self) -> None:
        with self._ending_turn():
            super().commit()

    def rollback(self) -> None:
        with self._ending_turn():
            super().rollback()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self.turn.close()
