"""Sending a reference, and saying what is in one that has no task.toml."""

import json
import re
from pathlib import PurePosixPath
from typing import Any

from django import forms

from ...challenges.models import Phase
from ...plumbing.uploads.forms import UploadField
from ...references.arranging import IMAGES, MASKS, TRUTH
from ...references.models import Arrangement
from .forms import ServiceForm

ROLES = {
    "": "Leave out",
    MASKS: "True masks, by the rater",
    IMAGES: "Images, shown behind the masks",
    TRUTH: "True images, to score reconstructions",
}


class CorrectionForm(ServiceForm):
    def __init__(self, data: Any, phase: Phase) -> None:
        super().__init__(data)
        if phase.first_submitted_at:
            help_text = "Teams have submitted: their entries are scored again, and this is published."
            self.fields["reason"] = forms.CharField(max_length=1000, help_text=help_text)


class ReferenceForm(CorrectionForm):
    upload = UploadField(label="Reference, as a zip")

    def __init__(self, data: Any, phase: Phase) -> None:
        super().__init__(data, phase)
        if "reason" not in self.fields:
            self.fields["upload"].widget.attrs["data-send-when-done"] = True


def _options_in_force(phase: Phase) -> dict[str, Any]:
    """As a task.toml would give them; none before the first reference."""
    if phase.reference is None:
        return {}
    format = phase.reference.format
    given = {name: value for name, value in format.options.items() if value is not None}
    return {"kind": format.kind, **given}


def _earlier_answer(answers: dict[str, str], group: str, guess: str) -> str:
    """What was said of this group, or of its one namesake: a correction often comes in another folder."""
    if group in answers:
        return answers[group]
    name = PurePosixPath(group).name
    namesakes = [answer for other, answer in answers.items() if PurePosixPath(other).name == name]
    return namesakes[0] if len(namesakes) == 1 else guess


class ArrangeForm(CorrectionForm):
    """It starts from the options in force, and keeps those that it does not ask about.

    Each declared field is the segmentation option of the same name. The reference's check, not this form,
    says whether the answers fit the files.
    """

    prefix = "arrange"
    labels = forms.CharField(
        label="Structures",
        required=False,
        max_length=10_000,
        help_text="If a mask holds several, their names and values, as in: liver = 1, tumor = 2",
    )
    metrics = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)
    empty = forms.TypedChoiceField(
        label="Where no rater drew a structure",
        required=False,
        empty_value=None,
        choices={
            "": "Not chosen: fine unless a case is wholly empty",
            "perfect": "A blank result gets the best value, and any other the worst",
            "skip": "Leave it out of the means, and count false alarms apart",
        },
    )
    nsd_tolerance_mm = forms.FloatField(label="Tolerance of Surface Dice, in mm", required=False, min_value=0)
    measurements = forms.CharField(
        required=False,
        max_length=5000,
        help_text="The columns of your table of measurements that teams report too, as in: BPD, HC",
    )

    def __init__(self, data: Any, arrangement: Arrangement, phase: Phase) -> None:
        super().__init__(data, phase)
        survey: Any = arrangement.survey
        earlier = arrangement.answers
        self.in_force = _options_in_force(phase)
        self.options = {"metrics": survey["default_metrics"], "labels": survey["labels"]}
        if self.in_force.get("kind") == "segmentation":
            self.options |= self.in_force
        if earlier.get("options", {}).get("kind") == "segmentation":
            self.options = earlier["options"]
        self.fields["metrics"].choices = survey["metrics"]  # type: ignore[attr-defined]
        labels = ", ".join(f"{name} = {value}" for name, value in self.options.get("labels", {}).items())
        measurements = ", ".join(self.options.get("measurements", []))
        self.initial = self.options | {"labels": labels, "measurements": measurements}
        if not measurements and "measurements" not in survey.get("tables", []):
            del self.fields["measurements"]
        self.option_names = [name for name in self.declared_fields if name in self.fields]
        is_lone_truth = self.in_force.get("kind") == "reconstruction" and len(survey["groups"]) == 1
        self.groups = []
        for number, group in enumerate(survey["groups"]):
            name, role, rater = group["name"], f"role{number}", f"rater{number}"
            guess = group["role"] or (TRUTH if is_lone_truth else "")
            self.fields[role] = forms.ChoiceField(
                choices=ROLES,
                required=False,
                initial=_earlier_answer(earlier.get("roles", {}), name, guess),
                widget=forms.Select({"aria-label": f"What {name} holds"}),
            )
            self.fields[rater] = forms.RegexField(
                r"^\w[^/\\]*$",
                max_length=50,
                required=False,
                initial=_earlier_answer(earlier.get("raters", {}), name, group["rater"]),
                widget=forms.TextInput({"aria-label": f"Rater of {name}"}),
                error_messages={"invalid": "Start with a letter or a digit, and use no slash."},
            )
            self.groups.append((group, self[role], self[rater]))

    def of_masks(self) -> list[forms.BoundField]:
        return [self[name] for name in self.option_names]

    def _unasked(self, kind: str | None) -> dict[str, Any]:
        """The options in force that a reference of this kind keeps."""
        if kind != self.in_force.get("kind"):
            return {}
        asked = self.option_names if kind == "segmentation" else []
        return {name: value for name, value in self.in_force.items() if name not in ("kind", *asked)}

    def kept_options(self) -> str:
        lines = []
        for name, value in self._unasked(self.in_force.get("kind")).items():
            if value not in ("", [], {}):
                lines.append(f"{name} = {json.dumps(value, ensure_ascii=False)}")
        return "; ".join(lines)

    def clean_measurements(self) -> list[str]:
        if "measurements" not in self.changed_data:  # a name from a task.toml may hold a comma
            return self.options.get("measurements", [])
        names = self.cleaned_data["measurements"].split(",")
        return [name.strip() for name in names if name.strip()]

    def clean_labels(self) -> dict[str, int]:
        if "labels" not in self.changed_data:  # a name from a file may hold a comma
            return self.options.get("labels", {})
        labels: dict[str, int] = {}
        for part in filter(str.strip, self.cleaned_data["labels"].split(",")):
            match = re.fullmatch(r"([^=]+)=\s*([0-9]{1,5})", part.strip())
            if not match or match[1].strip() in labels:
                raise forms.ValidationError("Name each structure once, as in: liver = 1, tumor = 2")
            labels[match[1].strip()] = int(match[2])
        return {name: value for name, value in labels.items() if value}  # 0 is the background

    def clean(self) -> None:
        if self.errors:
            return
        values = self.cleaned_data
        roles = {group["name"]: values[role.name] for group, role, _ in self.groups}
        raters = {group["name"]: values[rater.name] or "reference" for group, _, rater in self.groups}
        chosen = [role for role in roles.values() if role]
        if chosen == [TRUTH]:
            options = {"kind": "reconstruction", **self._unasked("reconstruction")}
        elif MASKS in chosen and TRUTH not in chosen and chosen.count(IMAGES) <= 1:
            given = {name: values[name] for name in self.option_names if values[name] not in (None, "", {})}
            options = {"kind": "segmentation", **self._unasked("segmentation"), **given}
        else:
            raise forms.ValidationError(
                "Choose either true masks, with at most one set of images, or one set of true images."
            )
        self.answers = {
            "options": options,
            "roles": roles,
            "raters": raters,
            "reason": values.get("reason", ""),
        }
