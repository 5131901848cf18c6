from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.core.mail import send_mail
from django.core.mail.backends.smtp import EmailBackend

from ..jobs.models import Job, Lane
from ..jobs.queue import finishing
from ..jobs.registry import chore, handler
from .models import Mail

TRIES = 30  # about a day of them


def smtp_connection() -> EmailBackend:
    smtp = settings.SMTP or {}
    return EmailBackend(
        host=smtp["EMAIL_HOST"],
        port=smtp["EMAIL_PORT"],
        username=smtp["EMAIL_HOST_USER"],
        password=smtp["EMAIL_HOST_PASSWORD"],
        use_tls=smtp.get("EMAIL_USE_TLS", False),
        use_ssl=smtp.get("EMAIL_USE_SSL", False),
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
