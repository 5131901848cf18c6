from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from ..plumbing.core.views import errors_on, paginate
from ..teams.access import challenge_view, organizer_view, signed_in
from ..teams.policy import Viewer
from . import announcements, questions
from .forms import AnnouncementForm, AnswerForm, EditForm, QuestionForm

ANSWERS_PER_PAGE = 25
RECIPIENTS_PER_PAGE = 100


@challenge_view
def news(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    page = paginate(request, announcements.visible_announcements(viewer), 10)
    return render(request, "discussion/news.html", {"page": page})


@challenge_view
def announcement(request: HttpRequest, viewer: Viewer, announcement: int) -> HttpResponse:
    visible = announcements.visible_announcements(viewer)
    if not visible.filter(pk=announcement).exists():
        signed_in(viewer.user)  # the link in a mail leads through signing in
    return render(
        request, "discussion/announcement.html", {"news": get_object_or_404(visible, pk=announcement)}
    )


@organizer_view
def announce(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Write, look at the text and its recipients, and only then send."""
    user = signed_in(request.user)
    form = AnnouncementForm(request.POST or None)
    if form.is_valid() and "edit" not in request.POST:
        if "send" in request.POST:
            with errors_on(form):
                sent = announcements.announce(user, viewer.challenge, **form.cleaned_data)
                messages.success(
                    request, "It is posted." + " Mail is on its way." * bool(sent.recipient_count)
                )
                return redirect("discussion:news", viewer.challenge.slug)
        else:
            people = announcements.recipients(user, viewer.challenge, form.cleaned_data["audience"])
            context = {
                "form": form,
                "news": form.instance,
                "page": paginate(request, people, RECIPIENTS_PER_PAGE),
            }
            return render(request, "discussion/review.html", context)
    return render(request, "discussion/write.html", {"form": form})


@organizer_view
def edit(request: HttpRequest, viewer: Viewer, announcement: int) -> HttpResponse:
    news = get_object_or_404(viewer.challenge.announcements, pk=announcement)
    form = EditForm(request.POST or None, instance=news)
    if form.is_valid():
        with errors_on(form):
            announcements.edit_announcement(signed_in(request.user), news, **form.cleaned_data)
            return redirect(news)
    return render(request, "discussion/write.html", {"form": form, "news": news})


@require_POST
@organizer_view
def withdraw(request: HttpRequest, viewer: Viewer, announcement: int) -> HttpResponse:
    news = get_object_or_404(viewer.challenge.announcements, pk=announcement)
    announcements.withdraw_announcement(signed_in(request.user), news)
    messages.success(request, f"“{news.title}” is withdrawn.")
    return redirect("discussion:news", viewer.challenge.slug)


@challenge_view
def board(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    found = questions.visible_questions(viewer).defer("text")
    search = request.GET.get("q", "").replace("\0", "").strip()
    if search:
        found = found.filter(Q(title__icontains=search) | Q(text__icontains=search))
    if "unanswered" in request.GET:
        found = questions.unanswered(found)
    return render(request, "discussion/board.html", {"page": paginate(request, found, 30), "search": search})


@challenge_view
def ask(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    user = signed_in(request.user)
    form = QuestionForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return redirect(questions.ask(user, viewer.challenge, **form.cleaned_data))
    return render(request, "discussion/ask.html", {"form": form})


@challenge_view
def question(request: HttpRequest, viewer: Viewer, question: int) -> HttpResponse:
    asked = get_object_or_404(questions.visible_questions(viewer), pk=question)
    answers = questions.visible_answers(viewer, asked)
    form = AnswerForm(request.POST or None)
    if form.is_valid():
        user = signed_in(request.user)
        with errors_on(form):
            posted = questions.answer(user, asked, form.cleaned_data["text"])
            last_page = (answers.count() - 1) // ANSWERS_PER_PAGE + 1
            return redirect(f"{asked.get_absolute_url()}?page={last_page}#answer-{posted.pk}")
    context = {"question": asked, "page": paginate(request, answers, ANSWERS_PER_PAGE), "form": form}
    return render(request, "discussion/question.html", context)


@require_POST
@organizer_view
def hide(request: HttpRequest, viewer: Viewer, question: int, answer: int | None = None) -> HttpResponse:
    asked = get_object_or_404(viewer.challenge.asked, pk=question)
    post = asked if answer is None else get_object_or_404(asked.answers, pk=answer)
    questions.set_hidden(signed_in(request.user), post, "restore" not in request.POST)
    return redirect(asked)
