"""A sound kind, and copies of it with one fault each."""

from pathlib import Path

import numpy as np

from evaluation.formats.archives import warn_of_unused
from evaluation.presentation import Pictures, Plot, Presentation
from evaluation.problems import Findings, Problem, Refused, refusal
from evaluation.reducers import of_sums
from evaluation.results import Metric
from evaluation.setup.base import Setup
from tests.evaluation.suite.plug_in_of_0_1_0 import Classification, read_submission


class Old(Classification):
    """The example of 0.1.0. The built-in kind has its name."""

    kind = "labels"


class Sound(Old):
    def prepare(self):
        description = super().prepare()
        description.metrics[1] = Metric(key="recall", label="Recall", higher_is_better=True, over_cases="set")
        description.rank_by = "recall"
        description.is_secret = True
        findings = Findings()
        warn_of_unused(self.files, [self.files.table("cases"), self.files.table("truth")], findings)
        description.warnings = findings.warnings
        self.spoil(description)
        return description

    def spoil(self, description):
        pass

    @classmethod
    def reducers(cls, options):
        return {"recall": of_sums(lambda own: [own["sick"] * own["accuracy"], own["sick"]], np.divide)}

    def evaluate(self, submission):
        cases = self.prepared.format.cases
        labels, warnings = read_submission(self.prepared.format, submission)
        observations = {
            "accuracy": [100 * (labels[case] == self.truth[case]) for case in cases],
            "sick": [self.truth[case] == "sick" for case in cases],
        }
        return self.result(observations=observations, warnings=warnings)


class EmptyExample(Sound):
    @classmethod
    def write_example(cls, format, folder):
        path = super().write_example(format, folder)
        path.write_text("case,label\n")
        return path


class LaxCheck(Sound):
    @classmethod
    def check(cls, format, submission):
        return []


class CrashingCheck(Sound):
    @classmethod
    def check(cls, format, submission):
        submission[0].read(1000).decode()
        return super().check(format, submission)


class CrashingOnItsReference(Sound):
    def prepare(self):
        self.files.table("truth").read(1000)
        return super().prepare()


class SilentOnUnusedFiles(Sound):
    def spoil(self, description):
        description.warnings = []


class UnknownTieBreaker(Sound):
    def spoil(self, description):
        description.tie_breakers = ["acuracy"]


class TupleInItsFormat(Sound):
    def spoil(self, description):
        description.format.details["shape"] = (1, 2)


class Forgetful(Sound):
    scored = 0

    def evaluate(self, submission):
        result = super().evaluate(submission)
        self.scored += 1
        result.observations["serial"] = [float(self.scored)] * len(self.truth)
        return result


class DividingByAllCases(Sound):
    """Right on all cases, and in no subgroup."""

    @classmethod
    def reducers(cls, options):
        def recall(own):
            return lambda weights: weights @ (own["sick"] * own["accuracy"]) / own["sick"].sum()

        return {"recall": recall}


class UpsideDown(Sound):
    def spoil(self, description):
        description.metrics[0].higher_is_better = False


class CountingEachCaseOnce(Sound):
    @classmethod
    def reducers(cls, options):
        def recall(own):
            statistic = Sound.reducers(options)["recall"](own)
            return lambda weights: statistic(np.minimum(weights, 1))

        return {"recall": recall}


class ScoringApart(Sound):
    def evaluate(self, submission):
        result = super().evaluate(submission)
        result.scores["accuracy"] = round(result.scores["accuracy"])
        return result


class CountsInItsFormat(Sound):
    def spoil(self, description):
        description.format.details["sick"] = list(self.truth.values()).count("sick")


class TellingWarning(Sound):
    def evaluate(self, submission):
        result = super().evaluate(submission)
        if result.scores["accuracy"] < 50:
            result.warnings.append(Problem(message="Are the classes swapped?"))
        return result


class TellingRefusal(Sound):
    def evaluate(self, submission):
        try:
            return super().evaluate(submission)
        except Refused:
            raise refusal(f"Case 1 should be {self.truth['1']}.") from None


class NotSecret(Sound):
    def spoil(self, description):
        description.is_secret = False


class NotSecretWithMasks(NotSecret):
    def iter_truth_arrays(self):
        yield "1", np.ones((3, 3))


class NoTruthFiles(Sound):
    def find_truth_files(self):
        return self.files.under("masks")


class NoTruthValues(Sound):
    def iter_truth_values(self):
        return iter([])


class TellingInstructions(Sound):
    def spoil(self, description):
        description.classes = [int(label == "sick") for label in self.truth.values()]

    @classmethod
    def present(cls, description):
        return Presentation(instructions=f"Find the {sum(description.classes)} sick.")


class UndrawnPlot(Sound):
    @classmethod
    def present(cls, description):
        return Presentation(plots=[Plot(name="roc", title="ROC", caption="")])


class PromisingPictures(Sound):
    @classmethod
    def present(cls, description):
        return Presentation(pictures=Pictures())


class MisspeltProtocol(Sound):
    protocols = Path(__file__).parent / "protocols"


class AskingNothing(Sound):
    class Setup(Setup):
        def questions(self):
            return []

        def draft(self, answers):
            raise NotImplementedError
