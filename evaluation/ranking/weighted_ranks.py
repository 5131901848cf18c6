"""The inner loop of resampling significant wins: pairs x cases x resamples, with no sort per resample."""

import numpy as np
from numba import njit


@njit(cache=True)
def signed_rank_sums(differences: np.ndarray, order: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(pairs, samples). `order` sorts each row's magnitudes; `weights` is (cases, samples)."""
    cases, samples = weights.shape
    twice = np.zeros((len(differences), samples))
    below = np.empty(samples, dtype=np.int32)
    tied = np.zeros(samples, dtype=np.int32)
    net = np.zeros(samples, dtype=np.int32)
    for pair in range(len(differences)):
        below[:] = 0
        total = twice[pair]
        for k in range(cases):
            difference = differences[pair, order[pair, k]]
            weight = weights[order[pair, k]]
            sign = np.int32(np.sign(difference))
            if k + 1 < cases and abs(differences[pair, order[pair, k + 1]]) == abs(difference):
                for s in range(samples):
                    tied[s] += weight[s]
                    net[s] += sign * weight[s]
                continue
            for s in range(samples):  # the end of a run of equal magnitudes, which share a mid-rank
                run = np.int32(tied[s] + weight[s])
                total[s] += float(np.int32(net[s] + sign * weight[s])) * np.int32(2 * below[s] + run + 1)
                below[s] += run
                tied[s] = net[s] = 0
    return twice / 2
