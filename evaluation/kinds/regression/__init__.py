"""A number, or several, for each case: an age, a weight, an ejection fraction."""

from .evaluator import Regression

KIND = Regression
