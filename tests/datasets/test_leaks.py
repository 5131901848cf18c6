"""A dataset that holds a phase's truth does not reach the teams unseen."""

import io
import tarfile

import pytest

from challenge_platform.datasets.services import clear_findings
from tests.support import make, nnunet

MASKS = {f"{case}.nii.gz": nnunet.nifti(nnunet.mask(n).clip(0, 1)) for n, case in enumerate(nnunet.CASES)}
BLANK = nnunet.nifti(nnunet.mask(0) * 0)
IMAGE = nnunet.nifti(nnunet.mask(0).astype("i2") + 9)
REFERENCE = make.zipped(
    {
        "test/task.toml": 'kind = "segmentation"',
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
