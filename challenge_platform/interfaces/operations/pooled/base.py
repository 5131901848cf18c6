"""A web process has hundreds of threads, so that slow clients starve nobody. They share a few connections."""

import threading
from typing import Any

import psycopg2
from django.conf import settings
from django.db.backends.postgresql import base

WAIT_SECONDS = 30

_turns = threading.BoundedSemaphore(settings.WEB_CONNECTIONS)
_idle: list[Any] = []


def _working_idle_connection() -> Any:
    while True:
        try:
            connection = _idle.pop()  # without looking first: another thread could take the last in between
        except IndexError:
            return None
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
            return connection
        except psycopg2.Error:  # the server has restarted
            connection.close()


class DatabaseWrapper(base.DatabaseWrapper):
    is_pooled = True
    has_turn = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self.has_turn = self.has_turn or _turns.acquire(timeout=WAIT_SECONDS)
        if not self.has_turn:
            raise psycopg2.OperationalError("All of this web process's database connections are busy.")
        try:
            return _working_idle_connection() or super().get_new_connection(conn_params)
        except BaseException:
            self._end_turn()
            raise

    def _close(self) -> None:
        try:
            is_reusable = self.autocommit and not (
                self.in_atomic_block or self.errors_occurred or self.connection.closed
            )
            if is_reusable:
                _idle.append(self.connection)
            else:
                super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if self.has_turn:
            self.has_turn = False
            _turns.release()
