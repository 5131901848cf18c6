"""These forms only collect values. What is allowed is for `editing.validation` and the services to say."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from django import forms
from django.db import models
from django.http import HttpRequest
from django.utils.text import capfirst

from ...challenges.models import Challenge, Phase
from ...editing.bundles.services import BLANK, PRESETS
from ...editing.changes import is_under_way
from ...editing.validation import LABELS, MAX_NUMBER, MAX_TERMS_LENGTH, InvalidFields, time_zones
from ...plumbing.core.views import errors_on
from ...uploads.forms import UploadField
from .times import ZonedTimeField

SLUG_HELP = "Part of the address. Left empty, it follows from the title."


def lines(rows: int, **attrs: str) -> forms.Textarea:
    return forms.Textarea({"rows": rows, **attrs})


def zone_field() -> forms.CharField:
    """With a datalist, which can be searched by typing."""
    widget = forms.TextInput({"list": "time-zones", "autocomplete": "off"})
    help_text = "You enter all times in this zone. Each visitor sees them in their own."
    return forms.CharField(widget=widget, label="Time zone", help_text=help_text, initial="UTC")


class ServiceForm(forms.Form):
    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Show a service's refusal beside the field that it is about."""
        with errors_on(self):
            try:
                yield
            except InvalidFields as invalid:
                for name, fault in invalid.faults.items():
                    self.add_error(name if name in self.fields else None, fault)


class ChangeForm(ServiceForm):
    """Asks for a reason when the change may need one, and never overwrites a colleague's work unseen."""

    changes_rules = True

    def __init__(self, request: HttpRequest, challenge: Challenge, saved: dict[str, Any]) -> None:
        is_sent = request.method == "POST" and request.POST.get("form", "") == (self.prefix or "")
        super().__init__(request.POST.copy() if is_sent else None)
        self.challenge = challenge
        self.version = hashlib.sha256(repr((saved, challenge.time_zone)).encode()).hexdigest()
        self.fields["version"] = forms.CharField(
            widget=forms.HiddenInput, initial=self.version, required=False
        )
        if self.changes_rules and is_under_way(challenge):
            help_text = (
                "Teams have submitted. A change of the rules needs one, and is listed with the results."
            )
            self.fields["reason"] = forms.CharField(required=False, max_length=1000, help_text=help_text)

    def clean(self) -> None:
        if self.cleaned_data.get("version") not in (self.version, ""):
            self.data[self.add_prefix("version")] = self.version  # type: ignore[index]
            raise forms.ValidationError(
                "Someone changed this after you opened the page. Look at it in another tab; "
                "if you save again, your version replaces theirs."
            )

    @property
    def reason(self) -> str:
        return self.cleaned_data.get("reason", "")


class ItemForm(ChangeForm):
    """Some of the fields of a challenge or of one of its parts, saved or new."""

    helps: ClassVar[dict[str, str]]  # the fields, in order

    def __init__(self, request: HttpRequest, challenge: Challenge, item: models.Model) -> None:
        self.item = item
        super().__init__(request, challenge, {name: getattr(item, name) for name in self.helps if item.pk})
        for name, help_text in self.helps.items():
            field = self.fields[name] = self.make_field(name)
            field.label, field.help_text = capfirst(LABELS[type(item)][name]), help_text or field.help_text
        self.order_fields([*self.declared_fields, *self.helps])

    def make_field(self, name: str) -> forms.Field:
        source: Any = self.item._meta.get_field(name)
        initial = getattr(self.item, name)
        if isinstance(source, models.DateTimeField):
            return ZonedTimeField(self.challenge.time_zone, initial)
        options: dict[str, Any] = {"initial": initial, "help_text": ""}
        if isinstance(source, models.TextField):
            options["widget"] = lines(3)
        elif name == "slug" and self.item.pk is None:
            options |= {"required": False, "help_text": SLUG_HELP}
        return source.formfield(**options)

    @property
    def values(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.helps}


class SettingsForm(ItemForm):
    helps = {
        "title": "",
        "summary": "One or two sentences, for the list of challenges.",
        "slug": "Part of the address. It is fixed while the challenge is public.",
        "time_zone": "You enter times in this zone, and daily limits follow it. A change moves no deadline.",
    }

    def make_field(self, name: str) -> forms.Field:
        field = zone_field() if name == "time_zone" else super().make_field(name)
        field.initial = getattr(self.item, name)
        return field


class QuestionsForm(ItemForm):
    prefix = "application"
    changes_rules = False
    helps = {
        "questions": "One on each line. Every application also asks about commercial interests.",
        "auto_approve": "Anyone with a verified address gets the data on applying, without your review.",
    }

    def make_field(self, name: str) -> forms.Field:
        if name != "questions":
            return super().make_field(name)
        return forms.CharField(widget=lines(4), required=False, initial="\n".join(self.challenge.questions))

    def clean_questions(self) -> list[str]:
        return [line for line in self.cleaned_data["questions"].splitlines() if line.strip()]


