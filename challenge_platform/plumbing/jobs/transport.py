"""A broker for sites without Redis: each message is a file in a folder.

Kombu's own file-system transport writes messages and routes in place, so that a kill or a full disk leaves
half a file, on which every worker stops.
"""

import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads

ENOUGH = 20  # all messages of a crew say the same, so they need not pile up while its worker is away


class Channel(virtual.Channel):
    @property
    def folder(self) -> Path:
        return Path(self.connection.client.transport_options["folder"])

    def _messages(self, queue: str) -> list[Path]:
        return list(self.folder.glob(f"*.{queue}"))

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _put(self, queue: str, message: Any, **_: Any) -> None:
        if self._size(queue) < ENOUGH:
            self.folder.mkdir(mode=0o700, exist_ok=True)  # someone may have removed it
            draft = self.folder / f"{uuid.uuid4()}.draft"
            try:
                draft.write_text(dumps(message))
                draft.rename(draft.with_suffix(f".{queue}"))
            finally:
                draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._messages(queue):
            with suppress(FileNotFoundError, ValueError):  # taken by another worker; cut by a power failure
                text = path.read_text()
                path.unlink()
                return loads(text)
        raise Empty


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    polling_interval = 0.05

    def drain_events(self, connection: Any, timeout: Any = None, **_: Any) -> None:
        super().drain_events(connection, timeout=0.2)  # only between two waits does a worker heed SIGTERM
