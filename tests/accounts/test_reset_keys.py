"""Our keys extend a private method of Django's and allauth's."""

import pytest
from allauth.account.forms import default_token_generator

from tests.support import make


@pytest.mark.django_db
def test_a_reset_key_ends_with_the_sessions():
    user = make.user()
    key = default_token_generator.make_token(user)
    assert default_token_generator.check_token(user, key)
    user.access_version += 1
    assert not default_token_generator.check_token(user, key)
