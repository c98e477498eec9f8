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


def of_program(name: str) -> tuple[list[np.ndarray], list] | None:
    """The arrays that a whole program takes, and then its numbers."""

    def several(count: int, *shape: int) -> list[np.ndarray]:
        return [uniform(seed, *shape) for seed in range(count)]

    match name:
        case "jacobi_2d":
            return several(1, 350, 350), [80]
        case "heat_3d":
            return several(1, 50, 50, 50), [50]
        case "hdiff":
            return [uniform(0, 132, 132, 80), uniform(1, 128, 128, 80)], []
        case "horner":
            coefficients = (1e-5, -2e-5, 3e-5, -1e-4, 2e-4, -3e-4, 5e-4, 0.999, 1e-3)
            return [uniform(0, 32_000).astype(np.float32)], [coefficients, 100]
        case "black_scholes":
            return several(3, 1_000_000), [0.02, 0.3]
        case "mandelbrot":
            return [np.arange(300) / 100 - 2, np.arange(300) / 100 - 1.5], [100]
        case "nbody":
            return several(4, 1000), [0.01]
        case "arc_distance":
            return several(4, 1_000_000), []
        case "softmax_rows":
            return [uniform(0, 64, 50_000).astype(np.float32)], []
        case "kmeans_step":
            return [uniform(0, 100_000, 16), uniform(1, 32, 16)], []
        case "spmv":
            columns = ((uniform(1, 1_000_000) - 0.5) * 100_000).astype(np.int64)
            starts = np.arange(100_001) * 10
            starts[1:-1] += ((uniform(2, 99_999) - 1) * 10).astype(np.int64)
            return [uniform(0, 1_000_000), columns, starts, uniform(3, 100_000)], []
        case "cholesky_loop":
            return [positive_definite(150)], []
    return None
