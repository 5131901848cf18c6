import contextlib
import errno
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaluation import Refused, check
from evaluation.formats.files import Scratch
from tests.evaluation.files import Task, blob, reference_refusal, result_files, segmentation_files
from tests.evaluation.formats import hostile, test_archives, test_masks, test_tables


@pytest.fixture
def task(tmp_path):
    return Task(tmp_path, segmentation_files())


@pytest.fixture
def in_little_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


@pytest.mark.parametrize("name", hostile.MASKS)
def test_a_mask_that_claims_too_much(task, tmp_path, name, in_little_memory):
    make, cause = hostile.MASKS[name]
    assert cause in task.refusal(result_files() | {"case1.png": make()})
    refusal = reference_refusal(tmp_path, segmentation_files() | {"masks/a/case1.png": make()})
    assert refusal.startswith("masks/a/case1.png: ")


@pytest.mark.parametrize("name", hostile.ARCHIVES)
def test_an_archive_that_claims_too_much(task, name):
    make, cause = hostile.ARCHIVES[name]
    with pytest.raises(Refused, match=cause):
        check(task.format, task.upload(make()))


def test_a_table_that_is_too_large(tmp_path):
    files = segmentation_files()
    for table, cause in [
        ("case\n" + "\n" * 500_001, "too many rows"),
        ("case" + ",a" * 200, "too many columns"),
    ]:
        assert cause in reference_refusal(tmp_path, files | {"cases.csv": table})


def test_a_full_disk_is_not_blamed_on_the_submission(task, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Scratch, "append", full)
    with pytest.raises(OSError, match="No space"):
        task.score(result_files())


def damage(data, seed):
    random, data = np.random.default_rng(seed), bytearray(data)
    for _ in range(random.integers(1, 4)):
        data[random.integers(min(len(data), random.choice([64, 400, 10**6])))] = random.integers(256)
    return bytes(data if seed % 5 else data[: random.integers(len(data))])


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(form=st.sampled_from(list(test_masks.FORMS)), seed=st.integers(0, 2**32))
def test_a_damaged_mask_is_scored_or_refused(task, tmp_path, form, seed):
    data = damage(test_masks.FORMS[form](blob(), tmp_path / form), seed)
    with contextlib.suppress(Refused):
        assert task.evaluator.score(task.upload(result_files() | {"case1.png": data})).cases["case2"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(form=st.sampled_from(["stored zip", "tar.gz", "gzipped zip"]), seed=st.integers(0, 2**32))
def test_a_damaged_archive_gives_the_clean_result_or_is_refused(task, form, seed):
    clean = task.score(result_files()).cases
    with contextlib.suppress(Refused):
        assert task.evaluator.score(task.upload(damage(test_archives.FORMS[form], seed))).cases == clean


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(form=st.sampled_from(list(test_tables.FORMS)), seed=st.integers(0, 2**32))
def test_a_damaged_table_is_scored_or_refused(tmp_path, form, seed):
    task = Task(tmp_path, segmentation_files('measurements = ["HC"]'))
    table = test_tables.FORMS[form]
    data = damage(table.encode() if isinstance(table, str) else table, seed)
    with contextlib.suppress(Refused):
        assert task.evaluator.score(task.upload(result_files() | {"measurements.csv": data})).agreement
