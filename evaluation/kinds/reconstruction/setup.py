"""What an organizer is asked about a stack or a folder of true images."""

import re
from collections.abc import Iterable
from functools import cached_property

from ...formats.files import File
from ...formats.names import base_name, stem
from ...metrics.images import DEFAULT_METRICS
from ...problems import refusal
from ...setup.base import Draft, Setup
from ...setup.folders import Group, files_of, image_groups
from ...setup.questions import Answers, Fit, Question
from .options import METRICS

TRUTH = "truth"


class ReconstructionSetup(Setup):
    title = "Reconstruction"
    summary = "Teams send an image for each case."

    @cached_property
    def groups(self) -> list[Group]:
        return image_groups(self.files)

    @cached_property
    def tables(self) -> list[File]:
        return list(filter(None, [self.files.table("cases")]))

    @cached_property
    def likely_truth(self) -> Group | None:
        named = [group for group in self.groups if re.search("truth|phantom", group.name, re.IGNORECASE)]
        candidates = named or self.groups
        return candidates[0] if len(candidates) == 1 else None

    def fit(self) -> Fit:
        group = self.likely_truth
        if group is None or re.search("mask|label|seg", group.name, re.IGNORECASE):
            return Fit.POSSIBLE
        return Fit.LIKELY if len(group.files) == 1 else Fit.PLAUSIBLE

    def usable_files(self) -> Iterable[File]:
        return self.tables + files_of(self.groups)

    def questions(self) -> list[Question]:
        if not self.groups:
            return []
        roles = {TRUTH: "The true images"}
        folders = [
            group.question(roles, TRUTH if group is self.likely_truth else "") for group in self.groups
        ]
        metrics = Question(
            key="metrics",
            label="Metrics",
            type="choices",
            choices=[(key, metric.label) for key, metric in METRICS.items()],
            default=list(DEFAULT_METRICS),
            required=True,
            is_option=True,
        )
        data_range = Question(
            key="data_range",
            label="Range of the values, for PSNR and SSIM",
            type="number",
            help="Left empty, it is each true image's highest value minus its lowest.",
            is_option=True,
        )
        return [*folders, metrics, data_range]

    def draft(self, answers: Answers) -> Draft:
        chosen = [group for group in self.groups if answers.get(group.key) == TRUTH]
        if len(chosen) != 1:
            raise refusal("Choose one folder as the true images.")
        draft = Draft([(base_name(table.name), table) for table in self.tables])
        if len(chosen[0].files) > 1:
            draft.files += chosen[0].under(TRUTH)
        else:
            name, stack = chosen[0].files[0]
            placed = TRUTH + name.removeprefix(stem(name))
            draft.files.append((placed, stack))
            draft.sources[placed] = stack.name
        return draft
