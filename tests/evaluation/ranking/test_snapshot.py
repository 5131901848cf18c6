import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from evaluation.problems import Refused
from evaluation.ranking.rule import SCHEMES, Rule
from evaluation.ranking.snapshot import Award, Entry, Publication, Snapshot, content_hash
from evaluation.ranking.verify import verify
from evaluation.results import Agreement, Result, Roi
from tests.evaluation.ranking.fields import NOW, contender, random_field, snapshot


def published(**rule):
    entries = [*random_field(4, 12), contender("Équipe 東京", [0.0] * 12, 1e22, baseline=True)]
    entries[0].failures = ["case003"]
    return Publication.of(snapshot(entries, rule=Rule(**rule)), version=1, published_at=NOW)


@pytest.fixture
def document():
    return json.loads(published().model_dump_json())


def problems(tmp_path, text):
    (tmp_path / "publication.json").write_text(text)
    return [str(problem) for problem in verify(tmp_path / "publication.json").problems]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_publication_verifies(tmp_path, scheme):
    assert problems(tmp_path, published(scheme=scheme, ties="statistical").model_dump_json()) == []


def test_a_publication_made_earlier_still_verifies():
    """Publications are permanent. If this fails, the change needs a new format version."""
    assert verify(Path(__file__).with_name("publication-format-1.json")).problems == []


def test_it_verifies_after_another_tool_rewrote_the_json(tmp_path):
    def as_others_write(text):
        return int(number) if (number := float(text)).is_integer() else number

    document = json.loads(published().model_dump_json(), parse_float=as_others_write)
    assert problems(tmp_path, json.dumps(document, sort_keys=True, indent=4)) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda document: document.update(correction="None"),
        lambda document: document["snapshot"]["entries"][0].update(team="Another team"),
        lambda document: document["snapshot"].update(reference_sha256="1" * 64),
    ],
)
def test_any_change_breaks_the_hash(tmp_path, document, change):
    change(document)
    (problem,) = problems(tmp_path, json.dumps(document))
    assert "does not match its hash" in problem


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s["ranking"]["rows"][1].update(rank=1), "'rank' does not follow"),
        (lambda s: s["ranking"]["rows"][0].update(interval=[4, 4]), "'interval' does not follow"),
        (lambda s: s["ranking"]["rows"].reverse(), "not in the order"),
        (lambda s: s["ranking"]["uncertainty"]["tau"].update(mean=1), "Kendall's tau"),
        (lambda s: s["entries"][0]["cases"]["case000"].update(dice=100), "does not follow"),
    ],
)
def test_a_wrong_ranking_is_found_under_a_right_hash(tmp_path, document, change, message):
    change(document["snapshot"])
    document["content_hash"] = content_hash(document)
    assert message in problems(tmp_path, json.dumps(document))[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:500], "incomplete"),
        (lambda text: "[" * 100_000, "not a JSON file"),
        (lambda text: '{"ranking": []}', "not a publication"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "found format 3"),
        (lambda text: text.replace('"case003": {', '"case999": {', 1), "other cases"),
        (lambda text: text.replace('"dice": 0.0', '"dice": NaN', 1), "finite"),
        (lambda text: text.replace('"dice": 8', '"dise": 8', 1), "'dice' for the same cases"),
        (lambda text: text.replace('"dice": 0.0', '"dice": 1e308', 2), "too large"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path, document, spoil, message):
    with pytest.raises(Refused, match=message):
        problems(tmp_path, spoil(json.dumps(document)))


def test_an_entry_keeps_nothing_that_gives_the_reference_away():
    """With one case, the method's measurement plus the bias is the expert's measurement."""
    result = Result(
        kind="segmentation",
        evaluator_version="1",
        options={},
        scores={"dice": 90},
        cases={"a": {"dice": 90}},
        failures=["b"],
        penalties={"b": {"dice": 0}},
        measurements={"a": {"HC": 171.25}},
        agreement={"HC": {"all": Agreement(n=1, bias=3.125, sd=None, lower=None, upper=None)}},
        worst_roi=Roi(case="a", row=4321, column=0, size=25),
    )
    entry = Entry.of("1", result, team="Test team")
    assert entry.cases == {"a": {"dice": 90}, "b": {"dice": 0}}
    assert not any(secret in entry.model_dump_json() for secret in ("171.25", "3.125", "4321"))


def test_awards_go_by_place_to_all_who_share_it_and_never_to_a_baseline():
    entries = [contender(id, [dice]) for id, dice in zip("abcd", [90, 80, 80, 70], strict=True)]
    frozen = snapshot(
        [*entries, contender("baseline", [99], baseline=True)], awards=[Award(title="Talk", places=2)]
    )
    assert [entry.id for row, entry in frozen.standings() if frozen.awards_for(row)] == ["a", "b", "c"]


def test_an_empty_board_freezes_and_reads_back():
    frozen = snapshot([])
    assert Snapshot.model_validate_json(frozen.model_dump_json()) == frozen


def test_two_entries_cannot_share_an_id():
    with pytest.raises(ValidationError, match="an id of its own"):
        snapshot([contender("a", [1]), contender("a", [2])])
