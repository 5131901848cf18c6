import json

import pytest

from tests.support import boards, make
from tests.support.api import api, url


def test_from_choosing_a_rule_to_a_correction(blind, admin):
    organizer, admin, anyone = api(make.organizer(blind.challenge)), api(admin), api()
    base = url(blind, "leaderboard/")
    boards.entered(blind, A=0.1, B=0.3)
    hidden = anyone.get(base)
    assert (hidden.status_code, "blind" in hidden.json()["detail"]) == (403, True)

    assert organizer.get(base + "comparison/").status_code == 404
    assert organizer.post(base + "comparison/").json()["state"] == "waiting"
    make.run_jobs()
    comparison = organizer.get(base + "comparison/").json()
    assert comparison["is_current"] and comparison["compared"]["teams"] == ["A", "B"]
    median = next(r["rule"] for r in comparison["compared"]["rules"] if r["rule"]["scheme"] == "median")
    assert organizer.put(base + "rule/", median | {"reason": "Outliers"}).json()["rule"] == median

    frozen = organizer.post(base + "freeze/")
    assert (frozen.status_code, frozen.json()["state"], frozen.json()["can_publish"]) == (
        202,
        "freezing",
        False,
    )
    assert organizer.get(base + "snapshot/").status_code == admin.post(base + "publish/").status_code == 409
    make.run_jobs()
    status = organizer.get(base + "status/").json()
    assert (status["state"], status["can_publish"]) == ("frozen", True)
    assert [row["team"] for row in admin.get(base + "snapshot/").json()["ranking"]] == ["A", "B"]
    assert organizer.post(base + "publish/").status_code == 403
    assert admin.post(base + "publish/", {"previewed": "0" * 64}).status_code == 409
    published = admin.post(base + "publish/", {"previewed": status["freeze"]["snapshot_sha256"]})
    assert published.status_code == 201

    final = anyone.get(base).json()
    assert (final["state"], final["publication"]) == ("final", published.json())
    assert [(row["rank"], row["score"]) for row in final["ranking"]] == [
        (1, pytest.approx(0.1)),
        (2, pytest.approx(0.3)),
    ]
    file = json.loads(anyone.get(base + "versions/1/download/").getvalue())
    assert file["content_hash"] == published.json()["content_hash"]

    assert organizer.post(base + "unfreeze/", {}).status_code == 400
    assert organizer.post(base + "unfreeze/", {"reason": "The wrong rule"}).json()["freeze"] is None
    organizer.put(base + "rule/", {"reason": "As announced"})
    organizer.post(base + "freeze/")
    make.run_jobs()
    assert admin.post(base + "publish/").status_code == 400
    assert admin.post(base + "publish/", {"correction": "By the mean, as announced"}).status_code == 201
    assert [each["version"] for each in anyone.get(base + "versions/").json()["results"]] == [2, 1]
    assert anyone.get(base).json()["rule"]["scheme"] == "mean"
    assert anyone.get(base + "versions/1/").json() == final
    assert anyone.get(base + f"versions/{10**30}/download/").status_code == 404


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"scheme": "best"}, "not a valid choice"),
        ({"metrics": ["dice"]}, "found dice"),
        ({"metrics": []}, "metrics: List should have at least 1 item"),
        ({"tolerance": 5}, "tolerance: Input should be less than 1"),
        ({"ties": "exact", "tolerance": 0.1}, "no effect"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(phase, organizer, rule, words):
    answer = api(organizer).put(url(phase, "leaderboard/rule/"), rule)
    assert answer.status_code == 400 and words in answer.json()["detail"]
