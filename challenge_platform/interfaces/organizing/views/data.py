"""Datasets, which teams download, and references, which they must not."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from ....challenges.models import Phase, Reference
from ....datasets import services
from ....datasets.models import Dataset
from ....editing.overview import PhaseSetup, phase_setups, references_in_force
from ....editing.trials import latest_trials, run_trial
from ....editing.validation import dataset_values
from ....plumbing.core.views import paginate, reporting
from ....plumbing.jobs.models import Progress
from ....plumbing.uploads.services import finished_file
from ....references import arranging
from ....references import services as reference_services
from ....submissions.models import Submission
from ....teams.access import organizer_view
from ....teams.policy import Viewer
from ..forms import ItemForm, NewDatasetForm, ReleaseForm
from ..reference_forms import ArrangeForm, ReferenceForm
from ..shown_back import shown_back
from .common import actor, back, saved
from .settings import challenge_saved


@organizer_view
def datasets(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    challenge, user = viewer.challenge, actor(viewer)
    form = NewDatasetForm(request, challenge, Dataset())

    def add() -> None:
        values = dataset_values(form.values)
        services.add_dataset(user, challenge, finished_file(user, form.cleaned_data["upload"]), **values)

    if saved(request, form, add, "Added the dataset."):
        return back(viewer, "datasets")
    page = paginate(request, challenge.datasets.select_related("file"))
    is_working = any(dataset.is_searching for dataset in page)
    return render(request, "organizing/datasets.html", {"form": form, "page": page, "is_working": is_working})


def _dataset(viewer: Viewer, pk: int) -> Dataset:
    return get_object_or_404(viewer.challenge.datasets.select_related("file"), pk=pk)


@organizer_view
def dataset(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    form = ItemForm(request, viewer.challenge, _dataset(viewer, pk))

    def change() -> None:
        services.change_dataset(actor(viewer), _dataset(viewer, pk), **dataset_values(form.values))

    if saved(request, form, change, "Saved the dataset."):
        return back(viewer, "datasets")
    return render(request, "organizing/dataset.html", {"form": form, "dataset": form.item})


@require_POST
@organizer_view
def clear_dataset(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    reason = request.POST.get("reason", "")[:1000]
    seen = request.POST.get("seen", "")[:9]
    with reporting(request, "Teams get the file from its release time on."):
        services.clear_findings(
            actor(viewer), _dataset(viewer, pk), reason, int(seen) if seen.isdecimal() else None
        )
    return back(viewer, "dataset", pk)


@require_POST
@organizer_view
def remove_dataset(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    with reporting(request, "Removed the dataset."):
        services.remove_dataset(actor(viewer), _dataset(viewer, pk))
    return back(viewer, "datasets")


@organizer_view
def references(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = ReleaseForm(request, viewer.challenge, viewer.challenge)
    if challenge_saved(request, viewer, form):
        return back(viewer, "references")
    setups = phase_setups(viewer.challenge)
    in_force = references_in_force(viewer.challenge)
    context = {
        "form": form,
        "setups": setups,
        "warnings": dict(in_force.values_list("phase", "described__warnings")),
        "is_working": any(setup.is_working for setup in setups),
    }
    return render(request, "organizing/references.html", context)


@organizer_view
def reference(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponse:
    history = phase.references.select_related("file").defer("described").order_by("-pk")
    user, setup = actor(viewer), PhaseSetup(phase, history.first())
    is_answer = request.POST.get("form") == ArrangeForm.prefix
    form = ReferenceForm(None if is_answer else request.POST or None, phase)

    def add() -> None:
        file = finished_file(user, form.cleaned_data["upload"])
        arranging.receive(user, phase, file, form.cleaned_data.get("reason", ""))

    if saved(request, form, add, "The file has arrived."):
        return redirect(request.path)
    arrangement = arranging.current_arrangement(phase)
    is_working = setup.is_working or (arrangement is not None and arrangement.state == Progress.WORKING)
    context: dict[str, object] = {
        "phase": phase,
        "setup": setup,
        "form": form,
        "page": paginate(request, history, 10),
        "is_checking": is_working,
    }
    if arrangement and arrangement.survey:
        asked = ArrangeForm(request.POST if is_answer else None, arrangement, phase)
        if saved(
            request, asked, lambda: arranging.arrange(user, arrangement, asked.answers), "Saved your answers."
        ):
            return redirect(request.path)
        context |= {"arrangement": arrangement, "arrange_form": asked}
    if setup.latest and setup.latest.state == Reference.State.RESCORING:
        scored = phase.submissions.filter(state=Submission.State.SCORED).count()
        left = reference_services.not_yet_rescored(setup.latest).count()
        context["progress"] = {"done": scored - left, "of": scored}
    if "HX-Request" in request.headers:
        if not is_working:
            return HttpResponseClientRefresh()
        return render(request, "organizing/_reference_state.html", context)
    if phase.reference:
        context |= {"shown": shown_back(phase.reference), "trial": latest_trials([phase]).get(phase.pk)}
    return render(request, "organizing/reference.html", context)


@require_POST
@organizer_view
def trial(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponse:
    with reporting(
        request, "This is the example file, sent as a trial. It costs nothing and is on no board."
    ):
        return redirect(run_trial(actor(viewer), phase))
    return redirect("organizing:reference", *phase.slugs)


@require_POST
@organizer_view
def rescore(request: HttpRequest, viewer: Viewer, phase: Phase) -> HttpResponse:
    with reporting(request, "Every entry is being scored again."):
        reference_services.rescore(actor(viewer), phase, request.POST.get("reason", "")[:1000])
    return redirect("organizing:reference", *phase.slugs)
