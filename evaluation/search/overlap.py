"""The cases that two references share, from their fingerprints alone. It needs no NumPy."""

from .records import Fingerprints
from .rows import TruthTable


def shared_cases(mine: Fingerprints, theirs: Fingerprints) -> set[str]:
    """Those of `mine` whose truth is in `theirs`. For a file that is only known by its bytes, its name."""
    their_digests = {digest for digests in theirs.images.values() for digest in digests}
    shared = {case for case, digests in mine.images.items() if their_digests.intersection(digests)}
    table = TruthTable(mine.columns)
    for column in theirs.columns.values():
        rows = [(case, value) for case, values in column.items() for value in values]
        shared.update(*table.given_away(rows).values())
    return shared or {name for digest, name in mine.files.items() if digest in theirs.files}
