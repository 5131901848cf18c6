"""The services of docker-compose.yml as local processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .servers import Server, program

ROOT = Path(__file__).parents[2]
SECRETS = {"SECRET_KEY": "0123456789abcdef" * 4, "POSTGRES_PASSWORD": "test-password"}
# Caddy then signs its own certificates, and speaks only on loopback.
OFFLINE = ["local_certs", "skip_install_trust", "ocsp_stapling off", "default_bind 127.0.0.1"]


def compose_config(folder, variables):
    """As if the repository were in `folder`, with these variables in its .env."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    filled = "".join(f"{name}='{value}'\n" for name, value in variables.items())
    (folder / ".env").write_text((ROOT / "deploy/env.example").read_text() + filled)
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


class Container(Server):
    """A service's command and environment. Only addresses and folders are changed, to local ones."""

    def __init__(self, service, **changes):
        super().__init__()
        self.service = service
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = {"PATH": path} | service["environment"] | changes

    def here(self, words):
        swaps = {"0.0.0.0": "127.0.0.1", "8000": str(self.port), "/etc/caddy": str(ROOT / "deploy")}
        for there, here in swaps.items():
            words = [word.replace(there, here) for word in words]
        return words

    def prepare(self):
        self.environment = {
            "HOME": str(self.folder),
            "DATA_DIR": str(self.folder / "data"),
        } | self.environment

    def command(self):
        return self.here(self.service["command"])

    def is_ready(self):
        return True

    def is_healthy(self):
        assert self.process.poll() is None, self.log()
        check = self.here(self.service["healthcheck"]["test"][1:])
        return subprocess.run(check, env=self.environment, capture_output=True).returncode == 0

    def __exit__(self, *error):
        print(self.service["command"], self.log(), sep="\n")
        super().__exit__(*error)
