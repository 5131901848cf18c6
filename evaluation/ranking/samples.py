"""Statistics of each entry over many samples of the cases at once.

`losses` is (entries, cases), and lower is better. `weights` is (samples, cases): how often a sample holds
each case. Results are (samples, entries). Nothing here depends on the order of floating-point additions or on
NumPy's random generators, so a publication recomputes to the same bits on any machine.
"""

import hashlib
import math

import numpy as np

from .records import RESAMPLES


def every_case_once(cases: int) -> np.ndarray:
    return np.ones((1, cases), dtype=np.int64)


def resamples(cases: int, seed: int) -> np.ndarray:
    """Weights of the bootstrap's resamples, drawn from the SHAKE-256 stream of the seed's decimal digits."""
    stream = hashlib.shake_256(str(seed).encode()).digest(8 * RESAMPLES * cases)
    draws = (np.frombuffer(stream, "<u8") % cases).astype(np.int64).reshape(RESAMPLES, cases)
    return np.stack([np.bincount(sample, minlength=cases) for sample in draws])


def means(losses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    cases = losses.shape[1]
    if (weights == 1).all():
        return np.tile([math.fsum(row) / cases for row in losses.tolist()], (len(weights), 1))
    # A million calls of fsum are too slow, and a plain matrix product rounds differently from machine to
    # machine. So split each value into two integers, small enough that their products and sums are exact.
    bits = 52 - cases.bit_length()
    shift = bits - np.frexp(np.abs(losses).max(axis=1))[1]
    fraction, high = np.modf(np.ldexp(losses, shift[:, None]))
    low = np.rint(np.ldexp(fraction, bits))
    counts = weights.astype(float)
    return np.ldexp((counts @ high.T + np.ldexp(counts @ low.T, -bits)) / cases, -shift)


def medians(losses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    cases = losses.shape[1]
    ordered = (np.sort(np.repeat(losses, sample, axis=1)) for sample in weights)
    return np.stack([(values[:, (cases - 1) // 2] + values[:, cases // 2]) / 2 for values in ordered])


def maxima(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    by_case = np.ascontiguousarray(values.T)
    return np.stack([by_case[sample > 0].max(axis=0) for sample in weights])


def ranks(*keys: np.ndarray) -> np.ndarray:
    """Ranks along each row, by the first key and then the next. Equals share a rank: 1, 1, 3."""
    order = np.lexsort(keys[::-1]) if len(keys) > 1 else np.argsort(keys[0])
    differs = np.zeros(order.shape, dtype=bool)
    for key in keys:
        ordered = np.take_along_axis(key, order, axis=1)
        differs[:, 1:] |= ordered[:, 1:] != ordered[:, :-1]
    first_equal = np.maximum.accumulate(differs * np.arange(order.shape[1]), axis=1)
    result = np.empty_like(order)
    np.put_along_axis(result, order, first_equal + 1, axis=1)
    return result
