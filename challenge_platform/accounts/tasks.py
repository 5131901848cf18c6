from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.core.mail import send_mail
from django.core.mail.backends.smtp import EmailBackend
from django.db import connection
from django.utils import timezone

from ..jobs.models import Job, Lane
from ..jobs.queue import finishing
from ..jobs.registry import chore, handler
from .models import Mail

TRIES = 30  # about a day of them
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def smtp_connection() -> EmailBackend:
    smtp = settings.SMTP or {}
    host, port = smtp["EMAIL_HOST"], smtp["EMAIL_PORT"]
    # django-environ reads smtps:// as STARTTLS, for which port 465 waits in vain.
    use_ssl = bool(smtp.get("EMAIL_USE_SSL")) or port == 465
    password_travels = smtp["EMAIL_HOST_PASSWORD"] and host not in LOOPBACK
    use_tls = not use_ssl and bool(smtp.get("EMAIL_USE_TLS") or password_travels)
    return EmailBackend(
        host=host,
        port=port or (465 if use_ssl else 587 if use_tls else 25),
        username=smtp["EMAIL_HOST_USER"],
        password=smtp["EMAIL_HOST_PASSWORD"],
        use_tls=use_tls,
        use_ssl=use_ssl,
    )


def mark_failed(job: Job) -> None:
    Mail.objects.filter(pk=job.target).update(state=Mail.State.FAILED)


@handler("mail", Lane.MAIL, max_tries=TRIES, give_up=mark_failed)
@handler("bulk_mail", Lane.MAIL, priority=1, max_tries=TRIES, give_up=mark_failed)
def deliver(job: Job) -> None:
    waiting = Mail.objects.filter(pk=job.target, state=Mail.State.WAITING)
    if mail := waiting.first():
        send_mail(mail.subject, mail.body, None, [mail.to], connection=smtp_connection())
        with finishing(job):
            # Its owner has it now, so neither an admin nor a backup needs the key to their account.
            waiting.update(state=Mail.State.SENT, body="" if mail.opens_account else mail.body)


@chore(every=timedelta(hours=6))
def forget_expired_sessions() -> None:
    SessionStore.clear_expired()


@chore(every=timedelta(hours=1))
def forget_expired_limits() -> None:
    """Their keys hold network addresses, and Django drops expired rows only once the table is full."""
    with connection.cursor() as cursor:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        cursor.execute("DELETE FROM cache WHERE expires < %s", [now])
