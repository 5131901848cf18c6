"""Store, for the boards that are frozen or published, what they show: entries, people and awards."""

from typing import Any

from django.db import migrations
from django.db.models import Max, Q


def ended(phases: Any) -> Any:
    return phases.filter(Q(freeze__isnull=False) | Q(published_at__isnull=False))


def published_places(phase: Any) -> list[dict[str, Any]]:
    latest = phase.publications.order_by("version").last()
    return latest.board["places"] if latest else []


def place_freezes(apps: Any, schema_editor: Any) -> None:
    for freeze in apps.get_model("leaderboards", "Freeze").objects.defer("board"):
        challenge = freeze.phase.task.challenge
        in_time = freeze.phase.submissions.filter(confirmed_at__lte=freeze.frozen_at)
        freeze.sequence = in_time.aggregate(last=Max("sequence", default=0))["last"]
        teams = challenge.teams.filter(kind="competitor", created_at__lte=freeze.frozen_at)
        downloaders = challenge.downloads.filter(at__lte=freeze.frozen_at).values("team_name")
        freeze.team_counts = {
            "registered": teams.count(),
            "approved": teams.filter(state__in=["approved", "revoked"]).count(),
            "downloaded": teams.filter(name__in=downloaders).count(),
        }
        freeze.save(update_fields=["sequence", "team_counts"])


def take_rosters(apps: Any, schema_editor: Any) -> None:
    """The names are those that the certificates show. The affiliations are the board's, where it has them."""
    Freeze = apps.get_model("leaderboards", "Freeze")
    Team = apps.get_model("teams", "Team")
    for phase in ended(apps.get_model("challenges", "Phase").objects):
        frozen = Freeze.objects.filter(phase=phase).values_list("board", flat=True).first()
        places = (frozen["places"] if frozen else []) + published_places(phase)
        shown = {place["team_id"]: place["affiliations"] for place in places}
        for team in Team.objects.filter(pk__in=phase.submissions.exclude(sequence=None).values("team")):
            members = team.memberships.filter(approved=True, left_at=None, user__erased_at=None)
            people = [member.user for member in members.select_related("user").order_by("pk")]
            affiliations = [person.affiliation for person in people if person.affiliation]
            roster = phase.rosters.create(
                team=team,
                affiliations=shown.get(team.pk, list(dict.fromkeys(affiliations))),
                commercial_interest=team.commercial_interest,
            )
            for person in people:
                roster.names.create(user=person, name=person.name)


def settle_awards(apps: Any, schema_editor: Any) -> None:
    """Published awards stay where they are. Otherwise a task's last blind phase, or its last, gives them."""
    for task in apps.get_model("challenges", "Task").objects.all():
        phases = task.phases.order_by("position", "pk")
        if not task.challenge.awards.exists():
            continue
        blind = phases.filter(board_audience="organizers", own_scores="at_publication")
        last = blind.last() or phases.last()
        awarded = [phase for phase in phases if any(place["awards"] for place in published_places(phase))]
        for phase in ended(phases):
            if phase.published_at and awarded:
                phase.gives_awards = phase in awarded
            else:
                phase.gives_awards = phase == last
            phase.save(update_fields=["gives_awards"])
        if awarded and not ended(phases).contains(last) and last.first_submitted_at:
            # Teams have entered a later round under the rule that it gives awards too.
            phases.filter(pk=last.pk).update(gives_awards=True)


class Migration(migrations.Migration):
    dependencies = [
        ("leaderboards", "0002_rosters"),
        ("challenges", "0002_award_phase"),
        ("datasets", "0001_initial"),
        ("submissions", "0003_number_entries"),
    ]
    operations = [
        migrations.RunPython(place_freezes, migrations.RunPython.noop),
        migrations.RunPython(take_rosters, migrations.RunPython.noop),
        migrations.RunPython(settle_awards, migrations.RunPython.noop),
    ]
