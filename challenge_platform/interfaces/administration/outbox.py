"""The site's mail, as admins see it."""

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from ...accounts.mail import MAIL
from ...accounts.models import Mail, User
from ...challenges.audit import record
from ...challenges.policy import require_admin
from ...plumbing.core.refusals import Conflict
from ...plumbing.jobs.queue import enqueue


def find_mail(admin: User, search: str = "", state: str = "") -> QuerySet[Mail]:
    """Get a mail's text from `read_mail`, never from its row."""
    require_admin(admin)
    found = Mail.objects.defer("body")
    search = search.replace("\0", "").strip()
    if search:
        found = found.filter(Q(to__icontains=search) | Q(subject__icontains=search))
    return found.filter(state=state) if state in Mail.State else found


def read_mail(admin: User, mail: Mail) -> str:
    """Reading one that `opens_account` is logged, so pages and API ask for it by POST."""
    require_admin(admin)
    if mail.opens_account:
        if mail.state == Mail.State.SENT:
            raise Conflict("This mail was delivered, and its text was then removed from the outbox.")
        whose = f"person {mail.recipient_id}" if mail.recipient_id else "a former address"
        record(admin, None, "mail.read", f"Read mail {mail.pk}, which may open the account of {whose}")
    return mail.body


@transaction.atomic
def send_again(admin: User, mail: Mail) -> None:
    """For one that failed, or that was kept before the site had a mail server."""
    require_admin(admin)
    if not settings.SMTP:
        raise Conflict("This site has no mail server. Set EMAIL_URL first.")
    unsent = Mail.objects.filter(pk=mail.pk, state__in=[Mail.State.FAILED, Mail.State.KEPT])
    if not unsent.update(state=Mail.State.WAITING):
        raise Conflict("This mail is already sent, or on its way.")
    enqueue(MAIL, mail.pk)
    record(admin, None, "mail.send", f"Sent mail {mail.pk} again")
