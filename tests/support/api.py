import io

from rest_framework.test import APIClient

from challenge_platform.accounts.tokens import create_token
from challenge_platform.uploads import services as uploads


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


def uploaded(user, content, name="results.npy"):
    """The id of a finished resumable upload."""
    upload = uploads.start(user, name, len(content))
    uploads.append(upload, 0, len(content), io.BytesIO(content).read)
    return str(upload.pk)


def ok(response, status=None):
    """The JSON of an answer that must be a success."""
    assert response.status_code in ([status] if status else [200, 201, 202, 204]), response.content
    return response.json() if response.content else None
