"""The leaderboard's page and API under `wrk -t1 -c10` on loopback, and the jobs that keep it up to date.

python -m benchmarks.leaderboard [--database embedded|postgresql] [--seconds 10]

Each team has 20 entries of 100 cases, its best counts, and ties are statistical.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.scratch import scratch_site
from tests.support.site import Site

TEAMS, ENTRIES, CASES = (50, 1000), 20, 100
TARGETS = {"anonymous": 460, "signed in": 230}  # requests/s


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def fill(teams: int) -> tuple[Any, Any]:
    """A public board, and one of its people. Prints the CPU time of the worker's jobs on the way."""
    from challenge_platform.plumbing.jobs.models import Lane
    from challenge_platform.plumbing.jobs.worker import run_next
    from tests.support import boards, make

    reference = make.reference_zip(np.random.default_rng(0).random((CASES, 32, 32)))
    phase = make.phase(reference=reference, counts="best", **make.OPEN_BOARD)
    crowd = boards.crowd(phase, teams, ENTRIES)
    first = cpu_seconds(lambda: run_next(Lane.SCORING))
    crowd[0].error /= 10
    boards.enter(phase, crowd[:1], ENTRIES + 1, phase.submissions.first().file)
    better = cpu_seconds(lambda: run_next(Lane.SCORING))
    intervals = cpu_seconds(make.run_jobs)
    crowd[0].error *= 10
    boards.enter(phase, crowd[:1], ENTRIES + 2, phase.submissions.first().file)
    worse = cpu_seconds(lambda: run_next(Lane.SCORING))
    make.run_jobs()
    print(
        f"{teams:>5} teams, CPU s: standings from nothing {first:.2f}, after a team's new best {better:.2f}, "
        f"after another entry {worse:.2f}; rank intervals {intervals:.2f}"
    )
    return phase, crowd[teams // 2].captain


def tree_cpu_seconds(pid: int | str) -> float:
    """Of a process and all below it."""
    try:
        stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):  # it has just ended, and counts with its parent
        return 0
    return sum(map(int, stat[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(tree_cpu_seconds, children))


def load(site: Site, path: str, headers: dict[str, str], seconds: int) -> tuple[float, float]:
    """Requests a second, and the CPU milliseconds of each: the site's, the database's and wrk's together."""
    answer = httpx.get(site.url + path, headers=headers, timeout=60).raise_for_status()
    assert "Test Team" in answer.text and ("Cookie" in headers) == ("Sign out" in answer.text)
    wrk = ["wrk", "-t1", "-c10", *(f"-H{name}: {value}" for name, value in headers.items()), site.url + path]
    subprocess.run([*wrk, "-d1s"], check=True, capture_output=True)  # so that every process has the board
    before = tree_cpu_seconds(os.getpid())
    output = subprocess.run([*wrk, f"-d{seconds}s"], check=True, capture_output=True, text=True).stdout
    assert "Non-2xx" not in output, output
    requests, rate = re.findall(r"(\d+) requests in.*Requests/sec: +([\d.]+)", output, re.DOTALL)[0]
    return float(rate), 1000 * (tree_cpu_seconds(os.getpid()) - before) / int(requests)


def measure(database: str, seconds: int) -> None:
    with ExitStack() as stack:
        stack.enter_context(scratch_site(database))
        from django.test import Client

        from challenge_platform.accounts.tokens import create_token

        print(f"\n{database}")
        filled = {teams: fill(teams) for teams in TEAMS}
        site = stack.enter_context(Site({}))
        print(f"{'teams':>5}  {'route':<5} {'caller':<10} {'requests/s':>10} {'of target':>10} {'CPU ms':>7}")
        for teams, (phase, person) in filled.items():
            client = Client()
            client.force_login(person)
            page = phase.get_absolute_url() + "leaderboard/"
            cookie = {"Cookie": f"sessionid={client.cookies['sessionid'].value}; csrftoken={'a' * 32}"}
            token = {"Authorization": f"Token {create_token(person, 'benchmark')}"}
            for route, path, credentials in [("page", page, cookie), ("API", f"/api/v1{page}", token)]:
                for caller, headers in [("anonymous", {}), ("signed in", credentials)]:
                    rate, cpu = load(site, path, headers, seconds)
                    share = rate / TARGETS[caller]
                    print(f"{teams:>5}  {route:<5} {caller:<10} {rate:>10.0f} {share:>9.2f}× {cpu:>7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["embedded", "postgresql"])
    parser.add_argument("--seconds", type=int, default=10)
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("not installed: wrk")
    if options.database:
        return measure(options.database, options.seconds)
    for database in ("embedded", "postgresql"):  # Django takes its settings once in a process
        command = [sys.executable, "-m", "benchmarks.leaderboard", *sys.argv[1:], "--database", database]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
