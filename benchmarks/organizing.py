"""Organizers' pages at 1,000 teams and 20,000 entries, and a bundle's way in and out.

python -m benchmarks.organizing

Times are CPU time of one process, with no network.
"""

import os
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django

TEAMS, ENTRIES, DATASET_MIB, REQUESTS = 1000, 20, 512, 20
PAGES = [
    *("", "readiness/", "teams/", "teams/?q=person", "submissions/", "submissions/?page=300"),
    *("submissions/?state=scored", "submissions/?identical=1", "downloads/", "log/", "log/?q=voided"),
    *("settings/", "terms/", "tasks/", "references/", "references/task/test/"),
]


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def pages() -> None:
    from django.test import Client

    from challenge_platform.challenges.models import AuditEntry
    from challenge_platform.datasets.models import Download
    from challenge_platform.files.models import StoredFile
    from challenge_platform.submissions.models import Submission
    from tests.support import boards, make

    phase = make.phase(slug="test")
    teams, challenge = boards.crowd(phase, TEAMS, ENTRIES), phase.challenge
    entries = list(phase.submissions.all())
    files = StoredFile.objects.bulk_create(
        StoredFile(key=f"none/{k}", name="results.zip", size=1, sha256=f"{k % (len(entries) - 50):064}")
        for k in range(len(entries))
    )
    for entry, file in zip(entries, files, strict=True):
        entry.file = file
    Submission.objects.bulk_update(entries, ["file"], batch_size=200)
    AuditEntry.objects.bulk_create(
        AuditEntry(challenge=challenge, action="submission.confirm", summary=f"“{team}” submitted")
        for team in teams * ENTRIES
    )
    Download.objects.bulk_create(
        Download(challenge=challenge, user=team.captain, team_name=team.name, file_name="data.zip")
        for team in teams * ENTRIES
    )
    client = Client(headers={"host": "localhost"})
    client.force_login(make.organizer(challenge))
    for page in [*PAGES, f"teams/{teams[0].pk}/"]:
        url = f"{challenge.get_absolute_url()}manage/{page}"
        assert client.get(url).status_code == 200
        times = [1000 * seconds(client.get, url) for _ in range(REQUESTS)]
        p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(f"manage/{page:28} median {statistics.median(times):4.0f} ms, p95 {p95:4.0f} ms")


def bundle(folder: Path) -> None:
    from challenge_platform.bundles.exporting import write_bundle
    from challenge_platform.bundles.importing import import_bundle
    from challenge_platform.challenges.models import Challenge
    from tests.support import bundles

    bundles.write(folder, bundles.files())
    with (folder / "data/train/images.bin").open("wb") as dataset:
        dataset.writelines([os.urandom(2**20)] * DATASET_MIB)
    print(f"import a folder with {DATASET_MIB} MiB: {seconds(import_bundle, None, folder):.1f} s")
    with (folder / "out.zip").open("wb") as target:
        print(f"export it: {seconds(write_bundle, Challenge.objects.get(slug='sample'), target):.1f} s")
    tracemalloc.start()
    taken = seconds(lambda: import_bundle(None, folder / "out.zip", overrides={"slug": "copy"}))
    print(
        f"import that zip: {taken:.1f} s, with {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB at most"
    )


def main() -> None:
    from django.core.management import call_command

    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATA_DIR=f"{folder}/data", DJANGO_SETTINGS_MODULE="challenge_platform.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        pages()
        bundle(Path(folder) / "bundle")


if __name__ == "__main__":
    main()
