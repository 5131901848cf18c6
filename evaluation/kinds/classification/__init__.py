"""A class for each case, or several labels at once, from a table of calls or scores."""

from .evaluator import Classification

KIND = Classification
