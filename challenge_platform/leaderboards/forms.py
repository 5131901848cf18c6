from typing import Any

from django import forms
from pydantic import ValidationError

from evaluation.ranking.rule import Rule

from .publishing import LONGEST_CORRECTION

BOX = forms.Textarea({"rows": 2})


class UnfreezeForm(forms.Form):
    reason = forms.CharField(max_length=1000, widget=BOX, help_text="It goes into the audit log.")


class AwardsForm(forms.Form):
    reason = forms.CharField(max_length=1000, widget=BOX, help_text="It is listed with the results.")


class RuleForm(forms.Form):
    """The page draws the choices for `rule`: each value is a rule as JSON."""

    rule = forms.CharField(max_length=2000, error_messages={"required": "Choose a rule."})
    reason = forms.CharField(
        max_length=1000,
        widget=BOX,
        help_text="Teams have submitted, so the change and your reason are listed with the results.",
    )

    def __init__(self, *args: Any, needs_reason: bool) -> None:
        super().__init__(*args)
        if not needs_reason:
            del self.fields["reason"]

    def clean_rule(self) -> Rule:
        try:
            return Rule.model_validate_json(self.cleaned_data["rule"])
        except ValidationError:
            raise forms.ValidationError("Choose one of the rules.") from None


class PublishForm(forms.Form):
    previewed = forms.CharField(max_length=64)  # the page draws it, from the snapshot that it shows
    correction = forms.CharField(
        label="What this version corrects",
        max_length=LONGEST_CORRECTION,
        widget=BOX,
        help_text="It is published with the ranking, and mailed to the teams.",
    )
    reason = forms.CharField(
        label="Why it is published before the deadline",
        max_length=LONGEST_CORRECTION,
        widget=BOX,
        help_text="It is listed with the results.",
    )

    def __init__(self, *args: Any, is_correction: bool, is_early: bool) -> None:
        super().__init__(*args)
        if not is_early:
            del self.fields["reason"]
        if not is_correction:
            del self.fields["correction"]
