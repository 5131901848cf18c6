from typing import Any

from django import forms

from ..plumbing.core.refusals import LONGEST_REASON
from .publishing import LONGEST_CORRECTION

BOX = forms.Textarea({"rows": 2})


class UnfreezeForm(forms.Form):
    reason = forms.CharField(max_length=LONGEST_REASON, widget=BOX, help_text="It goes into the audit log.")


class AwardsForm(forms.Form):
    reason = forms.CharField(
        max_length=LONGEST_REASON, widget=BOX, help_text="It is listed with the results."
    )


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
