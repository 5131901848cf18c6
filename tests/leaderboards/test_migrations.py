"""What the migrations store for boards that 0.1.0 froze. Whole old sites are opened in tests/upgrades."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.db.migrations.loader import MigrationLoader

from challenge_platform.challenges.models import Phase
from challenge_platform.interfaces.administration import own_account
from challenge_platform.leaderboards.models import Freeze, Roster
from challenge_platform.leaderboards.overview import overview_of
from challenge_platform.submissions.models import Submission
from tests.support import boards, make
from tests.support.boards import entered

MIGRATIONS = [("submissions", "0003_number_entries"), ("leaderboards", "0003_store_freezes")]


def forget_and_migrate():
    Submission.objects.update(sequence=None)
    Freeze.objects.update(sequence=0, team_counts={})
    Phase.objects.update(gives_awards=None)
    Roster.objects.all().delete()
    tables = MigrationLoader(None).project_state(MIGRATIONS[-1]).apps
    for app, name in MIGRATIONS:
        for operation in import_module(f"challenge_platform.{app}.migrations.{name}").Migration.operations:
            operation.code(tables, None)


def test_entries_keep_the_order_of_their_times_and_their_side_of_the_freeze(phase):
    a, b = entered(phase, A=0.1, B=0.2)
    boards.freeze(phase)
    late = make.submission(phase, a, 0.5)
    frozen_at = Freeze.objects.get().frozen_at
    Submission.objects.filter(pk=a.entry.pk).update(confirmed_at=frozen_at)
    Submission.objects.filter(pk=late.pk).update(confirmed_at=frozen_at + timedelta(microseconds=1))
    forget_and_migrate()
    assert dict(Submission.objects.values_list("pk", "sequence")) == {
        b.entry.pk: 1,
        a.entry.pk: 2,
        late.pk: 3,
    }
    frozen = Freeze.objects.get()
    assert (frozen.sequence, frozen.team_counts) == (2, {"registered": 2, "approved": 2, "downloaded": 0})
    assert not overview_of(phase).no_publishing


def test_a_roster_has_the_published_affiliations_and_no_erased_name(phase):
    team = make.team(phase.challenge, members=2)
    stays, goes = team.members
    make.submission(phase, team)
    boards.publish(phase)
    own_account.change_profile(stays, stays.name, "Another Lab")
    own_account.erase_account(goes)
    forget_and_migrate()
    roster = Roster.objects.get()
    assert (roster.affiliations, [each.name for each in roster.names.all()]) == (["Test Lab"], [stays.name])


@pytest.mark.parametrize(("later_entered", "giving"), [(False, ["test"]), (True, ["test", "later"])])
def test_published_awards_stay_and_so_do_those_of_a_round_under_way(later_entered, giving):
    pilot = make.phase(slug="pilot")
    test = make.phase(pilot.challenge, slug="test")
    test.challenge.awards.create(title="Gold", places=1)
    [team] = entered(pilot, A=0.1)
    make.submission(test, team)
    boards.publish(pilot)
    boards.publish(test)
    later = make.phase(pilot.challenge, slug="later")
    if later_entered:
        make.submission(later, team)
    forget_and_migrate()
    assert [phase.slug for phase in test.task.award_phases()] == giving
    assert "already published" in str(overview_of(test).no_publishing)
