"""The columns that the reducers read. A class is its place in `classes`, from 0.

| Column | One class for each case | Several labels at once |
|---|---|---|
| `label` | The true class, or NaN if it is ignored | |
| `call` | The entry's class, or the number of classes if it made no call | |
| `label:<class>` | | 1, 0, or NaN if it is ignored |
| `score:<class>` | If a metric needs scores. Of two classes, only the positive one's | Always |
"""

import numpy as np

from ...reducers import Columns
from .options import ClassificationOptions

LABEL = "label"
CALL = "call"
THRESHOLD = 0.5  # a score from here up is a positive call


def label_column(name: str) -> str:
    return f"label:{name}"


def score_column(name: str) -> str:
    return f"score:{name}"


def truth_of(columns: Columns, options: ClassificationOptions, name: str) -> np.ndarray:
    """1 where a case has this class, 0 where it has not, and NaN where it is ignored."""
    if options.multilabel:
        return columns[label_column(name)]
    labels = columns[LABEL]
    return np.where(np.isnan(labels), np.nan, labels == options.classes.index(name))


def calls_of(columns: Columns, options: ClassificationOptions, name: str) -> np.ndarray:
    """Whether the entry gave each case this class."""
    if options.multilabel:
        return columns[score_column(name)] >= THRESHOLD
    return columns[CALL] == options.classes.index(name)
