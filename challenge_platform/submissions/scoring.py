"""The jobs that check and score a submission."""

from typing import Any

import evaluation
from evaluation import results
from evaluation.problems import Problem, Refused

from ..challenges import boards
from ..challenges.models import Reference
from ..files.services import local_path
from ..jobs.crews import CHECKS
from ..jobs.models import Job, Lane
from ..jobs.queue import enqueue, finishing
from ..jobs.registry import handler
from . import mail
from .evaluators import evaluator_for
from .models import Result, Submission

State = Submission.State


def as_json(problems: list[Problem]) -> list[dict[str, Any]]:
    return [problem.model_dump() | {"text": str(problem)} for problem in problems]


def score_file(submission: Submission, reference: Reference) -> results.Result | Refused:
    evaluator = evaluator_for(reference)  # outside the `try`: a bad reference is not the team's fault
    with local_path(submission.file) as path:
        try:
            return evaluator.score(path, submission.file.name)
        except Refused as refused:
            return refused


def store_result(submission: Submission, reference: Reference, result: results.Result) -> None:
    Result.objects.create(
        submission=submission,
        reference=reference,
        scores=result.scores,
        failure_count=len(result.failures),
        data=result.model_dump(mode="json"),
    )


def fail_check(job: Job) -> None:
    Submission.objects.filter(pk=job.target, state=State.CHECKING).update(state=State.FAILED)


@handler("check", Lane.SCORING, give_up=fail_check, crew=CHECKS, one_at_a_time=True)
def check(job: Job) -> None:
    unchecked = Submission.objects.filter(pk=job.target, state=State.CHECKING)
    submission = unchecked.first()
    if submission is None:  # confirmed meanwhile; scoring checks it too
        return
    assert submission.phase.reference
    with local_path(submission.file) as path:
        try:
            problems = evaluation.check(submission.phase.reference.format, path, submission.file.name)
            state = State.CHECKED
        except Refused as refused:
            problems, state = refused.problems, State.REFUSED
    with finishing(job):
        unchecked.update(state=state, problems=as_json(problems))


def _lock_queued(job: Job) -> Submission | None:
    """With its phase as it is now. Only the holder of the phase's lock changes a queued submission."""
    queued = Submission.objects.filter(pk=job.target, state=State.QUEUED)
    found = queued.first()
    return found and boards.lock(found.phase).submissions.filter(pk=found.pk, state=State.QUEUED).first()


def _settle(submission: Submission, state: Submission.State, problems: list[Problem]) -> None:
    submission.state, submission.problems = state, as_json(problems)
    if state != State.SCORED:
        submission.attempt = None
    submission.save()
    boards.board_changed(submission.phase)
    mail.send_outcome(submission)


def fail_scoring(job: Job) -> None:
    if submission := _lock_queued(job):
        _settle(submission, State.FAILED, [])
        mail.alert_organizers(submission, job.error)


@handler("score", Lane.SCORING, give_up=fail_scoring, one_at_a_time=True)
def score(job: Job) -> None:
    queued = Submission.objects.filter(pk=job.target, state=State.QUEUED).first()
    if queued is None:
        return
    reference = queued.phase.reference
    assert reference
    outcome = score_file(queued, reference)
    with finishing(job):
        submission = _lock_queued(job)
        if submission is None:
            return
        if submission.phase.reference_id != reference.pk:  # corrected while we worked
            enqueue("score", submission.pk, job.owner)
        elif isinstance(outcome, Refused):
            _settle(submission, State.REFUSED, outcome.problems)
        else:
            store_result(submission, reference, outcome)
            _settle(submission, State.SCORED, outcome.warnings)
