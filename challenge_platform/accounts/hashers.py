import threading

from django.contrib.auth.hashers import PBKDF2PasswordHasher

from ..plumbing.files.services import lend_connection

_turn = threading.Lock()


class QueueingHasher(PBKDF2PasswordHasher):
    """Django's own hash, one at a time in each process.

    A room of people signing in would otherwise take every core, and starve whoever holds the database's lock.
    """

    def encode(self, password: str, salt: str, iterations: int | None = None) -> str:
        lend_connection()  # or the queue would hold them all, and every page would wait behind it
        with _turn:
            return super().encode(password, salt, iterations)
