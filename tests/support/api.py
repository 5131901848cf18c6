from rest_framework.test import APIClient

from challenge_platform.accounts.tokens import create_token


def token_header(user):
    return {"Authorization": f"Token {create_token(user, 'test')}"}


def api(user=None):
    """A test client with that person's token, or with none. It sends JSON unless told otherwise."""
    client = APIClient(headers=token_header(user) if user else None)
    client.default_format = "json"
    return client


def url(of, rest=""):
    """The address of a challenge or a phase."""
    if hasattr(of, "slugs"):
        return "/api/v1/challenges/{}/tasks/{}/phases/{}/".format(*of.slugs) + rest
    return f"/api/v1/challenges/{of.slug}/{rest}"
