from ..jobs.models import Job, Lane
from ..jobs.registry import handler


@handler("standings", Lane.SCORING)
def update_standings(job: Job) -> None:
    pass
