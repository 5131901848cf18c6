"""How long the search of a dataset of 100,000 small files takes, in steps as on the site.

python -m benchmarks.search
"""

import io
import resource
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from evaluation import open_reference
from evaluation.formats.files import File
from evaluation.kits.ultrasound.dicom import as_dicom
from evaluation.search.clock import Clock
from evaluation.search.copies import Truths
from evaluation.search.records import Fingerprints, Progress
from evaluation.search.steps import search
from evaluation.search.truth import take_fingerprints

FILES = 100_000
SIDE = 64


def png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def measure(title: str, folder: Path, truths: Truths, name: str, harmless: bytes, leak: bytes) -> None:
    with zipfile.ZipFile(folder / "data.zip", "w") as archive:
        for number in range(FILES - 1):
            archive.writestr(f"{number}/{name}", harmless)
        archive.writestr(f".last/{name}", leak)
    progress = Progress()
    steps = 0
    started = time.process_time()
    while not progress.is_done:
        search(File.at(folder / "data.zip"), truths, progress, Clock(10))
        steps += 1
    seconds = time.process_time() - started
    print(f"{title}: {progress.files_done:,} files in {seconds:.0f} s of CPU and {steps} steps")
    print(f"  found the truth in {progress.truth['test'].files}")


def main(folder: Path) -> None:
    truth, other = np.random.default_rng(0).integers(0, 255, (2, SIDE, SIDE), np.uint8)
    (folder / "reference").mkdir()
    (folder / "reference/task.toml").write_text('kind = "reconstruction"')
    np.save(folder / "reference/truth.npy", truth)
    prints = Fingerprints()
    take_fingerprints(open_reference(folder / "reference"), prints, Clock(60))
    truths = Truths({"test": prints})
    measure("PNG of the truth's size", folder, truths, "a.png", png(other), png(truth))
    measure("DICOM of another size", folder, truths, "IM1", as_dicom(other[1:], 1), as_dicom(truth, 1))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
