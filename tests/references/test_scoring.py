import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from challenge_platform.accounts.models import Mail
from challenge_platform.plumbing.core.refusals import Conflict, Invalid
from challenge_platform.plumbing.jobs.models import Lane
from challenge_platform.plumbing.jobs.worker import run_next
from challenge_platform.references import services as references
from challenge_platform.submissions import review, services
from challenge_platform.submissions.attempts import attempts_of
from tests.support import make

pytestmark = pytest.mark.django_db


def rmse(submission):
    submission.phase.refresh_from_db()
    return submission.current_result().scores["rmse"]


def correct(phase, truth, reason="Mislabelled"):
    file = make.stored(make.reference_zip(truth))
    return references.add_reference(make.organizer(phase.challenge), phase, file, reason)


def test_a_result_records_what_it_was_scored_with():
    phase = make.phase()
    result = make.submission(phase, make.team(phase.challenge), 0.25).current_result()
    assert result.scores["rmse"] == pytest.approx(0.25)
    assert result.reference == phase.reference
    assert result.record.evaluator_version and result.record.options["roi"] == 25


def test_a_file_that_fails_the_check_cannot_be_confirmed():
    phase = make.phase()
    team = make.team(phase.challenge)
    upload = services.upload(team.captain, phase, ContentFile(make.npy(make.TRUTH[:2]), "short.npy"))
    make.run_jobs()
    with pytest.raises(Conflict, match="did not pass"):
        services.confirm(team.captain, upload)


def test_a_malformed_file_gives_the_attempt_back():
    phase = make.phase()
    team = make.team(phase.challenge)
    entry = make.submission(phase, team, file=ContentFile(b"not an array", "results.npy"))
    assert entry.state == "refused" and entry.problems[0]["file"] == "results.npy"
    assert Mail.objects.filter(to=team.captain.email, body__contains="not cost you an attempt").exists()
    assert make.submission(phase, team).state == "scored"


def test_a_fault_of_ours_is_no_score_costs_nothing_and_can_be_made_good(settings):
    settings.JOB_RETRY_SECONDS = 0
    phase = make.phase()
    team, organizer = make.team(phase.challenge), make.organizer(phase.challenge)
    entry = make.submission(phase, team, 0.25, score=False)
    default_storage.delete(entry.file.key)
    make.run_jobs()
    entry.refresh_from_db()
    assert (entry.state, entry.results.count(), attempts_of(team, phase).left) == ("failed", 0, 1)
    assert Mail.objects.filter(to=organizer.email, subject__contains="could not be scored").count() == 1

    default_storage.save(entry.file.key, make.results(0.25))
    review.retry(organizer, entry)
    make.run_jobs()
    scored = team.submissions.get()
    assert scored.confirmed_at == entry.confirmed_at and rmse(scored) == pytest.approx(0.25)


def test_scores_switch_only_when_every_entry_is_rescored_and_the_old_ones_stay():
    phase = make.phase()
    first, second = (make.submission(phase, make.team(phase.challenge), error) for error in (0.5, 0.75))
    with pytest.raises(Invalid, match="reason"):
        correct(phase, make.TRUTH + 0.25, reason="")
    reference = correct(phase, make.TRUTH + 0.25)
    while not reference.results.exists():
        assert run_next(Lane.BACKGROUND)
    assert [rmse(first), rmse(second)] == pytest.approx([0.5, 0.75])

    meanwhile = make.submission(phase, make.team(phase.challenge), 1.0)
    assert [rmse(first), rmse(second), rmse(meanwhile)] == pytest.approx([0.25, 0.5, 0.75])
    assert first.results.count() == 2
    assert phase.challenge.audit_log.get(is_rule_change=True).reason == "Mislabelled"


def test_a_reference_that_entries_do_not_fit_changes_nothing():
    phase = make.phase()
    entry = make.submission(phase, make.team(phase.challenge, "Early"))
    reference = correct(phase, make.TRUTH[:2])
    make.run_jobs()
    reference.refresh_from_db()
    assert reference.state == "refused" and "“Early” does not fit" in reference.problems[0]["message"]
    assert rmse(entry) == pytest.approx(0.5)


def test_a_phase_whose_reference_was_refused_takes_nothing():
    phase = make.phase(reference=make.zipped({"task.toml": 'kind = "reconstruction"'}))
    assert phase.references.get().state == "refused"
    with pytest.raises(Conflict, match="not set up"):
        make.submission(phase, make.team(phase.challenge))
