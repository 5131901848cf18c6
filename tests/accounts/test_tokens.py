import pytest
from rest_framework.exceptions import AuthenticationFailed

from challenge_platform.accounts.models import Token
from challenge_platform.accounts.tokens import TokenAuthentication, create_token
from tests.support import make


def test_a_token_is_shown_once_stored_hashed_and_revocable(signed_in):
    user = make.user()
    client = signed_in(user)
    page = client.post("/accounts/tokens/", {"name": "laptop"})
    secret = page.context["secret"]
    assert secret in page.text
    assert secret not in client.get("/accounts/tokens/").text + str(list(Token.objects.values()))
    owner, token = TokenAuthentication().authenticate_credentials(secret)
    assert owner == user

    assert signed_in(make.user()).post(f"/accounts/tokens/{token.pk}/revoke/").status_code == 404
    client.post(f"/accounts/tokens/{token.pk}/revoke/")
    with pytest.raises(AuthenticationFailed):
        TokenAuthentication().authenticate_credentials(secret)


def test_tokens_are_limited(signed_in):
    user = make.user()
    for _ in range(50):
        create_token(user, "script")
    assert "Revoke one first" in signed_in(user).post("/accounts/tokens/", {"name": "one more"}).text
    assert user.tokens.count() == 50
