"""A dataset that holds a phase's truth does not reach the teams unseen."""

import gzip
import io
import tarfile
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from challenge_platform.datasets.models import Dataset
from challenge_platform.datasets.services import add_dataset, clear_findings
from challenge_platform.plumbing.core.refusals import Conflict
from challenge_platform.plumbing.files import seeking
from challenge_platform.plumbing.jobs.models import Lane
from challenge_platform.plumbing.jobs.outages import StoreDown
from challenge_platform.plumbing.jobs.worker import run_next
from challenge_platform.references import dataset_search
from challenge_platform.references.models import ReferenceSearch
from challenge_platform.references.services import add_reference
from challenge_platform.references.tasks import resume_searches
from tests.evaluation.files import dicom
from tests.support import make, nnunet
from tests.support.stores import bucket, seaweed, storage  # noqa: F401

MASKS = {f"{case}.nii.gz": nnunet.nifti(nnunet.mask(n).clip(0, 1)) for n, case in enumerate(nnunet.CASES)}
BLANK = nnunet.nifti(nnunet.mask(0) * 0)
IMAGE = nnunet.nifti(nnunet.mask(0).astype("i2") + 9)
REFERENCE = make.zipped(
    {
        "test/task.toml": 'kind = "segmentation"\nempty = "perfect"',
        "test/images/kidney_001.nii.gz": IMAGE,
        **{f"test/masks/a/{name}": mask for name, mask in MASKS.items()},
        **{f"test/masks/a/healthy_{number}.nii.gz": BLANK for number in (1, 2)},
    }
)
ONE = MASKS["kidney_003.nii.gz"]


def tarred(name, content):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        make.zipped({"imagesTs/a.nii.gz": IMAGE, "old/renamed.nii.gz": ONE}),
        tarred("a.nii.gz", ONE),
        ONE,
        REFERENCE,
    ],
    ids=["zip", "tar", "alone", "the reference"],
)
def test_a_copy_of_the_truth_is_held_back(signed_in, content):
    phase = make.phase(reference=REFERENCE)
    dataset = make.dataset(phase.challenge, content)
    (finding,) = dataset.privacy_findings
    assert f"the truth of “{phase}”" in finding
    assert signed_in(make.team(phase.challenge).captain).get(dataset.get_absolute_url()).status_code == 403


def test_images_blank_masks_and_training_masks_are_released(db):
    phase = make.phase(reference=REFERENCE)
    training = {"a.nii.gz": IMAGE, "b.nii.gz": BLANK, "c.nii.gz": nnunet.nifti(nnunet.mask(9))}
    assert not make.dataset(phase.challenge, make.zipped(training)).is_held


def test_a_later_reference_holds_a_dataset_back_but_only_for_what_is_new(db):
    challenge = make.challenge()
    dataset = make.dataset(challenge, make.zipped({"a.nii.gz": ONE, "b.npy": make.npy(make.TRUTH)}))
    assert not dataset.is_held
    for reference, is_held in (
        (REFERENCE, True),
        (make.reference_zip(make.TRUTH + 1), False),
        (make.reference_zip(), True),
    ):
        make.phase(challenge, reference=reference)
        dataset.refresh_from_db()
        assert dataset.is_held == is_held
        clear_findings(None, dataset, "Meant for the teams")


NAMED = dicom(np.zeros((8, 8), "u1"), Modality="CT", PatientName="Test^Patient")
RECONSTRUCTION = {"task.toml": 'kind = "reconstruction"', "truth.npy": make.npy(make.TRUTH)}


def step():
    assert run_next(Lane.BACKGROUND, kind="scan_dataset")


