"""One-sided paired Wilcoxon signed-rank tests between all entries, by the normal approximation."""

from statistics import NormalDist

import numpy as np

from .records import ALPHA

PAIRS_IN_CACHE = 64


def p_values(losses: np.ndarray) -> np.ndarray:
    """p[i, j], against the alternative that entry i is better than entry j.

    As in challengeR: cases on which the two are equal are dropped, with corrections for ties and continuity.
    """
    from scipy.special import ndtr

    entries, cases = losses.shape
    p = np.ones((entries, entries))
    for i in range(entries - 1):
        differences = losses[i + 1 :] - losses[i]
        signed, squares = _rank_sums(differences)
        # Dropping the zeros, which share the lowest ranks, lowers every other rank by their number.
        zeros = np.count_nonzero(differences == 0, axis=1).astype(float)
        signed -= zeros * np.sign(differences).sum(axis=1)
        others = cases - zeros
        squares -= zeros * (zeros + 1) ** 2 / 4 + zeros * others * (others + 1) + others * zeros**2
        with np.errstate(divide="ignore"):  # equal on every case: z is -inf, and p is 1
            p[i, i + 1 :] = ndtr((1 - signed) / np.sqrt(squares))
            p[i + 1 :, i] = ndtr((1 + signed) / np.sqrt(squares))
    return p


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment over all ordered pairs of different entries."""
    pairs = ~np.eye(len(p), dtype=bool)
    raw = p[pairs]
    order = np.argsort(raw)
    raw[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    adjusted = np.ones_like(p)
    adjusted[pairs] = np.minimum(raw, 1)
    return adjusted


def wins(losses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How many others each entry beats significantly, in each sample.

    Dropping zeros, correcting for ties and Holm's adjustment can each turn a worse result into one more win.
    So this test ranks the zeros with the rest (Pratt), and compares with a bound that only the number of
    cases sets.
    """
    entries = len(losses)
    sizes = weights.sum(axis=1, dtype=float)  # they differ where patients are resampled
    bound = 1 + NormalDist().inv_cdf(1 - ALPHA) * np.sqrt(sizes * (sizes + 1) * (2 * sizes + 1) / 6)
    largest = int(sizes.max())
    counts = np.zeros((entries, len(weights)), dtype=np.int64)
    resampled = (weights != 1).any()
    by_case = np.ascontiguousarray(weights.T, dtype=np.min_scalar_type(-largest * (largest + 1) - 1))
    block = PAIRS_IN_CACHE if resampled else entries
    for i in range(entries - 1):
        for start in range(i + 1, entries, block):
            differences = losses[start : start + block] - losses[i]
            signed = (
                _resampled_sums(differences, by_case) if resampled else _rank_sums(differences)[0][:, None]
            )
            counts[i] += np.count_nonzero(signed > bound, axis=0)
            counts[start : start + block] += signed < -bound
    return counts.T


def _resampled_sums(differences: np.ndarray, by_case: np.ndarray) -> np.ndarray:
    """Each row's sum of signed mid-ranks in each sample, with no sort per sample."""

    def in_this_order(signs: np.ndarray, order: np.ndarray) -> np.ndarray:
        below = np.zeros((len(order), by_case.shape[1]), dtype=by_case.dtype)
        twice = np.zeros_like(below)
        for case, sign in zip(order.T, np.take_along_axis(signs, order, axis=1).T, strict=True):
            copies = by_case[case]  # they take the ranks from below + 1 to below + copies
            ends = below + 1
            below += copies
            ends += below
            ends *= copies
            ends *= sign[:, None]
            twice += ends
        return twice / 2

    # Mid-ranks give the mean of two orders: negative before positive among equal magnitudes, and after.
    magnitudes = np.abs(differences)
    signs = np.sign(differences).astype(by_case.dtype)
    before = np.lexsort((signs, magnitudes))
    after = np.lexsort((-signs, magnitudes))
    signed = in_this_order(signs, before)
    tied = (before != after).any(axis=1)
    if tied.any():
        signed[tied] = (signed[tied] + in_this_order(signs[tied], after[tied])) / 2
    return signed


def _rank_sums(differences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the sum of the signed mid-ranks of its magnitudes and the sum of their squares."""
    # Magnitudes sort as their bits do. With the sign in the lowest bit, one sort orders both.
    keys = differences.view(np.uint64) << np.uint64(1)
    keys |= differences < 0
    keys.sort()
    positions = np.arange(1.0, keys.shape[1] + 1)
    negative = keys.astype(np.uint8) & 1
    signed = positions.sum() - 2 * np.einsum("ij,j->i", negative, positions)
    squares = np.full(len(keys), (positions**2).sum())

    keys >>= np.uint64(1)
    repeats = keys[:, 1:] == keys[:, :-1]
    tied = np.flatnonzero(repeats.any(axis=1) | (keys[:, 0] == 0))
    if len(tied):
        starts = np.ones((len(tied), len(positions)), dtype=bool)
        starts[:, 1:] = ~repeats[tied]
        first = np.flatnonzero(starts)
        lengths = np.diff(first, append=starts.size)
        midranks = np.repeat(first % len(positions) + (lengths + 1) / 2, lengths).reshape(starts.shape)
        signs = (1 - 2 * negative[tied].view(np.int8)) * (keys[tied] != 0)
        signed[tied] = np.einsum("ij,ij->i", signs, midranks)
        squares[tied] = np.einsum("ij,ij->i", midranks, midranks)
    return signed, squares
