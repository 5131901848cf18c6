"""One case as plain data, for pictures. A view reveals the truth: only organizers may see it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import ndarray

    from .results import Roi


@dataclass(frozen=True)
class SegmentationView:
    """Masks are integer arrays of one shape, (rows, columns) or (slices, rows, columns); 0 is background."""

    case: str
    spacing: tuple[float, ...]  # mm along each axis
    raters: dict[str, list[ndarray]]  # rater -> one mask for each repeat
    labels: dict[str, int]  # name -> value in the masks; empty if there is one structure, whose value is 1
    image: ndarray | None = None  # gray in any range, shaped like the masks; or uint8 with a last axis of RGB
    result: ndarray | None = None  # None without a submission


@dataclass(frozen=True)
class ReconstructionView:
    """Images are float64, (rows, columns)."""

    case: str
    truth: ndarray
    window: tuple[float, float]  # the values drawn black and white
    unit: str = ""
    result: ndarray | None = None  # None without a submission
    roi: Roi | None = None  # this case's worst window, if the task scores one


View = SegmentationView | ReconstructionView
