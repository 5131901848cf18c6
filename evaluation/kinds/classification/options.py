"""The keys of task.toml for a classification task, and the metrics that they select."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...evaluator import Name, Options, check_metrics
from ...results import Metric
from .names import plain

MOST_CLASSES = 1000


def _metric(key: str, label: str, unit: str = "") -> Metric:
    return Metric(key=key, label=label, unit=unit, higher_is_better=key != "brier", over_cases="set")


OF_SCORES = [
    _metric("auc", "AUC"),
    _metric("partial_auc", "Partial AUC"),
    _metric("sensitivity_at_specificity", "Sensitivity at a specificity", "%"),
    _metric("ap", "Average precision"),
    _metric("brier", "Brier score"),
]
OF_CALLS = [
    _metric("quadratic_kappa", "Quadratic kappa"),
    _metric("balanced_accuracy", "Balanced accuracy", "%"),
    _metric("accuracy", "Accuracy", "%"),
    _metric("sensitivity", "Sensitivity", "%"),
    _metric("specificity", "Specificity", "%"),
    _metric("macro_f1", "Macro F1", "%"),
    _metric("mcc", "MCC"),
    _metric("kappa", "Kappa"),
]
METRICS = {metric.key: metric for metric in OF_SCORES + OF_CALLS}

ONE_SIDED = ("sensitivity", "specificity")  # an entry that calls every case alike is perfect by one of them
# With several classes, these are means over each class against the rest.
AGAINST_THE_REST = (*ONE_SIDED, "macro_f1", "auc", "partial_auc", "sensitivity_at_specificity", "ap")

Share = Annotated[float, Field(gt=0, lt=1)]


class ClassificationOptions(Options):
    """What is unset here is worked out from the truth. The format's options have it all filled in."""

    classes: Annotated[list[Name], Field(max_length=MOST_CLASSES)] = []  # of two, the last is positive
    multilabel: bool | None = None  # whether a case can have any number of the classes
    graded: bool | None = None  # whether the classes are steps of one scale
    ignored: list[Name] = []  # true labels that no metric counts, such as "ungradable"
    metrics: list[str] | None = None
    equal_scores: Literal["first", "wrong"] = "first"  # the call where classes share the largest score
    min_specificity: Share = 0.9  # for partial_auc
    at_specificity: Share = 0.95  # for sensitivity_at_specificity

    @field_validator("classes", "ignored", mode="before")
    @classmethod
    def _name_numbers(cls, names: Any) -> Any:
        if not isinstance(names, list):
            return names
        return [str(name) if isinstance(name, int) else name for name in names]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_metrics(self.keys, self.metric_names, METRICS)
        if len(self.classes) == 1:
            raise ValueError("classes must list at least two classes.")
        names = [plain(name) for name in self.classes + self.ignored]
        if len(set(names)) < len(names):
            raise ValueError("A class is listed twice, in classes or in ignored.")
        if self.multilabel and self.has_order:
            raise ValueError("Grades and quadratic_kappa need one class for each case, not multilabel.")
        if self.equal_scores == "wrong" and "quadratic_kappa" in self.keys:
            raise ValueError('quadratic_kappa needs a grade for each case. Remove equal_scores = "wrong".')
        return self

    @property
    def keys(self) -> list[str]:
        """Of the metrics. Where a case has one class, the defaults need no scores, so any entry fits them."""
        if self.metrics is not None:
            return self.metrics
        if self.multilabel:
            return ["auc", "ap", "macro_f1"]
        if self.graded:
            return ["quadratic_kappa", "balanced_accuracy", "accuracy", "macro_f1"]
        if self.is_binary:
            return ["balanced_accuracy", "accuracy", "sensitivity", "specificity", "macro_f1", "mcc"]
        return ["balanced_accuracy", "accuracy", "macro_f1", "mcc", "kappa"]

    @property
    def ranking_keys(self) -> list[str]:
        """By default the first ranks, and the second breaks ties."""
        return sorted(self.keys, key=lambda key: key in ONE_SIDED)[:2]

    @property
    def score_keys(self) -> list[str]:
        """The metrics that a list of calls is not enough for."""
        return [key for key in self.keys if METRICS[key] in OF_SCORES]

    @property
    def counts_calls(self) -> bool:
        return len(self.score_keys) < len(self.keys)

    @property
    def keeps_scores(self) -> bool:
        """Whether every entry has to send scores, which are then among its observations."""
        return bool(self.score_keys or self.multilabel)

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2 and not self.multilabel

    @property
    def has_order(self) -> bool:
        return bool(self.graded) or "quadratic_kappa" in self.keys

    @property
    def scored_classes(self) -> list[str]:
        """Those that are set against the rest. Of two, only the positive one is."""
        return self.classes[1:] if self.is_binary else self.classes

    def parts(self, key: str) -> list[str]:
        """The classes that have a metric `key:class`. The plain key is the mean over them."""
        if self.multilabel:
            return [] if key == "accuracy" else self.classes
        if self.is_binary:
            return self.classes if key == "macro_f1" else []
        return self.classes if key in AGAINST_THE_REST else []

    def all_metrics(self) -> list[Metric]:
        """Those of all classes, and then those of single ones."""
        whole = [METRICS[key].model_copy(update={"label": self._label(key)}) for key in self.keys]
        parts = []
        for metric in whole:
            single = metric.model_copy(update={"label": metric.label.replace("Macro F1", "F1")})
            parts += [single.of_part(name) for name in self.parts(metric.key)]
        return whole + parts

    def _label(self, key: str) -> str:
        if key in self.metric_names:
            return self.metric_names[key]
        if key == "sensitivity_at_specificity":
            return f"Sensitivity at {percent(self.at_specificity)} specificity"
        return METRICS[key].label


def percent(share: float) -> str:
    return f"{100 * share:g}%"
