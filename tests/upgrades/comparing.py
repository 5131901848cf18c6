"""Whether an answer of today says all that a release's did. It may say more."""

import math

# Sentences for people may be reworded, as long as there still is one.
PROSE = {"statement", "tie_note", "why_not", "why_not_check", "why_not_submit", "why_no_scores", "label"}
# The waiting entry is scored by today's evaluator, and its board is computed again.
CHANGING = {"updated_at", "evaluator_version"}


def in_todays_terms(answer):
    """The changes of meaning that CHANGELOG.md announces. Add to them only together with such an entry."""
    answer = dict(answer)
    # In 0.1.0, an entry's scores left out its failures. Another test compares today's with the boards.
    if "penalties" in answer and "scores_without_failures" not in answer:
        answer["scores_without_failures"] = answer.pop("scores")
        answer["sd_without_failures"] = answer.pop("sd")
    if answer.get("failure_count"):
        del answer["scores"]
    return answer


def differences(old, new, place=""):
    if isinstance(old, dict) and isinstance(new, dict):
        old = in_todays_terms(old)
        for key in old:
            if key not in new:
                yield f"{place}.{key} is gone from {str(new)[:200]}"
            elif key in PROSE | CHANGING:
                yield from differences(bool(old[key]), bool(new[key]), f"{place}.{key}")
            else:
                yield from differences(old[key], new[key], f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, item in enumerate(old):
            yield from differences(item, new[number], f"{place}[{number}]")
    elif isinstance(old, float) and isinstance(new, float):
        if not math.isclose(old, new, rel_tol=1e-9):
            yield f"{place} was {old}, and is {new}"
    elif old != new:
        yield f"{place} was {str(old)[:200]}, and is {str(new)[:200]}"
