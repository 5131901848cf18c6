"""Making a challenge from a bundle: all of it, or nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from django.db import transaction

from ..accounts.models import User
from ..challenges.models import Challenge
from ..core.refusals import require
from ..datasets.services import add_dataset
from ..editing import challenges, parts
from ..editing.images import attach_image
from ..editing.validation import Values
from ..files.models import StoredFile
from ..files.services import discard, scratch_folder, store_path
from ..submissions.references import add_reference
from .folders import opened, zip_folder
from .reading import Plan, read


def store_file_or_folder(path: Path) -> StoredFile:
    if not path.is_dir():
        return store_path(path)
    with scratch_folder() as scratch:
        zip_folder(path, scratch / "zip")
        return store_path(scratch / "zip", f"{path.resolve().name}.zip")


def import_bundle(
    actor: User | None,
    bundle: Path,
    organizer: str = "",
    public: bool = False,
    overrides: Values | None = None,
    check_references: bool = True,
    then: Callable[[Challenge], None] = lambda challenge: None,
    atomic: Callable[[], AbstractContextManager[object]] = transaction.atomic,
) -> Challenge:
    """Import a folder or a zip. Raises `BadBundle` with every problem in it. Call it outside a transaction.

    `organizer` is an account's address, and `overrides` replace the challenge's own values, such as its slug.
    Checking references loads NumPy; unchecked, a bad one is refused later, by the worker that opens it.
    A job passes its own transaction as `atomic`, and stores its outcome in `then`.
    """
    require(challenges.why_not_create(actor))
    if organizer:
        challenges.account_for(organizer)  # before gigabytes are copied
    stored: dict[Path, StoredFile] = {}
    try:
        with opened(bundle) as root:
            plan = read(root, overrides or {}, check_references)
            for path in plan.files():
                stored[path] = store_file_or_folder(path)
        with atomic():
            challenge = _create(actor, plan, stored)
            if organizer and challenges.account_for(organizer) != actor:
                challenges.add_organizer(actor, challenge, organizer)
            challenges.set_public(actor, challenge, public)
            then(challenge)
    except BaseException:
        discard(*stored.values())
        raise
    return challenge


def _create(actor: User | None, plan: Plan, stored: dict[Path, StoredFile]) -> Challenge:
    challenge = challenges.create_challenge(actor, plan.challenge)
    if plan.terms:
        challenges.set_terms(actor, challenge, plan.terms)
    for image in plan.images:
        attach_image(actor, challenge, stored[image])
    for page in plan.pages:
        parts.add_page(actor, challenge, page)
    for award in plan.awards:
        parts.add_award(actor, challenge, award)
    for task_values, phases in plan.tasks:
        task = parts.add_task(actor, challenge, task_values)
        for values, reference in phases:
            phase = parts.add_phase(actor, task, values)
            if reference:
                add_reference(actor, phase, stored[reference])
    for values, path in plan.datasets:
        add_dataset(actor, challenge, stored[path], **values)
    return challenge
