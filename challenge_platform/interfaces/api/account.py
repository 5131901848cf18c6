"""Your own account. Tokens are made in the browser, so that one token cannot breed others."""

from django.urls import path
from rest_framework.response import Response

from ...accounts.models import User
from ..administration import own_account
from .endpoint import Endpoint, Who, operation
from .shapes import PersonSerializer


class AccountSerializer(PersonSerializer):
    class Meta(PersonSerializer.Meta):
        fields = [*PersonSerializer.Meta.fields, "is_admin", "may_create_challenges"]
        read_only_fields = ["email", "is_admin", "may_create_challenges"]


class Me(Endpoint):
    @operation(Who.SIGNED_IN, gives=AccountSerializer)
    def get(self) -> User:
        """Read your account"""
        return self.user

    @operation(Who.SIGNED_IN, takes=AccountSerializer, gives=AccountSerializer)
    def patch(self, **changes: str) -> User:
        """Change your name or affiliation"""
        own_account.change_profile(
            self.user, **{"name": self.user.name, "affiliation": self.user.affiliation} | changes
        )
        return self.user


class AccountExport(Endpoint):
    @operation(Who.SIGNED_IN, sends_file=True)
    def get(self) -> Response:
        """Download all that the site holds on you, as JSON"""
        return Response(own_account.export_account(self.user))


urlpatterns = [
    path("me/", Me.as_view(), name="me"),
    path("me/export/", AccountExport.as_view(), name="account_export"),
]
