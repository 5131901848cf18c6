"""The API and the command line against a live site on loopback, with SQLite.

python -m benchmarks.api

Transfers use a full-size CT submission of 105 MB, and are compared with hashing and writing it once.
Lists are read at 1,000 teams and 20,000 submissions.
"""

import hashlib
import os
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.scratch import scratch_site
from tests.support.site import Site, run_command

BURST, READS = 20, 40


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def fill(results: Path) -> tuple[Any, Any, Any]:
    """Phases with no limit, with one attempt, and with a crowd."""
    from tests.support import boards, make

    truth = np.random.default_rng(0).random((100, 512, 512), dtype=np.float32)
    np.save(results, truth + 0.25)
    challenge, reference = make.challenge(slug="ct"), make.reference_zip(truth)
    free = make.phase(challenge, slug="free", reference=reference, **make.OPEN_BOARD)
    once = make.phase(challenge, slug="once", reference=reference)
    make.dataset(challenge, results.read_bytes(), "scans.npy")
    crowded = make.phase(**make.OPEN_BOARD)
    boards.crowd(crowded, 1000, 20)
    make.run_jobs()
    return free, once, crowded


def transfers(site: Site, free: Any, once: Any, results: Path) -> None:
    from challenge_platform.accounts.tokens import create_token
    from tests.support import make
    from tests.support.api import url

    token, folder = create_token(make.team(free.challenge).captain, "benchmark"), results.parent
    environment = {"CHALLENGE_PLATFORM_HOME": str(folder), "CHALLENGE_PLATFORM_TOKEN": token}

    def command(*arguments: object) -> None:
        run_command(*arguments, environment=environment, cwd=folder, check=True)

    def post(phase: Any) -> str:
        curl = ["curl", "-sS", "-o", os.devnull, "-w", "%{http_code}", "-H", f"Authorization: Token {token}"]
        form = ["-F", "confirm=true", "-F", f"file=@{results}", site.url + url(phase, "submissions/")]
        return subprocess.check_output([*curl, *form], text=True)

    def burst() -> None:
        with ThreadPoolExecutor(BURST) as pool:
            assert Counter(pool.map(post, [once] * BURST)) == {"201": 1, "409": BURST - 1}

    def hash_and_write() -> None:
        with (folder / "copy").open("wb") as copy:
            copy.write(content := results.read_bytes())
            os.fsync(copy.fileno())
        hashlib.sha256(content)

    floor = seconds(hash_and_write)
    print(f"{'':<44} {'s':>6} {'× hash and write':>17}")
    for name, work in {
        "login": lambda: command("login", site.url),
        "status": lambda: command("status", "ct"),
        "download": lambda: command("download", "ct"),
        "submit, up to the scores": lambda: command("submit", "ct/task/free", results, "--yes"),
        "submit, up to the receipt": lambda: command("submit", "ct/task/free", results, "-y", "--no-wait"),
        "curl, up to the receipt": lambda: post(free),
        f"{BURST} curls at once, for one attempt": burst,
    }.items():
        took = seconds(work)
        print(f"{name:<44} {took:>6.2f} {took / floor:>17.1f}")


def lists(site: Site, phase: Any) -> None:
    from tests.support import make
    from tests.support.api import token_header, url

    challenge = phase.challenge
    organizer, member = make.organizer(challenge), challenge.memberships.first().user
    print(f"\n{'':<44} {'median ms':>10} {'p95 ms':>7}")
    for name, person, path in [
        ("a team's phases and attempts", member, url(challenge, "phases/")),
        ("a team's submissions", member, url(phase, "submissions/")),
        (
            "one submission",
            member,
            url(phase, f"submissions/{member.memberships.get().team.submissions.first().pk}/"),
        ),
        ("all submissions, first page", organizer, url(phase, "submissions/")),
        ("all submissions, last page", organizer, url(phase, "submissions/?page=400")),
        ("all teams, last page", organizer, url(challenge, "teams/?page=20")),
    ]:
        with httpx.Client(base_url=site.url, headers=token_header(person), timeout=60) as client:
            client.get(path).raise_for_status()
            median, p95 = 1000 * np.percentile([seconds(client.get, path) for _ in range(READS)], [50, 95])
        print(f"{name:<44} {median:>10.0f} {p95:>7.0f}")


def main() -> None:
    with scratch_site() as folder:
        results = folder / "results.npy"
        free, once, crowded = fill(results)
        with Site({}) as site:
            transfers(site, free, once, results)
            lists(site, crowded)


if __name__ == "__main__":
    main()
