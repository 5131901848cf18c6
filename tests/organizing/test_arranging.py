"""A zip as its owner has it becomes a reference, with no task.toml written and no file renamed."""

import numpy as np
import pytest

from challenge_platform.leaderboards.rules import choose_rule
from challenge_platform.references.arranging import _labels
from evaluation.formats.files import File
from evaluation.ranking.rule import Rule
from tests.evaluation.files import blob, encoded
from tests.support import make, nnunet

PAGE = "references/task/test/"


def send(desk, files, name="mine.zip"):
    content = files if isinstance(files, bytes) else make.zipped(files)
    desk.post(PAGE, {"upload": desk.upload(content, name), "reason": "Mine"})
    make.run_jobs()


def answer(desk, **changes):
    form = desk.filled(PAGE, "arrange_form") | {f"arrange-{name}": value for name, value in changes.items()}
    page = desk.post(PAGE, form | {"form": "arrange"})
    make.run_jobs()
    desk.phase.refresh_from_db()
    return page


def test_the_guesses_suit_an_nnunet_folder(desk):
    send(desk, nnunet.files())
    assert "What is in “mine.zip”?" in desk.get(PAGE).text
    answer(desk)
    shown = desk.get(PAGE).context["shown"]
    assert shown["cases"] == nnunet.CASES and not shown["warnings"]
    assert shown["raters"] == [("labelsTs", 1), ("labelsTs_rater2", 1)]
    assert sorted(shown["labels"].split(", ")) == ["cyst = 3", "kidney = 1", "tumor = 2"]
    assert shown["spacing"] == "0.8 × 0.8 mm, and 3 mm between slices"
    assert shown["variability"][0][1][0] == "50.00 ± 0.00"  # Jaccard: each structure is half the other's


def test_wrong_answers_are_corrected_without_sending_the_file_again(desk):
    send(desk, nnunet.files())
    answer(desk, labels="")
    assert "That gave no usable reference" in desk.get(PAGE).text
    answer(desk, labels="background=0, kidney=1, tumor=2, cyst=3", rater2="Test rater", rater3="Test rater")
    assert desk.phase.reference.description.raters == {"Test rater": 2}
    answer(desk, metrics=["dice", "nsd"], nsd_tolerance_mm=2)
    assert [metric.key for metric in desk.phase.reference.metrics] == ["dice", "nsd"]


def test_a_folder_for_each_case_and_the_table_of_cases(desk):
    files = {"data/cases.csv": "case,site\n" + "".join(f"case_{n},north\n" for n in range(4))}
    for number in range(4):
        files[f"data/case_{number}/imaging.nii.gz"] = nnunet.nifti(nnunet.mask(number).astype("i2") + 9)
        files[f"data/case_{number}/case_{number}_seg.nii.gz"] = nnunet.nifti(nnunet.mask(number).clip(0, 1))
    send(desk, files)
    answer(desk)
    shown = desk.get(PAGE).context["shown"]
    assert shown["cases"] == ["case_0", "case_1", "case_2", "case_3"]
    assert (shown["raters"], shown["strata"]) == ([("seg", 1)], [("site", "north (4)")])


def test_a_lone_stack_is_scored_against_and_a_correction_needs_a_reason(desk):
    entry = make.submission(desk.phase, make.team(desk.challenge), error=0.5)
    send(desk, make.npy(make.TRUTH + 0.25), "phantoms.npy")
    assert list(answer(desk, role0="truth").context["arrange_form"].errors) == ["reason"]
    answer(desk, role0="truth", reason="An offset")
    assert desk.phase.reference.reason == "An offset"
    assert entry.results.get(reference=desk.phase.reference).scores["rmse"] == pytest.approx(0.25)


def test_a_correction_starts_from_the_settings_and_the_raters_in_force(desk):
    send(desk, nnunet.files())
    labels = "organ = 1, mass = 2, cyst = 3"
    answer(desk, labels=labels, metrics=["hd95", "nsd"], nsd_tolerance_mm=2, rater2="First", role3="")
    before = desk.phase.reference

    send(desk, {name.replace("Dataset042", "Corrected"): data for name, data in nnunet.files().items()})
    answer(desk)
    assert desk.phase.reference != before
    assert desk.phase.reference.format.options == before.format.options
    assert desk.phase.reference.description.raters == {"First": 1}


def drawn(*more):
    return {"masks/a.png": encoded(blob()), "cases.csv": "case,pixel_mm\na,0.5", **dict(more)}


