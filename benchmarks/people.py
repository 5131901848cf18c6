"""Results, discussion, administration and signing in, on a real site on loopback.

python -m benchmarks.people

Pages are timed at 1,000 teams and 20,000 entries of 100 cases; pictures on 100 CT images of 512 × 512.
"""

import gzip
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np

from benchmarks.scratch import scratch_site
from tests.support.site import Site

TEAMS, ENTRIES, CASES, READERS, LAB = 1000, 20, 100, 3000, 120
PASSWORD = "a test pass phrase"


def session(user: Any) -> dict[str, str]:
    from django.test import Client

    client = Client()
    client.force_login(user)
    return {"sessionid": client.cookies["sessionid"].value}


def crowded_pages() -> dict[str, str]:
    """Also prints what an announcement to a large challenge costs."""
    from challenge_platform.accounts.models import User
    from challenge_platform.challenges.models import AuditEntry
    from challenge_platform.discussion import announcements, questions
    from challenge_platform.teams.models import Membership
    from tests.support import boards, make

    phase = make.phase(reference=make.reference_zip(np.random.default_rng(0).random((CASES, 32, 32))))
    teams, challenge = boards.crowd(phase, TEAMS, ENTRIES), phase.challenge
    others = User.objects.bulk_create(
        User(email=f"reader{k}@example.org", name=f"Test Reader {k}") for k in range(READERS - TEAMS)
    )
    Membership.objects.bulk_create(
        Membership(challenge=challenge, team=teams[k % TEAMS], user=user) for k, user in enumerate(others)
    )
    AuditEntry.objects.bulk_create(
        AuditEntry(challenge=challenge, actor=team.captain, action="test", summary=f"“{team}” submitted")
        for team in teams * ENTRIES
    )
    for team in teams[:300]:
        question = questions.ask(team.captain, challenge, f"A question of {team}", "Some **text**. " * 30)
    for team in teams[:30]:
        questions.answer(team.captain, question, f"An answer of {team}: $x^2$. " * 10)
    make.run_jobs()

    start = time.perf_counter()
    announcements.announce(make.organizer(challenge), challenge, "News", "Some text. " * 100)
    posted = time.perf_counter()
    make.run_jobs()
    print(
        f"Announcing to {READERS}: {1000 * (posted - start):.0f} ms in the request, "
        f"{time.perf_counter() - posted:.1f} s in the worker"
    )

    first, second = phase.submissions.all()[:2]
    base, cases = challenge.get_absolute_url(), phase.get_absolute_url() + "cases/"
    admin = ["", "people/", "people/?q=reader+7", f"people/{teams[0].captain.pk}/", "outbox/", "audit/"]
    return {f"/admin/{path}": f"/admin/{path}" for path in [*admin, "audit/?q=team+77"]} | {
        "result": first.get_absolute_url() + "result/",
        "gallery": cases,
        "entries": cases + "entries/",
        "two entries": f"{cases}?entry={first.pk}&versus={second.pk}",
        "news": base + "news/",
        "questions": base + "questions/",
        "question": question.get_absolute_url(),
    }


def full_size_pictures() -> dict[str, str]:
    from django.core.files.base import ContentFile

    from tests.support import make

    random = np.random.default_rng(0)
    truth = random.integers(0, 2, (CASES, 64, 64)).repeat(8, 1).repeat(8, 2).astype(np.float32)
    result = make.npy(truth + random.normal(0, 1e-3, truth.shape).astype(np.float32))
    phase = make.phase(reference=make.reference_zip(truth), **make.OPEN_BOARD)
    team, cases, pictures = make.team(phase.challenge), phase.get_absolute_url() + "cases/", {}
    for name, content in ("npy", result), ("npy.gz", gzip.compress(result, 1)):
        entry = make.submission(phase, team, file=ContentFile(content, f"results.{name}"))
        for case in 0, 50, 99:
            pictures[f"case {case} of a {name}"] = f"{cases}picture.png?entry={entry.pk}&case={case}"
    charts = {kind: f"{entry.get_absolute_url()}result/{kind}.png" for kind in ("distribution", "progress")}
    return charts | pictures | {"thumbnail": cases + "thumbnail.png?case=50"}


def milliseconds(client: httpx.Client, url: str) -> float:
    """Until the answer is no longer "being drawn"."""
    start = time.perf_counter()
    while client.get(url).raise_for_status().status_code == 202 and time.perf_counter() - start < 60:
        time.sleep(0.05)
    return 1000 * (time.perf_counter() - start)


def lab(site: Site, path: str, form: dict[str, str]) -> None:
    """Everyone presses the button at once, from one address."""

    def send(number: int) -> int:
        with httpx.Client(base_url=site.url, timeout=120) as client:
            token, email = client.get(path).cookies["csrftoken"], f"lab{number}@example.org"
            fields = form | {"csrfmiddlewaretoken": token, "email": email, "login": email}
            return client.post(path, data=fields).status_code

    start = time.perf_counter()
    with ThreadPoolExecutor(LAB) as pool:
        statuses = list(pool.map(send, range(LAB)))
    print(
        f"{LAB} at once at {path}: statuses {dict(Counter(statuses))} in {time.perf_counter() - start:.1f} s"
    )


def main() -> None:
    with scratch_site():
        from tests.support import make

        pages, pictures, cookies = crowded_pages(), full_size_pictures(), session(make.user(is_admin=True))
        with Site({}) as site, httpx.Client(base_url=site.url, cookies=cookies, timeout=60) as client:
            print(f"\n{'Page':32}median ms   p95 ms")
            for name, url in pages.items():
                times = [milliseconds(client, url) for _ in range(44)][4:]
                print(f"{name:32}{statistics.median(times):9.0f}{statistics.quantiles(times, n=20)[-1]:9.0f}")
            print(f"\n{'Picture':32} first ms again ms")
            for name, url in pictures.items():
                print(f"{name:32}{milliseconds(client, url):9.0f}{milliseconds(client, url):9.0f}")
            print()
            lab(site, "/accounts/signup/", {"name": "Test", "affiliation": "Test Lab", "password1": PASSWORD})
            lab(site, "/accounts/login/", {"password": PASSWORD})


if __name__ == "__main__":
    main()
