import gzip
import tomllib
from datetime import UTC, datetime

import numpy as np

from evaluation.kits.ct import dataset
from evaluation.kits.ct.scanner import Scanner
from evaluation.kits.presets import Schedule
from evaluation.kits.workers import Workers

SEED = "a seed that must not get out"
SCHEDULE = Schedule.staged(datetime(2030, 3, 4, tzinfo=UTC))


def load(path):
    with gzip.open(path) as file:
        return np.load(file)


def test_cases_are_split_into_batches_and_stay_matched(tmp_path):
    dataset.Simulation(SEED, Workers(2), size=32).write_training(tmp_path, 1002)
    phantoms, sinograms, fbps = (
        [load(tmp_path / f"{kind}_batch{batch}.npy.gz") for batch in (1, 2)]
        for kind in ("Phantom", "Sinogram", "FBP8")
    )
    assert [len(batch) for batch in phantoms + sinograms + fbps] == [1000, 2] * 3
    assert len(np.unique(np.concatenate(phantoms), axis=0)) == 1002
    scanner = Scanner(32, 8, np.float64)
    for batch, case in ((0, 0), (0, 999), (1, 1)):
        np.testing.assert_allclose(sinograms[batch][case], scanner.project(phantoms[batch][case]), rtol=1e-7)
        np.testing.assert_allclose(fbps[batch][case], scanner.fbp(sinograms[batch][case]), rtol=1e-7)


def test_a_bundle_keeps_the_truth_and_the_seed_from_teams(tmp_path):
    dataset.Simulation(SEED, Workers(2), size=32).write_bundle(tmp_path, 3, 2, SCHEDULE)
    challenge = tomllib.loads((tmp_path / "challenge.toml").read_text(encoding="utf-8"))
    assert {item["file"]: item["release_at"] for item in challenge["datasets"]} == {
        "data/training/Phantom_batch1.npy.gz": SCHEDULE.training,
        "data/training/Sinogram_batch1.npy.gz": SCHEDULE.training,
        "data/training/FBP8_batch1.npy.gz": SCHEDULE.training,
        "data/validation/Sinogram_validation.npy.gz": SCHEDULE.validation,
        "data/validation/FBP8_validation.npy.gz": SCHEDULE.validation,
        "data/test/Sinogram_test.npy.gz": SCHEDULE.test,
        "data/test/FBP8_test.npy.gz": SCHEDULE.test,
    }
    truths = [
        load(tmp_path / phase["reference"] / "truth.npy.gz") for phase in challenge["tasks"][0]["phases"]
    ]
    phantoms = np.concatenate([*truths, load(tmp_path / "data/training/Phantom_batch1.npy.gz")])
    assert len(np.unique(phantoms, axis=0)) == 7
    for file in tmp_path.rglob("*.*"):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else b""
        assert SEED.encode() not in file.read_bytes() + content


def test_a_seed_gives_the_same_bytes_on_any_number_of_cores(tmp_path):
    def written(seed, cores):
        folder = tmp_path / f"{seed}{cores}"
        dataset.Simulation(seed, Workers(cores), size=32).write_training(folder, 5)
        return (folder / "Sinogram_batch1.npy.gz").read_bytes()

    assert written("a", 1) == written("a", 3) != written("b", 1)
