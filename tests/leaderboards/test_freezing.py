from datetime import timedelta

import pytest
from django.utils import timezone

from challenge_platform.challenges.models import Phase
from challenge_platform.leaderboards import freezing, publishing, snapshots
from challenge_platform.leaderboards.overview import overview_of, overviews
from challenge_platform.plumbing.core.refusals import Conflict, Denied, Invalid
from challenge_platform.plumbing.jobs.models import Lane
from challenge_platform.plumbing.jobs.worker import run_next
from challenge_platform.references import services as references
from challenge_platform.submissions import review
from challenge_platform.submissions.arrivals import arrive
from challenge_platform.submissions.models import Submission
from challenge_platform.teams import applications
from tests.support import boards, make
from tests.support.boards import entered, ranks, shown


def test_later_entries_do_not_move_a_frozen_board_until_it_is_unfrozen(phase, organizer):
    a, _ = entered(phase, A=0.3, B=0.2)
    boards.freeze(phase)
    before, snapshot = shown(phase), freezing.freeze_of(phase).snapshot
    make.submission(phase, a, 0.1)
    entered(phase, C=0.01)
    assert shown(phase) == before and before["state"] == "frozen"
    assert freezing.freeze_of(phase).snapshot == snapshot
    assert "2 entries of “A” and “C” came after the freeze" in overview_of(phase).warnings[0]

    with pytest.raises(Invalid, match="reason"):
        freezing.unfreeze(organizer, phase, " ")
    freezing.unfreeze(organizer, phase, "Frozen a day early")
    make.run_jobs()
    assert (shown(phase)["state"], ranks(phase)) == ("live", [(1, "C"), (2, "A"), (3, "B")])
    log = phase.challenge.audit_log.filter(action__startswith="board.")
    assert [(entry.action, entry.actor, entry.reason) for entry in log] == [
        ("board.unfreeze", organizer, "Frozen a day early"),
        ("board.snapshot", None, ""),
        ("board.freeze", organizer, ""),
    ]


def test_only_this_challenges_organizers_freeze_and_only_once(phase, organizer):
    with pytest.raises(Conflict, match="no entries"):
        freezing.freeze(organizer, phase)
    [team] = entered(phase, A=0.3)
    with pytest.raises(Conflict, match="not frozen"):
        freezing.unfreeze(organizer, phase, "A reason")
    boards.freeze(phase)
    with pytest.raises(Conflict, match="already frozen"):
        freezing.freeze(organizer, phase)
    for outsider in (team.captain, make.organizer(make.challenge())):
        for verb, more in [(freezing.freeze, ()), (freezing.retake, ()), (freezing.unfreeze, ("A reason",))]:
            with pytest.raises(Denied):
                verb(outsider, phase, *more)


def test_a_freeze_waits_for_an_unscored_entry_and_names_it(phase, organizer, admin, signed_in):
    entered(phase, A=0.3)
    slow = make.submission(phase, make.team(phase.challenge, "Slow"), 0.1, score=False)
    job = boards.hold("score")
    boards.freeze(phase)
    entered(phase, Late=0.01)
    assert (shown(phase)["state"], ranks(phase)) == ("freezing", [(1, "A")])
    page = signed_in(organizer).get(boards.address(phase, "manage/")).text
    assert "1 entry of “Slow” is not yet scored" in page and slow.get_absolute_url() in page
    with pytest.raises(Conflict, match="“Slow” is not yet scored"):
        publishing.publish(admin, phase)

    boards.release(job)
    assert (shown(phase)["state"], ranks(phase)) == ("frozen", [(1, "Slow"), (2, "A")])


@pytest.mark.parametrize("counts", [True, False])
def test_an_entry_whose_row_commits_after_the_snapshot_counts_by_its_last_byte(phase, admin, counts):
    entered(phase, A=0.3)
    team = make.team(phase.challenge, "B")
    before = arrive(phase)
    boards.freeze(phase)
    make.submission(phase, team, 0.1, score=False, arrival=before if counts else arrive(phase))
    if counts:
        with pytest.raises(Conflict, match="not yet scored"):
            publishing.publish(admin, phase)
    make.run_jobs()
    boards.publish(phase)
    assert ranks(phase) == ([(1, "B"), (2, "A")] if counts else [(1, "A")])


def test_a_freeze_waits_for_a_rescoring(phase, organizer):
    entered(phase, A=0.1, B=0.4)
    corrected = make.stored(make.reference_zip(make.TRUTH + 0.4), "reference.zip")
    references.add_reference(organizer, phase, corrected, "An offset was missing")
    job = boards.hold("check_reference")
    boards.freeze(phase)
    assert overview_of(phase).waits == ["The entries are being scored again, against a new reference."]
    assert shown(phase)["state"] == "freezing"
    boards.release(job)
    assert (shown(phase)["state"], ranks(phase)) == ("frozen", [(1, "B"), (2, "A")])


def test_a_freeze_goes_on_when_the_reference_it_waits_for_is_refused(phase, organizer):
    entered(phase, A=0.1)
    references.add_reference(organizer, phase, make.stored(b"no zip", "reference.zip"), "A correction")
    job = boards.hold("check_reference")
    boards.freeze(phase)
    boards.release(job)
    snapshots.catch_up()
    make.run_jobs()
    assert shown(phase)["state"] == "frozen"


