"""Named points in 2-D or 3-D, and the distances between them."""

from .evaluator import Landmarks

KIND = Landmarks
