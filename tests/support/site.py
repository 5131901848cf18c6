import os
import subprocess
import sys
from contextlib import suppress

import psutil

from .servers import Server, page_of

COMMAND = [sys.executable, "-m", "challenge_platform"]


def run_command(*arguments, environment=None, **options):
    """The command line, in a process of its own."""
    environment = os.environ | (environment or {})
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], env=environment, capture_output=True, text=True, **options
    )


class Site(Server):
    """`serve`, `demo` or `web`. Its log is printed at the end, which pytest shows for a failure."""

    def __init__(self, environment, *arguments):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = os.environ | environment
        self.arguments = arguments or ["serve"]

    def command(self):
        return [*COMMAND, *self.arguments, "--port", str(self.port)]

    def is_ready(self):
        if not super().is_ready():
            return False
        health = page_of(f"{self.url}/healthz")
        return health is not None and health.status_code == 200

    def child(self, *command):
        """The process that `serve` runs for `web`, `worker scoring` and so on, if it is up."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                if child.cmdline()[4 : 4 + len(command)] == list(command):
                    return child
        return None

    def __exit__(self, *error):
        if error[0] or "PYTEST_CURRENT_TEST" in os.environ:
            print(self.log())
        super().__exit__(*error)
