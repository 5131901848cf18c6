"""A form field for each type of answer. Lists are typed with commas between their items."""

import re
from typing import Any

from django import forms

from evaluation.setup.questions import Question

LONGEST = 10_000


class Typed(forms.CharField):
    """An answer that is written as one line of text."""

    def as_text(self, answer: Any) -> str:
        return str(answer)

    def read(self, text: str) -> Any:
        return text

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        return self.read(text) if text and self.has_changed(self.initial, text) else None


class Number(Typed):
    def read(self, text: str) -> Any:
        return _number(text)


class Names(Typed):
    def as_text(self, answer: Any) -> str:
        return ", ".join(map(str, answer))

    def read(self, text: str) -> Any:
        return _items(text)


class Numbers(Names):
    def read(self, text: str) -> Any:
        return [_number(item) for item in _items(text)]


class NumberedNames(Typed):
    def as_text(self, answer: Any) -> str:
        return ", ".join(f"{name} = {number}" for name, number in answer.items())

    def read(self, text: str) -> Any:
        numbers: dict[str, int] = {}
        for item in _items(text):
            match = re.fullmatch(r"([^=]+)=\s*([0-9]{1,9})", item)
            if not match or match[1].strip() in numbers:
                raise forms.ValidationError("Give each name once, with its number: first = 1, second = 2")
            numbers[match[1].strip()] = int(match[2])
        return numbers


TYPED = {"text": Typed, "number": Number, "names": Names, "numbers": Numbers, "numbered_names": NumberedNames}


def field_for(question: Question) -> forms.Field:
    """None is required: whether a question applies depends on the other answers."""
    field: forms.Field
    initial = question.default
    if question.type == "choice":
        field = forms.ChoiceField(choices=question.choices)
    elif question.type == "choices":
        field = forms.MultipleChoiceField(choices=question.choices, widget=forms.CheckboxSelectMultiple)
    elif question.type == "flag":
        field = forms.BooleanField()
    else:
        field = TYPED[question.type](max_length=LONGEST)
        initial = "" if initial is None else field.as_text(initial)
        field.widget.attrs["class"] = question.type
    field.label = question.label
    field.help_text = question.help
    field.initial = initial
    field.required = False
    if question.beside:
        field.widget.attrs["aria-label"] = question.label
        field.widget.attrs["placeholder"] = question.label
    return field


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _number(text: str) -> int | float:
    """A whole number stays one, for an option that must be."""
    if re.fullmatch(r"[+-]?[0-9]{1,15}", text):
        return int(text)
    return forms.FloatField().clean(text)
