from typing import Any

from django import forms
from django.http import HttpRequest


class SignupForm(forms.Form):
    """What allauth's sign-up forms ask for beside address and password."""

    name = forms.CharField(label="Full name", max_length=150)
    affiliation = forms.CharField(max_length=200, help_text="Your university, hospital or company.")
    field_order = ["name", "affiliation", "email", "password1"]

    def signup(self, request: HttpRequest, user: Any) -> None:
        user.name, user.affiliation = self.cleaned_data["name"], self.cleaned_data["affiliation"]
        user.save()
