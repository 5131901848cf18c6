"""A bundle's way in and out.

python -m benchmarks.bundles

Times are CPU time of one process.
"""

import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django

DATASET_MIB = 512


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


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
        bundle(Path(folder) / "bundle")


if __name__ == "__main__":
    main()
