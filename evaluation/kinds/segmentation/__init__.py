"""Masks or ellipses compared with the delineations of one or more raters."""

from .evaluator import Segmentation

KIND = Segmentation
