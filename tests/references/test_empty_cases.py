"""References with empty cases on the site, and results that 0.1.0 scored by another rule."""

import pytest
from django.core.files.base import ContentFile

from challenge_platform.references.services import add_reference
from tests.evaluation.kinds.test_empty import BLANK, HALF_HEALTHY, LESION, entry, files
from tests.support import boards, make

pytestmark = pytest.mark.django_db


def test_a_new_reference_with_an_empty_case_waits_for_the_choice():
    phase = make.phase()
    undecided = add_reference(None, phase, make.stored(make.zipped(files("", HALF_HEALTHY)), "reference.zip"))
    make.run_jobs()
    undecided.refresh_from_db()
    assert undecided.state == "refused" and "No rater drew anything" in undecided.problems[0]["message"]


def test_a_board_never_mixes_the_scores_of_two_versions():
    raters = {"a": [LESION, BLANK], "b": [LESION, BLANK], "c": [LESION, BLANK], "d": [LESION, LESION]}
    phase = make.phase(reference=make.zipped(files("", raters)), **make.OPEN_BOARD)

    def enter(name, *masks):
        file = ContentFile(make.zipped(entry(*masks)), "masks.zip")
        return make.submission(phase, make.team(phase.challenge, name), file=file).current_result()

    punished = enter("With most", LESION, BLANK)
    enter("Missed", BLANK, LESION)
    punished.scores["dice"] = 50  # as 0.1.0 stored it
    punished.save()
    phase.reference.results.update(evaluator_version="1")

    enter("With one", LESION, LESION)
    assert set(phase.reference.results.values_list("evaluator_version", flat=True)) == {"2"}
    ranking = [(row["team"], row["score"]) for row in boards.shown(phase)["ranking"]]
    assert ranking == [("With most", 87.5), ("With one", 62.5), ("Missed", 12.5)]
    (change,) = phase.challenge.audit_log.filter(is_rule_change=True)
    assert "With most" in change.summary
