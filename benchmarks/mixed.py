"""Many kinds of writes at once on SQLite, which has one write lock for them all.

python -m benchmarks.mixed

For 30 seconds, on loopback, teams submit, check and read the board while a lab signs up.
"""

import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import httpx

from benchmarks.scratch import scratch_site
from tests.support.site import Site

SECONDS = 30
TEAMS = 100
LAB = 10
MOST_ROUNDS = 100  # which keeps a team under its hourly limits

seconds_taken: dict[str, list[float]] = defaultdict(list)
statuses: Counter[int] = Counter()


def timed(name: str, request: Callable[[], httpx.Response]) -> None:
    start = time.perf_counter()
    statuses[request().status_code] += 1
    seconds_taken[name].append(time.perf_counter() - start)


def compete(client: httpx.Client, phase_url: str, token: str, content: bytes, until: float) -> None:
    headers = {"Authorization": f"Token {token}"}
    files = {"file": ("results.npy", content)}
    url = phase_url + "submissions/"
    for _ in range(MOST_ROUNDS):
        if time.monotonic() > until:
            return
        timed("check", lambda: client.post(url, headers=headers, files=files))
        timed("submit", lambda: client.post(url, headers=headers, files=files, data={"confirm": "true"}))
        timed("board", lambda: client.get(phase_url + "leaderboard/", headers=headers))


def sign_up(site: Site, number: int) -> None:
    with httpx.Client(base_url=site.url, timeout=200) as client:
        form = {
            "csrfmiddlewaretoken": client.get("/accounts/signup/").cookies["csrftoken"],
            "name": "Test",
            "affiliation": "Test Lab",
            "email": f"lab{number}@example.org",
            "password1": "a test pass phrase",
        }
        timed("sign up", lambda: client.post("/accounts/signup/", data=form))


def main() -> None:
    with scratch_site():
        from challenge_platform.accounts.tokens import create_token
        from tests.support import make

        phase = make.phase(**make.OPEN_BOARD)
        phase_url = "/api/v1/challenges/{}/tasks/{}/phases/{}/".format(*phase.slugs)
        tokens = [create_token(make.team(phase.challenge).captain, "test") for _ in range(TEAMS)]
        content = make.npy(make.TRUTH + 0.5)
        limits = httpx.Limits(max_connections=TEAMS, max_keepalive_connections=0)
        with (
            Site({}) as site,
            httpx.Client(base_url=site.url, timeout=200, limits=limits) as client,
            ThreadPoolExecutor(TEAMS + LAB) as people,
        ):
            until = time.monotonic() + SECONDS
            work = [people.submit(compete, client, phase_url, token, content, until) for token in tokens]
            work += [people.submit(sign_up, site, number) for number in range(LAB)]
            for each in work:
                each.result()

    print(f"{'Request':10}{'count':>7}{'median s':>10}{'worst s':>10}")
    for name, times in seconds_taken.items():
        print(f"{name:10}{len(times):7}{statistics.median(times):10.1f}{max(times):10.1f}")
    print(f"Statuses: {dict(statuses)}")


if __name__ == "__main__":
    main()
