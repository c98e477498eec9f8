"""The everyday functions, as each library has them."""

from functools import partial

import numpy as np
from inputs import uniform
from libraries import Call, Work

MILLION = 1_000_000
FRACTIONS = (0.05, 0.5, 0.95)


def inputs(row: str) -> list[np.ndarray]:
    match row:
        case "median" | "histogram":
            return [uniform(0, 10 * MILLION)]
        case "quantile_rows":
            return [uniform(0, 10_000, 500), np.array(FRACTIONS)]
        case "nanmean":
            return [np.where(uniform(1, 4096, 4096) < 0.51, np.nan, uniform(0, 4096, 4096))]
        case "cov":
            return [uniform(0, 100_000, 64)]
        case "cdist":
            return [uniform(0, 2000, 32), uniform(1, 2000, 32)]
        case "convolve":
            return [uniform(0, MILLION), uniform(1, 65)]
    return []


def numpy() -> dict[str, Work]:
    from scipy.spatial.distance import cdist

    return {
        "median": np.median,
        "quantile_rows": partial(np.quantile, axis=1),
        "nanmean": partial(np.nanmean, axis=0),
        "histogram": lambda a: np.histogram(a, 100)[0],
        "cov": partial(np.cov, rowvar=False),
        "cdist": cdist,
        "convolve": np.convolve,
        "gamma_draws": partial(np.random.default_rng(1).standard_gamma, 2.5, MILLION),
    }


def pytorch() -> dict[str, Work]:
    import torch

    def convolve(a: torch.Tensor, taps: torch.Tensor) -> torch.Tensor:
        return torch.conv1d(a[None], taps.flip(0)[None, None], padding=len(taps) - 1)[0]

    torch.manual_seed(1)
    gamma = torch.distributions.Gamma(torch.tensor(2.5, dtype=torch.float64), 1.0)
    return {
        "median": torch.median,
        "quantile_rows": partial(torch.quantile, dim=1),
        "nanmean": partial(torch.nanmean, dim=0),
        "histogram": partial(torch.histc, bins=100),
        "cov": lambda a: torch.cov(a.T),
        # Its default goes through a product, which loses the digits of close points.
        "cdist": partial(torch.cdist, compute_mode="donot_use_mm_for_euclid_dist"),
        "convolve": convolve,
        "gamma_draws": partial(gamma.sample, (MILLION,)),
    }


def jax() -> dict[str, Work]:
    import jax.numpy as jnp
    from jax import random

    return {
        "median": jnp.median,
        "quantile_rows": partial(jnp.quantile, axis=1),
        "nanmean": partial(jnp.nanmean, axis=0),
        "histogram": lambda a: jnp.histogram(a, 100)[0],
        "cov": partial(jnp.cov, rowvar=False),
        "cdist": lambda a, b: jnp.sqrt(((a[:, None] - b) ** 2).sum(-1)),
        "convolve": jnp.convolve,
        "gamma_draws": lambda: random.gamma(random.key(1), 2.5, (MILLION,)),
    }


def with_numba(row: str) -> Call:
    """Numba's own forms of NumPy's functions."""
    from numba import njit

    work = {
        "median": lambda a: np.median(a),
        "histogram": lambda a: np.histogram(a, 100)[0],
        "cov": lambda a: np.cov(a, rowvar=False),
        "convolve": lambda a, taps: np.convolve(a, taps),
        "gamma_draws": lambda rng: rng.standard_gamma(2.5, MILLION),
    }
    return partial(njit(work[row]), *inputs(row) or [np.random.default_rng(1)])


FUNCTIONS = {"numpy": numpy, "pytorch": pytorch, "jax": jax}
