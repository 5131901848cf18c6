"""Random streams that tell nothing about each other.

This code is public, and a generator's state can be worked out from enough of its output. NumPy's own ways to
derive streams from a seed were not made to be one-way, so a training case could then lead back to the seed
and on to the test cases. A keyed hash between the seed and each stream closes that route.
"""

import hmac
import secrets

import numpy as np


def new_seed() -> str:
    """256 random bits. Nothing stores them."""
    return secrets.token_hex(32)


def stream(seed: str, *names: object) -> np.random.Generator:
    """The generator for one purpose, such as `stream(seed, "ct", "test", 17)`."""
    digest = hmac.digest(seed.encode(), "/".join(map(str, names)).encode(), "sha256")
    return np.random.default_rng(int.from_bytes(digest))
