"""The demo's accounts and teams. None of them stands for a real person."""

import json
import secrets
from pathlib import Path

from django.db import transaction

from ...accounts.models import User
from ...accounts.tokens import create_token
from ...challenges.models import Challenge
from ...teams import applications, membership
from ...teams.models import Team

DOMAIN = "demo.example.org"
ROLES = {"admin": "Demo Admin", "organizer": "Demo Organizer", "team": "Demo Captain 1"}

Logins = dict[str, dict[str, str]]


def account(key: str, name: str = "") -> User:
    email = f"{key}@{DOMAIN}"
    return User.objects.filter(email=email).first() or User.objects.create_user(
        email,
        name=name or ROLES[key],
        affiliation="Demo Institute",
        is_admin=key == "admin",
        may_create_challenges=key == "organizer",
    )


@transaction.atomic
def team(challenge: Challenge, number: int, approved: bool = True) -> Team:
    """Team 1 is the one that visitors sign in to."""
    name = f"Demo team {number}"
    existing = challenge.teams.filter(name=name).first()
    if existing:
        return existing
    captain = account("team" if number == 1 else f"captain{number}", f"Demo Captain {number}")
    made = membership.found_team(captain, challenge, name)
    terms = challenge.current_terms()
    answers = ["A demo answer."] * len(challenge.questions)
    interest = "Demo Imaging Ltd, a made-up company" if number == 3 else ""
    applications.apply(captain, made, answers, interest, terms.version if terms else None)
    if approved:
        applications.approve_team(account("organizer"), made)
    made.refresh_from_db()
    return made


def write_logins(path: Path) -> None:
    logins: Logins = {}
    for role in ROLES:
        user = account(role)
        password = secrets.token_urlsafe(12)
        user.set_password(password)
        user.save(update_fields=["password"])
        logins[role] = {"email": user.email, "password": password, "token": create_token(user, "Demo")}
    draft = path.with_suffix(".draft")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(logins, indent=2))
    draft.rename(path)
