"""Classification at scale: `python -m benchmarks.classification [--all-entries]`. Times are CPU seconds.

`rank` by AUC, as a whole command, is set against a loop of scikit-learn over the same number of resamples.
That loop runs for one entry and is multiplied, unless `--all-entries` is given.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from evaluation import open_reference
from evaluation.ranking.records import RESAMPLES
from evaluation.samples import csv_text

COMMAND = Path(sys.executable).with_name("challenge-platform")
ENTRIES = 20
RANKED_CASES = 5_000
SCORED_CASES = 100_000
RANDOM = np.random.default_rng(0)


def write_table(path: Path, titles: str, values: np.ndarray) -> Path:
    rows = values.reshape(len(values), -1).tolist()
    path.write_text(csv_text(f"case,{titles}", ([f"case{n:06}", *row] for n, row in enumerate(rows))))
    return path


def write_reference(folder: Path, labels: np.ndarray, metrics: list[str]) -> Path:
    folder.mkdir()
    (folder / "task.toml").write_text(f'kind = "classification"\nmetrics = {metrics}')
    write_table(folder / "truth.csv", "label", labels)
    return folder


def command_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def loop_seconds(labels: np.ndarray, entries: np.ndarray) -> float:
    start = time.process_time()
    for _ in range(RESAMPLES):
        drawn = RANDOM.integers(len(labels), size=len(labels))
        for scores in entries:
            roc_auc_score(labels[drawn], scores[drawn])
    return time.process_time() - start


def ranking(folder: Path, loops_over_all: bool) -> None:
    labels = (RANDOM.random(RANKED_CASES) < 0.3).astype(int)
    skills = RANDOM.uniform(0.5, 2, (ENTRIES, 1))
    entries = 1 / (1 + np.exp(-skills * labels + RANDOM.normal(size=(ENTRIES, RANKED_CASES))))
    reference = write_reference(folder / "ranked", labels, ["auc"])
    files = [write_table(folder / f"team{n}.csv", "score", scores) for n, scores in enumerate(entries)]

    ours = min(command_seconds("rank", reference, *files) for _ in range(3))
    looped = entries if loops_over_all else entries[:1]
    theirs = loop_seconds(labels, looped) * ENTRIES / len(looped)
    print(f"rank, {ENTRIES} entries of {RANKED_CASES:,} cases: {ours:.2f} s")
    print(f"A loop of scikit-learn: {theirs:.1f} s, or {theirs / ours:.0f} times as long", flush=True)


def scoring(folder: Path, classes: int, metrics: list[str]) -> None:
    labels = RANDOM.integers(classes, size=SCORED_CASES)
    scores = RANDOM.dirichlet(np.ones(classes), SCORED_CASES)
    reference = write_reference(folder / f"scored{classes}", labels, metrics)
    if classes == 2:
        entry = write_table(folder / "entry.csv", "score", scores[:, 1])
    else:
        entry = write_table(folder / "entry.csv", ",".join(map(str, range(classes))), scores)

    evaluator = open_reference(reference)
    evaluator.describe()
    start = time.process_time()
    evaluator.score(entry)
    alone = time.process_time() - start
    whole = command_seconds("score", reference, entry)
    print(f"{SCORED_CASES:,} cases of {classes} classes: {alone:.2f} s an entry, {whole:.2f} s as a command")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        ranking(Path(scratch), "--all-entries" in sys.argv)
        scoring(Path(scratch), 2, ["auc", "ap", "sensitivity", "specificity"])
        scoring(Path(scratch), 7, ["balanced_accuracy", "auc"])
