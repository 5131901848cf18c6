"""Sending a reference, and saying what is in one that has no task.toml."""

import re
from typing import Any

from django import forms

from ..challenges.models import Phase
from ..uploads.forms import UploadField
from .arranging import IMAGES, MASKS, TRUTH
from .forms import ServiceForm
from .models import Arrangement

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


class ArrangeForm(CorrectionForm):
    """The reference's check, not this form, says whether the answers fit the files."""

    prefix = "arrange"
    labels = forms.CharField(
        label="Structures",
        required=False,
        max_length=10_000,
        help_text="If a mask holds several, their names and values, as in: liver = 1, tumor = 2",
    )
    metrics = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)
    nsd_tolerance_mm = forms.FloatField(label="Tolerance of Surface Dice, in mm", required=False, min_value=0)

    def __init__(self, data: Any, arrangement: Arrangement, phase: Phase) -> None:
        super().__init__(data, phase)
        survey: Any = arrangement.survey
        earlier = arrangement.answers
        options = earlier.get("options", {"labels": survey["labels"]})
        self.fields["metrics"].choices = survey["metrics"]  # type: ignore[attr-defined]
        labels = ", ".join(f"{name} = {value}" for name, value in options.get("labels", {}).items())
        self.initial = {"metrics": survey["default_metrics"]} | options | {"labels": labels}
        self.groups = []
        for number, group in enumerate(survey["groups"]):
            name, role, rater = group["name"], f"role{number}", f"rater{number}"
            self.fields[role] = forms.ChoiceField(
                choices=ROLES,
                required=False,
                initial=earlier["roles"][name] if earlier else group["role"],
                widget=forms.Select({"aria-label": f"What {name} holds"}),
            )
            self.fields[rater] = forms.RegexField(
                r"^\w[^/\\]*$",
                max_length=50,
                required=False,
                initial=earlier["raters"][name] if earlier else group["rater"],
                widget=forms.TextInput({"aria-label": f"Rater of {name}"}),
                error_messages={"invalid": "Start with a letter or a digit, and use no slash."},
            )
            self.groups.append((group, self[role], self[rater]))

    def of_masks(self) -> list[forms.BoundField]:
        return [self[name] for name in self.declared_fields]

    def clean_labels(self) -> dict[str, int]:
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
            options = {"kind": "reconstruction"}
        elif MASKS in chosen and TRUTH not in chosen and chosen.count(IMAGES) <= 1:
            given = {name: values[name] for name in self.declared_fields if values[name] not in (None, {})}
            options = {"kind": "segmentation", **given}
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
