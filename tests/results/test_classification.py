"""A classification task on the site: from the organizers' table to a publication, and after an upgrade."""

import json
from importlib import import_module

import pytest
from django.apps import apps
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from challenge_platform.challenges.models import Phase
from challenge_platform.leaderboards import reports
from challenge_platform.leaderboards.entries import rule_changes
from challenge_platform.references import evaluators
from challenge_platform.references.blindness import exposures
from evaluation.kinds import classification
from evaluation.ranking.verify import verify
from evaluation.samples import csv_text
from tests.evaluation.suite import plug_in_of_0_1_0
from tests.support import boards, labels, make
from tests.support.api import api, ok, uploaded, url
from tests.support.results import drawn, release_reference

pytestmark = pytest.mark.django_db

SKILLS = {"Fair": 0.2, "Best": 0.4, "Poor": 0.05}
RANKS = [(1, "Best"), (2, "Fair"), (3, "Poor")]
PLOTS = ["roc", "precision-recall", "calibration", "confusion"]


def set_up_from_a_table(phase, sites=labels.SITES):
    """The form's guesses stand, but for the positive class, which these names do not show."""
    organizer = make.organizer(phase.challenge)
    client = api(organizer)
    rows = zip(labels.CASES, sites, labels.NAMES, strict=True)
    table = csv_text("Slide ID,Hospital,Diagnosis", rows).encode()
    ok(client.post(url(phase, "references/"), {"upload": uploaded(organizer, table, "ours.csv")}))
    make.run_jobs()
    address = url(phase, "reference/questions/")
    asking = ok(client.get(address))
    assert asking["offers"][0]["kind"] == "classification"
    sent = {"upload": asking["upload"], "kind": "classification"}
    assert list(client.post(address, sent).json()["fields"]) == ["positive:column:Diagnosis"]
    ok(client.post(address, sent | {"answers": {"positive:column:Diagnosis": "marked"}}), 202)
    make.run_jobs()
    phase.refresh_from_db()


def saved(path, response):
    assert response.status_code == 200
    path.write_bytes(response.getvalue())
    return path


def report_of(phase, signed_in):
    client = signed_in(make.organizer(phase.challenge))
    return client.get(boards.address(phase, "versions/1/report/")).getvalue().decode()


def test_from_a_table_to_a_sealed_publication_and_its_report(signed_in, tmp_path):
    phase = make.phase(**make.OPEN_BOARD)
    set_up_from_a_table(phase)
    teams = {name: make.team(phase.challenge, name) for name in SKILLS}
    entries = {name: labels.enter(phase, teams[name], skill) for name, skill in SKILLS.items()}
    refused = labels.enter(phase, teams["Poor"], title="label")
    assert "needs scores" in refused.problems[0]["text"]

    captain = signed_in(teams["Best"].captain)
    page = entries["Best"].get_absolute_url() + "result/"
    assert "North" in captain.get(page).text
    assert {captain.get(f"{page}plot.png?of={name}").status_code for name in PLOTS} == {403}
    drawn(signed_in(make.organizer(phase.challenge)), f"{page}plot.png?of=roc")

    boards.publish(phase)
    assert boards.ranks(phase) == RANKS
    for row in boards.shown(phase)["ranking"]:
        auc = roc_auc_score(labels.LABELS, labels.scores(SKILLS[row["team"]]))
        assert row["score"] == round(auc, 4)

    stranger = signed_in()
    files = boards.address(phase, "versions/1/")
    publication = saved(tmp_path / "publication.json", stranger.get(files + "publication.json"))
    assert labels.CASES[0] not in publication.read_text()
    assert all(row["interval"] for row in json.loads(publication.read_text())["snapshot"]["ranking"]["rows"])
    assert verify(publication).problems == []
    release_reference(phase)
    observations = saved(tmp_path / "observations.jsonl", stranger.get(files + "observations.jsonl"))
    assert verify(publication, observations).problems == []

    report = report_of(phase, signed_in)
    assert "harmless (negative) or marked (positive)" in report
    assert "within each class" in report
    for title in ("ROC curves", "Precision-recall curves", "Calibration", "Confusion matrix"):
        assert title in report


