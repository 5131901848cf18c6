"""A large dataset with curl and a token, against nginx sending the same bytes with sendfile."""

import hashlib
import os
import subprocess
from pathlib import Path

from challenge_platform.accounts.tokens import create_token
from challenge_platform.datasets.models import Dataset
from challenge_platform.plumbing.files.services import local_path, store_path
from tests.support import make
from tests.support.servers import Server, program
from tests.support.site import Site

from .watching import verdict, watching

RUNS = 3


class Nginx(Server):
    def __init__(self, file: Path) -> None:
        super().__init__()
        self.file, self.url = file, f"http://127.0.0.1:{self.port}/file"

    def prepare(self) -> None:
        user = "user root;" if os.geteuid() == 0 else ""
        folders = " ".join(
            f"{kind}_temp_path .;" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        )
        server = f"server {{ listen 127.0.0.1:{self.port}; location = /file {{ alias {self.file}; }} }}"
        (self.folder / "nginx.conf").write_text(
            f"daemon off; {user} pid pid; events {{}}"
            f"http {{ sendfile on; access_log off; {folders} {server} }}"
        )

    def command(self) -> list[str]:
        return [program("nginx", "/usr/sbin"), "-e", "stderr", "-p", str(self.folder), "-c", "nginx.conf"]


def curl(*arguments: str) -> str:
    return subprocess.run(["curl", "-fsSL", *arguments], check=True, capture_output=True, text=True).stdout


def megabytes_a_second(size: int, *arguments: str) -> float:
    received, seconds = curl("-o", os.devnull, "-w", "%{size_download} %{time_total}", *arguments).split()
    assert int(received) == size
    return size / float(seconds) / 1e6


def against_nginx(folder: Path, size: int) -> None:
    path = folder / "dataset.bin"
    with path.open("wb") as file:
        file.writelines([os.urandom(10**7)] * (size // 10**7))
    stored = store_path(path)
    path.unlink()
    challenge = make.challenge()
    dataset = Dataset.objects.create(
        challenge=challenge,
        file=stored,
        release_at=challenge.created_at,
        privacy_findings=[],
        is_searching=False,
    )
    token = f"Authorization: Token {create_token(make.team(challenge).captain, 'benchmark')}"

    with local_path(stored) as source, Nginx(source) as nginx, Site({}) as site:
        ours = ["-H", token, f"{site.url}/api/v1/challenges/{challenge.slug}/datasets/{dataset.pk}/download/"]
        with watching(site, "/") as seen:
            rates = [
                [megabytes_a_second(stored.size, *each) for each in (ours, [nginx.url])] for _ in range(RUNS)
            ]
        curl("-r", f"0-{stored.size // 3}", "-o", str(path), *ours)
        curl("-C", "-", "-o", str(path), *ours)
    with path.open("rb") as file:
        resumed = hashlib.file_digest(file, "sha256").hexdigest() == stored.sha256
    path.unlink()
    site_rate, nginx_rate = map(max, zip(*rates, strict=True))
    print(
        f"A download of {stored.size / 1e9:g} GB, best of {RUNS}\n"
        f"    {site_rate:.0f} MB/s, nginx {nginx_rate:.0f} MB/s: {site_rate / nginx_rate:.2f}× "
        f"{verdict(site_rate >= nginx_rate / 2, '0.5×')}\n"
        f"    largest web process from {min(seen.web_megabytes):.0f} to {max(seen.web_megabytes):.0f} MB\n"
        f"    resumed with `curl -C -`: {'the same SHA-256' if resumed else 'ANOTHER SHA-256'}"
    )
