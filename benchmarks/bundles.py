"""A bundle's way in and out.

python -m benchmarks.bundles

Times are CPU time of one process.
"""

import os
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.scratch import scratch_site

DATASET_MIB = 512


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def bundle(folder: Path) -> None:
    from challenge_platform.challenges.models import Challenge
    from challenge_platform.editing.bundles.exporting import write_bundle
    from challenge_platform.editing.bundles.importing import import_bundle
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
    with scratch_site() as folder:
        bundle(folder / "bundle")


if __name__ == "__main__":
    main()