def test_a_search_goes_on_step_by_step_and_cannot_be_cleared_unread(signed_in, monkeypatch):
    monkeypatch.setattr(dataset_search, "STEP_SECONDS", 0)
    challenge = make.phase().challenge
    files = {
        "a.txt": "a",
        "b.txt": "b",
        "c.txt": "c",
        ".old/truth.npy.gz": gzip.compress(make.npy(make.TRUTH)),
    }
    dataset = add_dataset(None, challenge, make.stored(make.zipped(files)), release_at=challenge.created_at)
    step()
    step()
    organizer = signed_in(make.organizer(challenge))
    assert "Being searched: 50%" in organizer.get(f"{challenge.get_absolute_url()}manage/datasets/").text
    (listed,) = organizer.get(f"/api/v1/challenges/{challenge.slug}/datasets/").json()["results"]
    assert listed["is_held"] and listed["search"] == {"percent": 50, "files_done": 2}
    with pytest.raises(Conflict, match="still being searched"):
        clear_findings(None, dataset, "Too early")
    make.run_jobs()
    dataset.refresh_from_db()
    assert dataset.privacy_findings[0].endswith("for 3 cases, in .old/truth.npy.gz.")
    with pytest.raises(Conflict, match="More has been found"):
        clear_findings(None, dataset, "From an older page", seen=0)


def test_a_reference_that_arrives_during_a_search_is_looked_for_from_the_start(db, monkeypatch):
    monkeypatch.setattr(dataset_search, "STEP_SECONDS", 0)
    challenge = make.challenge()
    content = make.zipped({"a.npy": make.npy(make.TRUTH), "b.txt": "b", "c.txt": "c"})
    dataset = add_dataset(None, challenge, make.stored(content))
    step()
    make.phase(challenge)
    dataset.refresh_from_db()
    assert "holds the truth" in dataset.privacy_findings[0]


def test_a_new_reference_delays_a_release_but_takes_back_no_harmless_file(db):
    phase = make.phase()
    out = make.dataset(phase.challenge, name="out")
    scheduled = make.dataset(phase.challenge, name="later", release_at=timezone.now() + timedelta(days=1))
    add_reference(None, phase, make.stored(b"This is no reference."))
    assert [dataset.is_held for dataset in Dataset.objects.filter(pk__in=[out.pk, scheduled.pk])] == [
        False,
        True,
    ]
    make.run_jobs()
    assert not any(dataset.is_held for dataset in Dataset.objects.all())


def test_the_truth_before_a_correction_is_still_the_truth(db):
    phase = make.phase()
    add_reference(None, phase, make.stored(make.reference_zip(make.TRUTH + 1e-3)))
    assert make.dataset(phase.challenge, make.npy(make.TRUTH)).is_held


def test_what_an_earlier_release_stored_is_searched_and_stays_cleared_for_what_was_read(db):
    phase = make.phase(reference=make.zipped({**RECONSTRUCTION, ".scans/IM1": NAMED}))
    make.dataset(phase.challenge, make.zipped({"a.dcm": NAMED}), "read.zip")
    make.dataset(phase.challenge, gzip.compress(make.npy(make.TRUTH)), "missed.npy.gz")
    ReferenceSearch.objects.all().delete()
    phase.references.update(is_held=False, described=phase.reference.described | {"warnings": []})
    Dataset.objects.update(
        privacy_findings=["a.dcm: The header PatientName is filled in, and may identify someone."],
        privacy_cleared=True,
        is_searching=True,
        search_progress={},
        searched_for=[],
    )
    resume_searches()
    make.run_jobs()
    assert [dataset.is_held for dataset in Dataset.objects.all()] == [False, True]
    reference = phase.references.get()
    assert reference.is_held and "PatientName" in reference.description.warnings[0].message


def test_a_large_archive_is_searched_where_it_lies(db, storage):  # noqa: F811
    noise = np.random.default_rng(0).bytes(5 * 2**20)
    files = {"noise": noise, "inner.zip": make.zipped({"noise": noise, "a.npy": make.npy(make.TRUTH[1])})}
    dataset = make.dataset(make.phase().challenge, make.zipped(files))
    assert dataset.privacy_findings[0].endswith("for 1 case, in inner.zip/a.npy.")


def test_a_store_that_fails_is_not_taken_for_a_damaged_dataset(db, monkeypatch):
    def down(*_):
        raise StoreDown("No answer")

    dataset = add_dataset(None, make.challenge(), make.stored(make.zipped({"a.dcm": NAMED})))
    monkeypatch.setattr(seeking, "stream", down)
    step()
    dataset.refresh_from_db()
    assert dataset.is_searching and dataset.privacy_findings is None