def test_one_table_in_an_open_and_a_blind_phase_is_noticed():
    shown = make.phase(**make.OPEN_BOARD)
    blind = make.phase(shown.challenge)
    set_up_from_a_table(shown)
    set_up_from_a_table(blind, [f"Other {site}" for site in labels.SITES])
    assert shown.reference.file.sha256 != blind.reference.file.sha256
    assert [(found.blind, found.count) for found in exposures(shown.challenge)] == [
        (blind, len(labels.CASES))
    ]


def phase_of_the_plug_in(**fields):
    phase = make.phase(reference=labels.reference(""), **make.OPEN_BOARD, **fields)
    for name, skill in SKILLS.items():
        labels.enter(phase, make.team(phase.challenge, name), skill, "label")
    assert phase.reference.metrics[1].is_per_case
    return phase


@pytest.fixture
def upgrade(monkeypatch):
    """The plug-in scores until this is called."""
    monkeypatch.setattr(classification, "KIND", plug_in_of_0_1_0.Classification)

    def upgrade():
        monkeypatch.undo()
        while evaluators._open:
            evaluators._open.popitem()[1][2].close()
        migration = import_module("challenge_platform.references.migrations.0003_replace_example_plug_in")
        migration.score_again(apps, None)

    return upgrade


@pytest.mark.parametrize("is_frozen", [False, True])
def test_an_unpublished_phase_of_the_plug_in_is_scored_again_by_itself(upgrade, is_frozen):
    phase = phase_of_the_plug_in()
    if is_frozen:
        boards.freeze(phase)
    assert boards.ranks(phase) == RANKS
    upgrade()
    make.run_jobs()

    phase = Phase.objects.get(pk=phase.pk)
    assert phase.is_sealed
    assert not any(metric.is_per_case for metric in phase.reference.metrics)
    boards.publish(phase)
    shown = boards.shown(phase)
    assert boards.ranks(phase) == RANKS
    assert not shown["rule_changes"]
    best = balanced_accuracy_score(labels.LABELS, labels.scores(SKILLS["Best"]) >= 0.5)
    assert shown["ranking"][0]["score"] == round(100 * best, 2)


def test_an_entry_that_arrives_during_the_upgrade_is_ranked(upgrade):
    phase = phase_of_the_plug_in()
    upgrade()
    held = boards.hold("check_reference")
    labels.enter(Phase.objects.get(pk=phase.pk), make.team(phase.challenge, "Perfect"), 0.5)
    boards.release(held)
    assert [team for _, team in boards.ranks(phase)] == ["Perfect", "Best", "Fair", "Poor"]
    assert not rule_changes(phase.challenge)


def test_a_scheme_that_needs_values_of_cases_gives_way_in_public(upgrade):
    phase = phase_of_the_plug_in(rule={"scheme": "mean_rank"})
    upgrade()
    make.run_jobs()
    assert boards.ranks(phase) == RANKS
    assert "from mean_rank to mean" in rule_changes(phase.challenge).get().summary


def test_a_published_phase_of_the_plug_in_stays_and_still_has_a_report(upgrade, signed_in, tmp_path):
    phase = phase_of_the_plug_in()
    boards.publish(phase)
    address = boards.address(phase, "versions/1/publication.json")
    before = signed_in().get(address).getvalue()
    upgrade()
    organizer = signed_in(make.organizer(phase.challenge))
    reports.rebuild(make.organizer(phase.challenge), phase, 1)
    make.run_jobs()

    assert phase.references.count() == 1
    assert signed_in().get(address).getvalue() == before
    assert verify(saved(tmp_path / "publication.json", signed_in().get(address))).problems == []
    assert "Best" in signed_in().get(boards.address(phase)).text
    assert "Balanced accuracy" in organizer.get(phase.submissions.first().get_absolute_url() + "result/").text
    report = report_of(phase, signed_in)
    assert "Balanced accuracy" in report
    assert "Confusion matrix" not in report
