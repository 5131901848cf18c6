"""What the site's admins do. They publish through the leaderboard's routes."""

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers

from ...accounts.models import Mail, User
from ...challenges.models import AuditEntry
from ...leaderboards.overview import Overview
from ...plumbing.core.refusals import LONGEST_REASON
from ..administration import outbox, oversight, people
from .account import AccountSerializer
from .challenges import AuditEntrySerializer
from .endpoint import Endpoint, Who, operation
from .shapes import AddressSerializer, Model, Plain, ReasonSerializer


class Search(Plain):
    search = serializers.CharField(required=False, allow_blank=True, max_length=200)


class PeopleFilter(Search):
    group = serializers.ChoiceField(list(people.GROUPS), required=False)


class MailFilter(Search):
    state = serializers.ChoiceField(Mail.State.choices, required=False)


class AdministeredSerializer(AccountSerializer):
    unverified_email = serializers.EmailField(allow_null=True)
    has_two_factor = serializers.BooleanField()

    class Meta(AccountSerializer.Meta):
        fields = [
            *AccountSerializer.Meta.fields,
            "is_active",
            "joined_at",
            "unverified_email",
            "has_two_factor",
        ]


class RightsSerializer(Plain):
    is_admin = serializers.BooleanField(required=False)
    may_create_challenges = serializers.BooleanField(required=False)
    is_active = serializers.BooleanField(required=False)
    reason = serializers.CharField(
        required=False, max_length=LONGEST_REASON, help_text="Needed with `is_active`."
    )


class LinkSerializer(Plain):
    url = serializers.URLField()


class MailSerializer(Model):
    class Meta:
        model = Mail
        fields = ["id", "to", "subject", "state", "opens_account", "created_at"]


class MailTextSerializer(Plain):
    text = serializers.CharField()


class SiteAuditEntrySerializer(AuditEntrySerializer):
    challenge = serializers.SlugField(source="challenge.slug", allow_null=True)

    class Meta(AuditEntrySerializer.Meta):
        fields = [*AuditEntrySerializer.Meta.fields, "challenge"]


class FrozenBoardSerializer(Plain):
    challenge = serializers.SlugField(source="phase.challenge.slug")
    task = serializers.SlugField(source="phase.task.slug")
    phase = serializers.SlugField(source="phase.slug")
    frozen_at = serializers.DateTimeField()


class People(Endpoint):
    @operation(Who.ADMINS, filters=PeopleFilter, lists=AdministeredSerializer)
    def get(self, **which: str) -> QuerySet[User]:
        """Find people"""
        return people.find_people(self.user, **which)


class Person(Endpoint):
    @operation(Who.ADMINS, takes=RightsSerializer)
    @transaction.atomic
    def patch(self, id: int, reason: str = "", **rights: bool) -> None:
        """Appoint an organizer or an admin, or deactivate an account"""
        person = get_object_or_404(User, pk=id)
        if "is_admin" in rights:
            people.set_admin(self.user, person, rights["is_admin"])
        if "is_active" in rights:
            people.set_active(self.user, person, rights["is_active"], reason)
        if "may_create_challenges" in rights:
            people.set_creator(self.user, person, rights["may_create_challenges"])


class Vouch(Endpoint):
    @operation(Who.ADMINS, takes=AddressSerializer)
    def post(self, id: int, email: str) -> None:
        """Vouch for someone's address"""
        people.vouch(self.user, get_object_or_404(User, pk=id), email)


class ResetLink(Endpoint):
    @operation(Who.ADMINS, gives=LinkSerializer)
    def post(self, id: int) -> dict[str, str]:
        """Make a link that resets someone's password"""
        return {"url": people.reset_link(self.user, get_object_or_404(User, pk=id))}


class ResetTwoFactor(Endpoint):
    @operation(Who.ADMINS, takes=ReasonSerializer)
    def post(self, id: int, reason: str) -> None:
        """Turn off someone's two-factor sign-in"""
        people.reset_two_factor(self.user, get_object_or_404(User, pk=id), reason)


class Outbox(Endpoint):
    @operation(Who.ADMINS, filters=MailFilter, lists=MailSerializer)
    def get(self, **which: str) -> QuerySet[Mail]:
        """Find mail in the outbox"""
        return outbox.find_mail(self.user, **which)


class ReadMail(Endpoint):
    @operation(Who.ADMINS, gives=MailTextSerializer)
    def post(self, id: int) -> dict[str, str]:
        """Read a mail
        Reading one that may open an account is logged.
        """
        return {"text": outbox.read_mail(self.user, get_object_or_404(Mail, pk=id))}


class SendMail(Endpoint):
    @operation(Who.ADMINS)
    def post(self, id: int) -> None:
        """Send a mail that failed or was kept"""
        outbox.send_again(self.user, get_object_or_404(Mail, pk=id))


class SiteAuditLog(Endpoint):
    @operation(Who.ADMINS, filters=Search, lists=SiteAuditEntrySerializer)
    def get(self, **which: str) -> QuerySet[AuditEntry]:
        """Search the whole site's audit log"""
        return oversight.audit_log(self.user, **which)


class AwaitingPublication(Endpoint):
    @operation(Who.ADMINS, lists=FrozenBoardSerializer)
    def get(self) -> list[Overview]:
        """List the frozen boards that wait to be published"""
        return oversight.awaiting_publication(self.user)


PERSON = "admin/people/<int:id>/"
MAIL = "admin/outbox/<int:id>/"
urlpatterns = [
    path("admin/people/", People.as_view(), name="people"),
    path(PERSON, Person.as_view(), name="person"),
    path(PERSON + "vouch/", Vouch.as_view(), name="vouch"),
    path(PERSON + "reset-link/", ResetLink.as_view(), name="reset_link"),
    path(PERSON + "reset-two-factor/", ResetTwoFactor.as_view(), name="reset_two_factor"),
    path("admin/outbox/", Outbox.as_view(), name="outbox"),
    path(MAIL + "read/", ReadMail.as_view(), name="read_mail"),
    path(MAIL + "send/", SendMail.as_view(), name="send_mail"),
    path("admin/audit-log/", SiteAuditLog.as_view(), name="site_audit_log"),
    path("admin/awaiting-publication/", AwaitingPublication.as_view(), name="awaiting_publication"),
]
