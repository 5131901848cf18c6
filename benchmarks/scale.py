"""A classification of 100,000 cases and 100 teams, from the first score to a verified publication.

python -m benchmarks.scale [CASES [TEAMS]]

It runs on a real embedded site. For each step it prints the CPU time of all the site's processes, and the
most memory that any one of them has held so far.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
from django.core.files.base import ContentFile

from benchmarks.scratch import scratch_site
from tests.support.servers import wait_for
from tests.support.site import COMMAND, Site

PATIENCE = 3600  # seconds
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def table(heading: str, values: np.ndarray) -> bytes:
    lines = [f"case{number},{value}" for number, value in enumerate(values.tolist())]
    return "\n".join([f"case,{heading}", *lines]).encode()


def predictions(labels: np.ndarray, team: int) -> ContentFile:
    evidence = np.random.default_rng(team).normal((labels - 0.5) * (1 + team / 50))
    return ContentFile(table("score", 1 / (1 + np.exp(-evidence))), "scores.csv")


class Meter:
    def __init__(self, site: Site) -> None:
        self.root = psutil.Process(site.process.pid)

    def read(self) -> tuple[float, float]:
        """CPU seconds so far, and the highest peak of resident memory in MB."""
        seconds = 0.0
        peak = 0.0
        for process in self.root.children(recursive=True):
            with suppress(psutil.Error, OSError, IndexError):
                seconds += sum(process.cpu_times()[:4])
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max(peak, int(status.split("VmHWM:")[1].split()[0]) / 1000)
        return seconds, peak

    @contextmanager
    def step(self, name: str, share: int = 1) -> Iterator[None]:
        """It ends when the workers have nothing left to do."""
        from challenge_platform.plumbing.jobs.models import Job

        before, _ = self.read()
        yield
        work = Job.objects.exclude(lane="mail")
        wait_for(lambda: not work.unfinished().exists(), PATIENCE, name)
        assert not work.exclude(error="").exists(), work.exclude(error="")[0].error
        after, peak = self.read()
        print(f"{name:<52}{(after - before) / share:8.2f} s{peak:7.0f} MB", flush=True)


def verify(name: str, *arguments: object) -> None:
    # Through a small process, because a child's peak memory starts at its parent's.
    command = [sys.executable, "-c", MEASURED, *COMMAND, "verify", *map(str, arguments)]
    seconds, kilobytes = map(float, subprocess.check_output(command).split())
    print(f"{name:<52}{seconds:8.2f} s{kilobytes / 1000:7.0f} MB", flush=True)


def download(http: httpx.Client, address: str, path: Path) -> Path:
    with http.stream("GET", address) as response, path.open("wb") as file:
        file.writelines(response.raise_for_status().iter_bytes())
    print(f"{path.name:<52}{'':10}{path.stat().st_size / 1e6:7.1f} MB on disk")
    return path


def main(cases: int = 100_000, teams: int = 100) -> None:
    with scratch_site() as folder:
        from django.test import Client

        from tests.support import api, make

        labels = (np.random.default_rng(0).random(cases) < 0.2).astype(int)
        files = {"task.toml": 'kind = "classification"', "truth.csv": table("label", labels)}
        phase = make.phase(reference=make.zipped(files), **make.OPEN_BOARD)
        for team in range(teams):
            entry = make.submission(
                phase, make.team(phase.challenge), file=predictions(labels, team), score=False
            )
        admin = make.user(is_admin=True)
        browser = Client()
        browser.force_login(admin)
        board = phase.get_absolute_url() + "leaderboard/"
        version = board + "versions/1/"

        with Site({}) as site, httpx.Client(base_url=site.url, timeout=PATIENCE) as http:
            http.headers.update(api.token_header(admin))
            http.cookies.set("sessionid", browser.cookies["sessionid"].value)
            meter = Meter(site)
            with meter.step("An entry: its score, standings and rank intervals", share=teams):
                pass
            for page in board, entry.get_absolute_url() + "result/":
                start = time.perf_counter()
                http.get(page).raise_for_status()
                seconds = time.perf_counter() - start
                print(f"{'The page ' + page.split('/')[-2]:<52}{seconds:8.2f} s on the clock")
            with meter.step("Freezing: the snapshot and its report"):
                http.post(api.url(phase, "leaderboard/freeze/")).raise_for_status()
            with meter.step("Publishing, with its report and observations"):
                http.post(api.url(phase, "leaderboard/publish/"), json={}).raise_for_status()
            download(http, version + "report/", folder / "report.html")
            publication = download(http, version + "publication.json", folder / "publication.json")
            observations = download(http, version + "observations.jsonl", folder / "observations.jsonl")
        verify("verify", publication)
        verify("verify --observations", publication, "--observations", observations)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