class ReleaseForm(ItemForm):
    prefix = "release"
    helps = {"public_data_at": "From then on anyone can download the released datasets and every reference."}


class PageForm(ItemForm):
    changes_rules = False
    helps = {"title": "", "slug": "", "text": "Markdown, with tables and formulas such as $\\sqrt{x}$."}


class AwardForm(ItemForm):
    helps = {
        "title": "",
        "places": "It goes to every team with this rank or better.",
        "certificate": "Its winners can print a certificate.",
    }


class TaskForm(ItemForm):
    helps = {"title": "", "slug": "", "description": "What teams are asked to do."}


class PhaseForm(ItemForm):
    helps = {
        "title": "",
        "slug": "",
        "opens_at": "Empty: from the start.",
        "closes_at": "An entry at this very instant is late.",
        "max_submissions": "0 for no limit.",
        "max_per_day": "0 for no limit.",
        "counts": "",
        "note_required": "Each entry comes with a PDF that describes the method.",
        "board_audience": "",
        "own_scores": "",
        "per_case_values": "Without it, they get only rounded scores until the reference is public. "
        "Values that would tell the truth, as of a classification, are kept back either way.",
        "board_opens_at": "Empty: from the start.",
        "board_closes_at": "Empty: never.",
    }

    def __init__(self, request: HttpRequest, challenge: Challenge, item: Phase) -> None:
        super().__init__(request, challenge, item)
        self.namesakes = list(
            challenge.phases().filter(slug=item.slug).exclude(pk=item.pk) if item.pk else []
        )
        if self.namesakes:
            tasks = ", ".join(phase.task.title for phase in self.namesakes)
            label = f"Give “{item.title}” the same dates and rules in the other tasks: {tasks}"
            self.fields["everywhere"] = forms.BooleanField(required=False, label=label)


class DatasetForm(ItemForm):
    changes_rules = False
    helps = {
        "group": "The heading that it is listed under, such as Training.",
        "description": "",
        "release_at": "Approved teams can download it from then on. Without a time they never can.",
    }


class NewDatasetForm(DatasetForm):
    upload = UploadField(label="File")


class TermsForm(ChangeForm):
    text = forms.CharField(
        widget=lines(12), max_length=MAX_TERMS_LENGTH, label="Terms", help_text="Markdown."
    )

    def __init__(self, request: HttpRequest, challenge: Challenge) -> None:
        self.terms = challenge.current_terms()
        saved = {"text": self.terms.text if self.terms else ""}
        super().__init__(request, challenge, saved)
        self.initial = saved


class PresetForm(ServiceForm):
    preset = forms.ChoiceField(choices=PRESETS, initial=BLANK, widget=forms.RadioSelect)
    title = forms.CharField(max_length=200)
    slug = forms.CharField(max_length=50, required=False, label="Short name", help_text=SLUG_HELP)
    time_zone = zone_field()

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        zone = self.data.get("time_zone", "").strip()
        self.fields["start"] = ZonedTimeField(
            zone if zone in time_zones() else "UTC",
            label="Start of the calendar",
            help_text="Two weeks of training, seven of validation, two of test. Empty: everything opens now.",
        )
        self.fields["start"].widget.attrs.pop("zone")  # it is chosen on this same form


class ImportForm(ServiceForm):
    prefix = "bundle"
    slug = forms.CharField(
        max_length=50, required=False, label="Another short name", help_text="If the bundle's own is taken."
    )


class BundleForm(ImportForm):
    upload = UploadField(label="Bundle, as a zip")
    field_order = ["upload"]


class OrganizerForm(ServiceForm):
    email = forms.EmailField(
        label="Their email address", help_text="They need an account on this site first."
    )


class AllowanceForm(ServiceForm):
    phase = forms.ModelChoiceField(Phase.objects.none(), empty_label=None)
    extra_attempts = forms.IntegerField(min_value=0, max_value=MAX_NUMBER, required=False)
    reason = forms.CharField(max_length=1000, label="Reason for the exception")

    def __init__(self, data: Any, challenge: Challenge) -> None:
        super().__init__(data)
        self.fields["phase"].queryset = challenge.phases().filter(published_at=None)  # type: ignore[attr-defined]
        self.fields["closes_at"] = ZonedTimeField(challenge.time_zone, label="Later deadline")
        self.order_fields(["phase", "closes_at"])

    def clean_extra_attempts(self) -> int:
        return self.cleaned_data["extra_attempts"] or 0


class DecisionForm(forms.Form):
    as_seen_at = forms.DateTimeField()
    reason = forms.CharField(required=False, max_length=2000)
