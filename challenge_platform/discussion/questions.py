"""The question-and-answer board. Whoever can see the challenge reads it, and whoever is signed in writes."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from ..accounts.mail import notify
from ..accounts.models import User
from ..challenges.audit import record
from ..challenges.models import Challenge
from ..challenges.policy import organizes, require_organizer
from ..plumbing.core.markdown import to_html
from ..plumbing.core.rates import limit
from ..plumbing.core.refusals import Conflict, Denied, Invalid
from ..teams.policy import Viewer
from .checks import require_valid
from .models import Answer, Question

POSTS_PER_HOUR = 15
LONGEST_HTML = 40_000  # a few lines of Markdown can make a table that slows the page for every reader


def visible_questions(viewer: Viewer) -> QuerySet[Question]:
    """With `answer_count`, and `answered` once an organizer has replied."""
    answers = Answer.objects.filter(question=OuterRef("pk"), hidden=False).order_by()
    count = answers.values("question").annotate(count=Count("pk")).values("count")
    questions = viewer.challenge.asked.select_related("author").annotate(
        answer_count=Coalesce(Subquery(count), 0), answered=Exists(answers.filter(by_organizer=True))
    )
    return questions if viewer.is_organizer else questions.filter(hidden=False)


def unanswered(questions: QuerySet[Question]) -> QuerySet[Question]:
    """Those of the `visible_questions` that wait for an organizer."""
    return questions.filter(Q(answered=False), hidden=False, by_organizer=False)


def visible_answers(viewer: Viewer, question: Question) -> QuerySet[Answer]:
    answers = question.answers.select_related("author")
    return answers if viewer.is_organizer else answers.filter(hidden=False, question__hidden=False)


def _check(post: Question | Answer, earlier: QuerySet[Question] | QuerySet[Answer]) -> None:
    post.by_organizer = organizes(post.author, post.challenge)
    if not (post.challenge.is_public or post.by_organizer):
        raise Denied("This challenge is not public yet.")
    require_valid(post)
    just_now = earlier.filter(author=post.author, created_at__gt=post.created_at - timedelta(seconds=10))
    if just_now.filter(text=post.text).exists():  # a double click
        raise Conflict("You have just posted this.")
    if not post.by_organizer:
        limit(f"posts:{post.author.pk}", POSTS_PER_HOUR, "posts")
    if len(to_html(post.text)) > LONGEST_HTML:
        raise Invalid("This has more table cells or formulas than a post can hold.")


def _tell(people: QuerySet[User], what: str, question: Question, post: Question | Answer) -> None:
    subject = f"{question.challenge}: {what} “{question.title}”"
    notify(
        people.exclude(pk=post.author_id), subject, "discussion/mail/post.txt", question=question, post=post
    )


def ask(user: User, challenge: Challenge, title: str, text: str) -> Question:
    question = Question(challenge=challenge, author=user, title=title, text=text)
    _check(question, challenge.asked.filter(title=title))
    with transaction.atomic():
        question.save()
        if not question.by_organizer:
            _tell(challenge.organizers.all(), "a new question,", question, question)
    return question


def answer(user: User, question: Question, text: str) -> Answer:
    """An organizer's answer goes to all who took part; the asker's follow-up goes to the organizers."""
    if question.hidden:
        raise Conflict("This question is hidden, and takes no answers.")
    post = Answer(question=question, author=user, text=text)
    _check(post, question.answers.all())
    with transaction.atomic():
        post.save()
        if post.by_organizer:
            repliers = question.answers.filter(hidden=False, by_organizer=False).values("author")
            people = User.objects.filter(Q(pk=question.author_id) | Q(pk__in=repliers))
            _tell(people, "the organizers answered", question, post)
        elif user == question.author:
            _tell(question.challenge.organizers.all(), "a follow-up to", question, post)
    return post


@transaction.atomic
def set_hidden(actor: User, post: Question | Answer, hidden: bool) -> None:
    """Only organizers see a hidden post. A hidden question takes its answers with it."""
    require_organizer(actor, post.challenge)
    if type(post).objects.filter(pk=post.pk, hidden=not hidden).update(hidden=hidden):
        action, verb = ("post.hide", "Hid") if hidden else ("post.restore", "Restored")
        summary = f"{verb} {post._meta.verbose_name} {post.pk} by person {post.author_id}"
        record(actor, post.challenge, action, summary)
    post.hidden = hidden