@pytest.mark.parametrize(
    "options, files",
    [
        (
            'kind = "segmentation"\noutlines = false\ncircumference = "perimeter"\n'
            'measurements = ["HC, in"]\n'
            'metrics = ["hd95"]\nmetric_names = { hd95 = "Far" }\nlabels = { "wall, left" = 255 }',
            drawn(("measurements.csv", 'case,"HC, in"\na,12')),
        ),
        (
            'kind = "reconstruction"\nroi = 3\ndata_range = 2.0\nmetrics = ["mae"]\ndisplay_window = [0, 2]',
            {"truth.npy": make.npy(np.ones((2, 8, 8)))},
        ),
    ],
)
def test_a_correction_keeps_the_options_that_the_form_does_not_ask_about(desk, options, files):
    send(desk, files | {"task.toml": options})
    desk.phase.refresh_from_db()
    before = desk.phase.reference
    assert before.file.name == "mine.zip"

    send(desk, files)
    assert "Kept from the" in desk.get(PAGE).text
    answer(desk)
    assert desk.phase.reference != before
    assert desk.phase.reference.format.options == before.format.options


def test_a_reference_without_the_metric_that_ranks_is_refused(desk):
    send(desk, drawn())
    answer(desk, metrics=["dice", "hd95"])
    choose_rule(desk.user, desk.phase, Rule(metrics=["hd95"]))
    before = desk.phase.reference
    answer(desk, metrics=["dice"])
    assert desk.phase.reference == before
    assert "The ranking rule uses hd95, which this reference lacks" in desk.get(PAGE).text


def test_scoring_again_discards_no_correction(desk):
    make.submission(desk.phase, make.team(desk.challenge), error=0.5)
    corrected = make.reference_zip(make.TRUTH + 0.25)
    desk.post(PAGE, {"upload": desk.upload(corrected, "corrected.zip"), "reason": "An offset"})
    assert "on its way" in desk.post(PAGE + "rescore/", {"reason": "An upgrade"}).text
    make.run_jobs()
    desk.phase.refresh_from_db()
    assert desk.phase.reference.reason == "An offset"

    send(desk, make.npy(make.TRUTH), "phantoms.npy")
    desk.post(PAGE + "rescore/", {"reason": "An upgrade"})
    make.run_jobs()
    assert "What is in “phantoms.npy”?" in desk.get(PAGE).text


def test_the_table_of_measurements_is_used_or_named_and_so_is_every_other_file(desk):
    send(desk, drawn(("measurements.csv", "case,HC\na,12"), ("notes.docx", "A"), (".old/a.png", "B")))
    assert "Not put into the reference: notes.docx, .old/a.png." in desk.get(PAGE).text
    answer(desk)
    assert [warning.file for warning in desk.phase.reference.description.warnings] == ["measurements.csv"]
    answer(desk, measurements="HC")
    assert desk.phase.reference.description.measurements["all"] == {"a": {"HC": 12}}


@pytest.mark.parametrize(
    "changes",
    [
        {"role2": "", "role3": ""},
        {"role0": "truth"},
        {"role1": "images"},
        {"rater2": "../up"},
        {"labels": "kidney"},
        {"labels": "kidney = 1, kidney = 2"},
    ],
)
def test_answers_that_cannot_be_meant_are_refused_at_once(desk, changes):
    send(desk, nnunet.files())
    assert answer(desk, **changes).context["arrange_form"].errors
    assert desk.phase.reference.format.kind == "reconstruction"


def test_nothing_is_asked_about_a_zip_with_a_task_file_or_without_images(desk):
    for files in (nnunet.files() | {"task.toml": 'kind = "segmentation"'}, {"a.txt": "A"}):
        send(desk, files)
        page = desk.get(PAGE)
        assert "cannot be used" in page.text and "arrange_form" not in page.context


@pytest.mark.parametrize(
    "text, labels",
    [
        ('{"labels": {"background": 0, "liver": 1}}', {"liver": 1}),
        ('{"labels": {"0": "background", "2": "tumor"}}', {"tumor": 2}),
        ('{"labels": {"liver": Infinity}}', {}),
        ('{"labels": {"liver": 1,}}', {}),
    ],
)
def test_a_dataset_json_suggests_the_structures_or_leaves_them_to_be_typed(tmp_path, text, labels):
    (tmp_path / "dataset.json").write_text(text)
    assert _labels([File.at(tmp_path / "dataset.json", "dataset.json")]) == labels
