"""What this app asks of the workers. `challenges.boards` asks for the live board."""

from ..plumbing.jobs.registry import JobKind

SNAPSHOT = JobKind("snapshot", priority=-1)
COMPARE_RULES = JobKind("compare_rules", max_tries=3)
MAIL_RANKS = JobKind("mail_ranks")
REPORT = JobKind("report", priority=1, max_tries=3)
RANK_INTERVALS = JobKind("rank_intervals", priority=3)
