"""Classification tasks and entries, from arrays."""

import numpy as np

from evaluation.ranking.records import Contender
from evaluation.ranking.scoring import Scoring
from evaluation.reducers import reduce
from tests.evaluation.files import Task


def table(titles, values):
    """The cases are c1, c2 and so on."""
    rows = np.asarray(values).reshape(len(values), -1).tolist()
    lines = [",".join(map(str, [f"c{number}", *row])) for number, row in enumerate(rows, 1)]
    return "\n".join([f"case,{titles}", *lines, ""]).encode()


def files(truth, options=""):
    return {"task.toml": f'kind = "classification"\n{options}', "truth.csv": truth}


def task_of(path, truth, options="", **more):
    return Task(path, files(truth, options) | more)


def in_samples(task, result, key, weights):
    reducer = Scoring.of(task.description).reducers[key]
    return reduce(reducer, Contender.of("", result).columns(task.format.cases), weights)
