"""Images compared with their truth, pixel by pixel."""

from .evaluator import Reconstruction

KIND = Reconstruction
