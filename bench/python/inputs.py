"""The inputs, the same as `src/bin/bench/inputs.rs` makes."""

import math

import numpy as np

_streams: dict[int, np.ndarray] = {}


def uniform(seed: int, *shape: int) -> np.ndarray:
    """Values in [0.5, 1.5): SplitMix64's mixing function, of the seed and the position."""
    count = math.prod(shape)
    if len(_streams.get(seed, ())) < count:
        z = (np.arange(1, count + 1, dtype=np.uint64) + (seed << 32)) * 0x9E3779B97F4A7C15
        z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9
        z = (z ^ (z >> 27)) * 0x94D049BB133111EB
        _streams[seed] = ((z ^ (z >> 31)) >> 12) / 2**52 + 0.5
    return _streams[seed][:count].reshape(shape).copy()


def positive_definite(side: int) -> np.ndarray:
    """A symmetric matrix with a dominant diagonal."""
    a = uniform(0, side, side)
    return (a + a.T) / 2 + side * np.eye(side)
