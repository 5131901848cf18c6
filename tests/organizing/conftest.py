import pytest

from challenge_platform.plumbing.uploads.models import Upload
from tests.support import make


class Desk:
    """An organizer at the pages below manage/."""

    def __init__(self, phase, signed_in):
        self.phase, self.challenge = phase, phase.challenge
        self.user = make.organizer(self.challenge)
        self.client = signed_in(self.user)
        self.root = f"{self.challenge.get_absolute_url()}manage/"

    def get(self, path, **query):
        return self.client.get(self.root + path, query)

    def post(self, path, data=None):
        return self.client.post(self.root + path, data, follow=True)

    def filled(self, path, form="form"):
        """What a browser would send from the untouched form."""
        fields = self.get(path).context[form]
        return {field.html_name: field.value() for field in fields if field.value() not in (None, False)} | {
            field.html_name: 0 for field in fields if field.widget_type == "number" and field.value() == 0
        }

    def upload(self, content, name):
        file = make.stored(content, name)
        return Upload.objects.create(
            owner=self.user, name=name, size=file.size, offset=file.size, file=file
        ).pk


@pytest.fixture
def desk(signed_in):
    return Desk(make.phase(make.challenge(time_zone="America/Chicago"), slug="test"), signed_in)
