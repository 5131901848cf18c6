"""`protocol = "..."` stands for a kind, its options and a default ranking rule."""

import numpy as np
import pytest

from evaluation import Refused, open_reference
from evaluation.formats.toml import read_toml
from evaluation.kinds import BUILT_IN, evaluator_class, read_task
from evaluation.kinds.reconstruction import KIND
from evaluation.layouts import layouts
from evaluation.protocols import protocols_in
from evaluation.ranking.rule import Rule

PROTOCOLS = {kind: protocols_in(evaluator_class(kind).protocols) for kind in BUILT_IN}


def described(folder, task):
    (folder / "task.toml").write_text(task)
    np.save(folder / "truth.npy", np.ones((2, 30, 30)))
    return open_reference(folder).describe()


def test_each_protocol_alone_is_a_whole_task_file():
    assert PROTOCOLS["segmentation"]
    for kind, protocols in PROTOCOLS.items():
        for protocol in protocols:
            evaluator, _, _ = read_task({"protocol": protocol.name})
            assert evaluator.kind == kind
            Rule.model_validate(protocol.rule)


def test_other_keys_override_it(tmp_path):
    description = described(tmp_path, 'protocol = "aapm-sparse-view"\nunit = "HU"\nmetrics = ["mae"]')
    assert description.format.kind == "reconstruction"
    assert description.format.options["unit"] == "HU"
    assert description.format.options["display_window"] == [0.174, 0.253]
    assert "protocol" not in description.format.options  # which the first release's client would refuse
    assert Rule().resolve(description).metrics == ["mae"]


def test_its_rule_is_the_default_and_its_ties_go_only_with_its_own_score(tmp_path, monkeypatch):
    (tmp_path / "protocols").mkdir()
    rule = 'title = "Mine"\n[rule]\nscheme = "median"\nmetrics = ["worst_roi_rmse"]\ntolerance = 0.05'
    (tmp_path / "protocols/mine.toml").write_text(rule)
    monkeypatch.setattr(KIND, "protocols", tmp_path / "protocols")
    description = described(tmp_path, 'protocol = "mine"')
    default = Rule().resolve(description)
    assert (default.scheme, default.metrics, default.tolerance) == ("median", ["worst_roi_rmse"], 0.05)
    assert Rule(ties="exact").resolve(description).tolerance is None
    assert Rule(metrics=["rmse"]).resolve(description).ties == "exact"


@pytest.mark.parametrize(
    "task, cause",
    [
        ({"protocol": "../options"}, "no such protocol.*aapm-sparse-view"),
        ({"protocol": "aapm-sparse-view", "kind": "segmentation"}, "The kind segmentation has no such"),
    ],
)
def test_an_unknown_protocol_is_refused_with_the_known_ones(task, cause):
    with pytest.raises(Refused, match=cause):
        read_task(task)


def test_each_kinds_sample_task_file_is_valid_with_and_without_its_comments():
    for remove in ("", "# "):
        tasks = [read_toml(layout.task.replace(remove, "")) for layout in layouts()]
        assert [read_task(task)[0].kind for task in tasks] == sorted(BUILT_IN)
