"""The web server: gunicorn, set up so that a slow client holds a thread and nothing scarcer."""

import gc
import logging
import resource
import socket
import struct
import time
from contextlib import suppress
from typing import IO, Any

from django.conf import settings
from django.core.files.storage import storages
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.http.unreader import SocketUnreader
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import ThreadWorker

from ...plumbing.core.logs import route_of
from ...plumbing.files.scratch import keep_own_folder, take_own_folder
from ...plumbing.files.services import lend_connection
from ...plumbing.jobs.broker import app as celery

THREADS = 500  # for each process; one is started only when all others are busy
SILENT_SECONDS = 60  # after which a client that neither sends nor reads is dropped
OPEN_FILES = 10 * THREADS  # sockets, spooled bodies and SQLite's files; systemd allows 1,024 unless asked

logger = logging.getLogger("challenge_platform.requests")


class Body:
    """A request's body, for which no database connection waits."""

    def __init__(self, source: IO[bytes]) -> None:
        self.source = source
        self.readline = source.readline

    def read(self, size: int = -1) -> bytes:
        lend_connection()
        return self.source.read(size)


class Application(WSGIHandler):
    def __call__(self, environ: Any, start_response: Any) -> Any:
        environ["gunicorn.socket"].settimeout(SILENT_SECONDS)
        environ["wsgi.input"] = Body(environ["wsgi.input"])
        try:
            return super().__call__(environ, start_response)
        finally:
            lend_connection()

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        started = time.monotonic()
        keep_own_folder()
        response = super().get_response(request)
        if logger.isEnabledFor(logging.INFO) and request.resolver_match:
            facts = {
                "method": request.method,
                "route": route_of(request),
                "status": response.status_code,
                "seconds": round(time.monotonic() - started, 3),
            }
            logger.info("%(method)s %(route)s %(status)s", facts, extra=facts)
        return response


class SiteLogger(Logger):
    def setup(self, cfg: Any) -> None:
        """Log as the rest of the site does."""
        super().setup(cfg)
        self.error_log.handlers = []
        self.error_log.propagate = True


class Worker(ThreadWorker):
    def handle(self, conn: Any) -> Any:
        """gunicorn gives a client two seconds to hang up, in the loop that serves all. We wait here."""
        stays_open = super().handle(conn)
        if not stays_open:
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)
        return stays_open


def allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def read_ahead_less() -> None:
    """Django reads a form 64 KB at a time, and at each read gunicorn copies all that it has read ahead.

    It has no setting for this. Reading more at a time would take 3 MB for each upload, and twice the CPU.
    """
    SocketUnreader.max_body_chunk = 2**16


def drop_silent_clients(worker: Any) -> None:
    """Connections inherit this, so it holds while gunicorn waits for a request's headers."""
    for listener in worker.sockets:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", SILENT_SECONDS, 0))


class Server(BaseApplication):
    def __init__(self, host: str, port: int, processes: int) -> None:
        self.options = {
            "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            "workers": processes,
            # The kernel then shares connections out. Otherwise one process takes a whole burst, and keeps it.
            "reuse_port": True,
            "worker_class": Worker,
            "threads": THREADS,
            "worker_connections": 2 * THREADS,
            "keepalive": 75,  # longer than the proxy keeps a connection, so that we never close one under it
            "timeout": 120,
            "graceful_timeout": 4,
            "preload_app": True,
            "control_socket_disable": True,
            "logger_class": SiteLogger,
            "loglevel": "warning",
            "post_worker_init": drop_silent_clients,
            "post_fork": lambda server, worker: take_own_folder(),
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Application:
        allow_open_files()
        if connections["default"].vendor == "postgresql":
            pooled = {
                "ENGINE": f"{__package__}.pooled",
                "CONN_MAX_AGE": 0,
                "DISABLE_SERVER_SIDE_CURSORS": True,
            }
            connections.close_all()
            settings.DATABASES["default"] |= pooled
            del connections["default"]
        read_ahead_less()
        application = Application()
        # Load now what the first requests would wait for, and let the processes share its memory.
        _ = get_resolver().reverse_dict, celery.amqp, storages["default"]
        connections.close_all()
        gc.freeze()
        return application
