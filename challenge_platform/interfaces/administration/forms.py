from django import forms
from django.contrib.auth.password_validation import validate_password

from ...accounts.signup import PersonForm


class AdminForm(PersonForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput({"autocomplete": "email"}))
    password = forms.CharField(
        strip=False,
        validators=[validate_password],
        help_text="At least 8 characters, and not a common one.",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


class ErasureForm(forms.Form):
    understood = forms.BooleanField(label="I understand that this cannot be undone")
