"""Real servers on loopback, each in a folder of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest


def program(name, *also_in):
    found = shutil.which(name, path=os.pathsep.join([*map(str, also_in), os.environ["PATH"]]))
    return found or pytest.skip(f"not installed: {name}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60, what=""):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what or condition}"
        time.sleep(0.05)
    return value


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """Started by `with`. It can be stopped and started again, on the same port and data."""

    stop_signal = signal.SIGTERM
    user = None
    environment = None

    def __init__(self):
        self.port = free_port()

    def command(self):
        raise NotImplementedError

    def prepare(self):
        pass

    def is_ready(self):
        return listens(self.port)

    def log(self):
        return (self.folder / "log").read_text()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command(),
                cwd=self.folder,
                env=self.environment,
                user=self.user,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_for(lambda: self.process.poll() is not None or self.is_ready(), 180, type(self).__name__)
        assert self.process.poll() is None, self.log()

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(60)

    def kill(self):
        """The server and all its children, with no warning."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="challenge-platform-server-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    stop_signal = signal.SIGINT  # a fast shutdown
    user = "nobody" if os.geteuid() == 0 else None  # it will not run as root

    def __init__(self):
        super().__init__()
        self.bin = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).parent
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        initdb = [self.bin / "initdb", "-D", "db", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [*initdb, "--locale=C.UTF-8"], cwd=self.folder, user=self.user, capture_output=True, check=True
        )

    def command(self):
        return [self.bin / "postgres", "-D", "db", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def is_ready(self):
        ready = [self.bin / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres"]
        return subprocess.run(ready).returncode == 0


class Redis(Server):
    def __init__(self):
        super().__init__()
        self.program = program("redis-server")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return [self.program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
