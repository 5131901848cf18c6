"""Runs a site's processes from one terminal."""

import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import NoReturn, Self

import click

GRACE_SECONDS = 5  # a job that is cut off is run again after the next start
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def require_free_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise click.ClickException(f"Cannot listen on port {port}: {error.strerror}. Try --port.") from None


class Supervisor:
    def __init__(self) -> None:
        self.children: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        for stop in STOP_SIGNALS:
            signal.signal(stop, lambda *_: sys.exit(0))
        return self

    def start(self, *command: str) -> None:
        """Run one of our own commands."""
        self.children[command] = subprocess.Popen(
            [sys.executable, "-P", "-m", "challenge_platform", *command]
        )

    def start_workers(self) -> None:
        self.start("worker", "scoring")
        self.start("worker", "background")
        self.start("sweeper")

    def start_web(self, host: str, port: int) -> None:
        self.start("web", "--host", host, "--port", str(port))

    def watch(self) -> NoReturn:
        while True:
            time.sleep(1)
            for command, child in self.children.items():
                if child.poll() is not None:
                    click.echo(f"`{' '.join(command)}` ended with {child.returncode}; restarting.", err=True)
                    self.start(*command)

    def __exit__(self, *_: object) -> None:
        for stop in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_IGN)
        for stop in (signal.SIGTERM, signal.SIGQUIT, signal.SIGKILL):
            deadline = time.monotonic() + GRACE_SECONDS
            for child in self.children.values():
                child.send_signal(stop)
            for child in self.children.values():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(max(deadline - time.monotonic(), 0))
