"""Which values a challenge and its parts accept, wherever they come from."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from difflib import get_close_matches
from functools import cache
from typing import Any
from zoneinfo import available_timezones

import pydantic
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.text import slugify

from evaluation.ranking.rule import Rule

from ..challenges.models import Award, Challenge, Page, Phase, Task
from ..datasets.models import Dataset
from ..plumbing.core.refusals import Invalid
from ..plumbing.core.windows import in_utc

Values = Mapping[str, Any]
Faults = dict[str, str]  # field -> what is wrong with it

# What can be set, and its name in forms and in the audit log.
LABELS: dict[type[models.Model], dict[str, str]] = {
    Challenge: {
        "slug": "short name",
        "title": "title",
        "summary": "summary",
        "time_zone": "time zone",
        "questions": "application questions",
        "auto_approve": "automatic approval",
        "public_data_at": "public release of all data",
    },
    Page: {"slug": "short name", "title": "title", "text": "text"},
    Award: {"title": "title", "places": "places", "certificate": "certificate"},
    Task: {"slug": "short name", "title": "title", "description": "description"},
    Phase: {
        "slug": "short name",
        "title": "title",
        "opens_at": "submissions open",
        "closes_at": "submissions close",
        "max_submissions": "submissions per team",
        "max_per_day": "submissions per day",
        "note_required": "technical note required",
        "counts": "entry that counts",
        "board_audience": "who sees the leaderboard",
        "board_opens_at": "leaderboard shown from",
        "board_closes_at": "leaderboard hidden from",
        "own_scores": "teams see their own scores",
        "per_case_values": "teams and the public see per-case values",
        "rule": "ranking rule",
    },
    Dataset: {"group": "group", "description": "description", "release_at": "release"},
}
MOST = {Page: 50, Award: 20, Task: 50, Phase: 20}  # in a challenge; phases in a task
MAX_QUESTIONS, MAX_QUESTION_LENGTH = 20, 500
MAX_TERMS_LENGTH = 200_000
MAX_NUMBER = 30_000
YEARS = range(1990, 2200)


class InvalidFields(Invalid):
    """Says what is wrong with each field, so that a form can show it there."""

    def __init__(self, faults: Faults) -> None:
        super().__init__(" ".join(f"{field}: {fault}" for field, fault in faults.items()))
        self.faults = faults


@cache
def time_zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def unknown_key(key: str, known: list[str]) -> str:
    close = get_close_matches(key, known, n=1)
    return "Unknown key. " + (f"Did you mean “{close[0]}”?" if close else f"Known: {', '.join(known)}.")


def clean_text(value: object, max_length: int | None = None) -> str:
    """Browsers and Windows end lines with CR LF; the same words must compare equal from anywhere."""
    if not isinstance(value, str):
        raise ValidationError("Give text, in quotes.")
    if "\0" in value:
        raise ValidationError("Text cannot hold a null character.")
    text = value.replace("\r\n", "\n").strip()
    if max_length and len(text) > max_length:
        raise ValidationError(f"It has {len(text):,} characters; the limit is {max_length:,}.")
    return text


def clean_terms(value: object) -> str:
    if text := clean_text(value, MAX_TERMS_LENGTH):
        return text
    raise ValidationError("The terms cannot be empty.")


def _instant(value: object) -> datetime | None:
    example = "as in 2030-05-31T23:59:00-05:00, without quotes"
    if value is None:
        return None
    if not isinstance(value, datetime):
        what = "This date has no time of day. Give one, and a zone" if isinstance(value, date) else None
        raise ValidationError(f"{what or 'Give a date with a time and a zone'}, {example}.")
    if value.utcoffset() is None:
        raise ValidationError(f"This time has no zone. Add Z for UTC, or an offset {example}.")
    if value.year not in YEARS:
        raise ValidationError(f"Give a year from {YEARS[0]} to {YEARS[-1]}, not {value.year}.")
    return value.astimezone(UTC)


def _questions(value: object) -> list[str]:
    if not isinstance(value, list) or len(value) > MAX_QUESTIONS:
        raise ValidationError(f"Give a list of up to {MAX_QUESTIONS} questions.")
    questions = [" ".join(clean_text(question, MAX_QUESTION_LENGTH).split()) for question in value]
    if not all(questions):
        raise ValidationError("A question cannot be empty.")
    return questions


def _rule(value: object) -> dict[str, Any]:
    try:
        return Rule.model_validate(value, strict=True).model_dump(exclude_none=True)
    except pydantic.ValidationError as error:
        faults = [": ".join([*map(str, fault["loc"]), fault["msg"]]) + "." for fault in error.errors()]
        raise ValidationError(faults) from None


def _time_zone(value: object) -> str:
    if (name := clean_text(value)) not in time_zones():
        raise ValidationError(f"“{name}” is not a time zone. Name one as in America/Chicago, or UTC.")
    return name


SPECIAL = {"questions": _questions, "rule": _rule, "time_zone": _time_zone}


def _clean(field: "models.Field[Any, Any]", value: object) -> object:
    """Types are never converted: `"false"` would be true, and `1.5` would be 1."""
    if field.name in SPECIAL:
        return SPECIAL[field.name](value)
    if isinstance(field, models.DateTimeField):
        return _instant(value)
    if isinstance(field, models.BooleanField):
        if not isinstance(value, bool):
            raise ValidationError("Give true or false.")
        return value
    if isinstance(field, models.IntegerField):
        least = 1 if field.name == "places" else 0
        if type(value) is not int or not least <= value <= MAX_NUMBER:
            raise ValidationError(f"Give a whole number from {least} to {MAX_NUMBER:,}.")
        return value
    text = clean_text(value, field.max_length)
    if field.choices and text not in (choices := dict(field.flatchoices)):
        raise ValidationError(f"“{text}” is not one of: {', '.join(choices)}.")
    if not (text or field.blank):
        raise ValidationError("This is required.")
    if isinstance(field, models.SlugField) and text != slugify(text):
        raise ValidationError("Use small letters and digits, with hyphens between words.")
    return " ".join(text.split()) if isinstance(field, models.CharField) else text


def fill(item: models.Model, values: Values) -> Faults:
    """Set the usable values on `item`, without saving, and say what is wrong with the others.

    A new item needs every field that has no default. Its short name follows from its title unless given.
    """
    labels, values, faults = LABELS[type(item)], dict(values), {}
    fields = {field.name: field for field in item._meta.fields if field.name in labels}
    if item.pk is None:
        required = [name for name, field in fields.items() if not (field.blank or field.has_default())]
        values = dict.fromkeys(required, "") | values
        if values.get("slug") == "":
            values["slug"] = slugify(slugify(str(values["title"]))[:50])
    for name, value in values.items():
        if name not in fields:
            faults[name] = unknown_key(name, list(labels))
            continue
        try:
            setattr(item, name, _clean(fields[name], value))
        except ValidationError as error:
            faults[name] = " ".join(error.messages)
    if isinstance(item, Phase):
        faults = dict(_window_faults(item)) | faults
    return faults


def _window_faults(phase: Phase) -> Iterator[tuple[str, str]]:
    for prefix, subject in (("", "Submissions"), ("board_", "The leaderboard")):
        opens_at, closes_at = getattr(phase, f"{prefix}opens_at"), getattr(phase, f"{prefix}closes_at")
        if opens_at and closes_at and closes_at <= opens_at:
            yield f"{prefix}closes_at", f"{subject} must close after opening, on {in_utc(opens_at)}."


def release_fault(public_data_at: datetime | None, phase: str, closes_at: datetime | None) -> str:
    """Why the references cannot become public then, given a phase whose ranking is still to be published."""
    if public_data_at is None or (closes_at and closes_at <= public_data_at):
        return ""
    closing = f"takes entries until {in_utc(closes_at)}" if closes_at else "has no closing time"
    return (
        f"All references would be public from {in_utc(public_data_at)}, but “{phase}” {closing}. "
        "Close the phase before the public release, or put the release off."
    )


def dataset_values(values: Values) -> dict[str, Any]:
    """Checked arguments for `add_dataset` and `change_dataset`."""
    dataset = Dataset()
    if faults := fill(dataset, values):
        raise InvalidFields(faults)
    return {name: getattr(dataset, name) for name in LABELS[Dataset]}