def test_an_entry_that_failed_on_our_side_holds_up_publishing_until_it_is_scored(phase, organizer, admin):
    _, unlucky = entered(phase, A=0.3, Unlucky=0.1)
    unlucky.entry.results.all().delete()
    Submission.objects.filter(pk=unlucky.entry.pk).update(state="failed", attempt=None)
    boards.freeze(phase)
    assert ranks(phase) == [(1, "A")]
    assert "1 entry of “Unlucky” failed on our side" in overview_of(phase).warnings[0]
    with pytest.raises(Conflict, match="failed on our side"):
        publishing.publish(admin, phase)
    review.retry(organizer, unlucky.entry)
    make.run_jobs()
    assert (shown(phase)["state"], ranks(phase)) == ("frozen", [(1, "Unlucky"), (2, "A")])


@pytest.mark.parametrize("followed", [True, False])
def test_a_failed_entry_is_also_settled_by_another_or_by_voiding(phase, organizer, followed):
    _, unlucky = entered(phase, A=0.3, Unlucky=0.1)
    Submission.objects.filter(pk=unlucky.entry.pk).update(state="failed", attempt=None)
    if followed:
        make.submission(phase, unlucky, 0.5)
    else:
        review.void(organizer, unlucky.entry, "The file exhausts the memory")
    boards.publish(phase)
    assert ranks(phase) == [(1, "A"), (2, "Unlucky")][: 1 + followed]


def test_a_team_that_met_its_extended_deadline_is_not_left_out_by_an_earlier_freeze(phase, organizer, admin):
    entered(phase, A=0.3)
    phase.closes_at = timezone.now()
    phase.save(update_fields=["closes_at"])
    boards.freeze(phase)
    excused = make.team(phase.challenge, "Excused")
    review.allow(organizer, phase, excused, "A power cut", closes_at=phase.closes_at + timedelta(days=1))
    make.submission(phase, excused, 0.1)
    with pytest.raises(Conflict, match="“Excused” met the deadline"):
        publishing.publish(admin, phase)
    freezing.unfreeze(organizer, phase, "For the extension")
    boards.publish(phase, reason="The excused team has submitted")
    assert ranks(phase) == [(1, "Excused"), (2, "A")]


def test_a_freeze_warns_while_any_team_could_still_submit(phase, organizer):
    [team] = entered(phase, A=0.3)
    assert "no deadline" in overview_of(phase).warnings[0]
    phase.closes_at = timezone.now() + timedelta(days=1)
    assert "before the phase's deadline" in overview_of(phase).warnings[0]
    phase.closes_at = timezone.now()
    phase.save(update_fields=["closes_at"])
    assert overview_of(phase).warnings == []
    review.allow(organizer, phase, team, "A power cut", closes_at=phase.closes_at + timedelta(days=1))
    assert "extended deadline" in overview_of(phase).warnings[0]


def test_a_snapshot_overtaken_while_it_is_taken_is_not_stored(phase, organizer, monkeypatch):
    a, _ = entered(phase, A=0.1, B=0.3)
    take = snapshots._take

    def overtaken(entries):
        fields = take(entries)
        monkeypatch.setattr(snapshots, "_take", take)
        review.void(organizer, a.entry, "Trained on the test set")
        return fields

    monkeypatch.setattr(snapshots, "_take", overtaken)
    freezing.freeze(organizer, phase)
    run_next(Lane.SCORING)
    run_next(Lane.BACKGROUND)
    assert freezing.freeze_of(phase).snapshot is None
    make.run_jobs()
    assert (shown(phase)["state"], ranks(phase)) == ("frozen", [(1, "B")])


def test_a_freeze_with_nothing_left_says_so_and_recovers(phase, organizer, admin):
    [team] = entered(phase, A=0.1)
    boards.freeze(phase)
    applications.disqualify_team(organizer, team, "Two accounts")
    make.run_jobs()
    with pytest.raises(Conflict, match="No entry that was confirmed before the freeze counts"):
        publishing.publish(admin, phase)
    make.run_jobs()
    assert ranks(phase) == []
    applications.reinstate_team(organizer, team, "A mistake")
    make.run_jobs()
    assert (shown(phase)["state"], ranks(phase)) == ("frozen", [(1, "A")])


def test_dashboards_get_every_boards_state_in_one_query(django_assert_num_queries):
    challenge = make.challenge()
    team = make.team(challenge)
    phases = [make.phase(challenge) for _ in range(4)]
    for phase in phases:
        make.submission(phase, team)
    boards.publish(phases[3])
    boards.freeze(phases[2])
    freezing.freeze(make.organizer(challenge), phases[1])
    phases = list(Phase.objects.all())
    with django_assert_num_queries(1):
        states = overviews(phases)
    assert [(states[p.pk].state, states[p.pk].awaits_admin, states[p.pk].version) for p in phases] == [
        ("live", False, None),
        ("freezing", False, None),
        ("frozen", True, None),
        ("final", False, 1),
    ]
