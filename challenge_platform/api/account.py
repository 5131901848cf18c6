"""Your own account. Tokens are made in the browser, so that one token cannot breed others."""

from django.urls import path

from ..accounts.models import User
from .endpoint import Endpoint, Who, operation
from .shapes import PersonSerializer


class AccountSerializer(PersonSerializer):
    class Meta(PersonSerializer.Meta):
        fields = [*PersonSerializer.Meta.fields, "is_admin", "may_create_challenges"]


class Me(Endpoint):
    @operation(Who.SIGNED_IN, gives=AccountSerializer)
    def get(self) -> User:
        """Read your account"""
        return self.user


urlpatterns = [path("me/", Me.as_view(), name="me")]
