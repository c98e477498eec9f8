"""Sorts, decompositions, transforms and other operations, as each library has them."""

import numpy as np
from inputs import uniform
from libraries import Call, Library, Work

MILLION = 1_000_000
BINS = 10_000


def inputs(row: str) -> list[np.ndarray]:
    def complex_uniform(seed: int, *shape: int) -> np.ndarray:
        return uniform(seed, *shape) + 1j * uniform(seed + 1, *shape)

    match row:
        case "sort":
            return [uniform(0, MILLION)]
        case "sort_f32":
            return [uniform(0, MILLION).astype(np.float32)]
        case "svd_512":
            return [uniform(0, 512, 512)]
        case "eigh_512":
            return [uniform(0, 512, 512) + uniform(0, 512, 512).T]
        case "eig_256":
            return [uniform(0, 256, 256)]
        case "fft2":
            return [complex_uniform(0, 1024, 1024)]
        case "rfft_rows":
            return [uniform(0, 4096, 1024)]
        case "inverse_batch":
            return [uniform(0, 100_000, 3, 3) + 3 * np.eye(3)]
        case "lgamma":
            return [(uniform(0, MILLION) - 0.5) * 20]
        case "floor_divide":
            return [((uniform(0, MILLION) - 1) * 1e12).astype(np.int64)]
        case "add_at":
            return [((uniform(0, MILLION) - 0.5) * BINS).astype(np.int64), uniform(1, MILLION)]
        case "complex_mul":
            return [complex_uniform(0, MILLION), complex_uniform(2, MILLION)]
    return []


def shared(library: Library) -> dict[str, Work]:
    xp = library.xp
    return {
        "sort": xp.sort,
        "svd_512": lambda a: xp.linalg.svd(a)[1],
        "eigh_512": lambda a: xp.linalg.eigh(a)[0],
        # The eigenvalues come in no fixed order.
        "eig_256": lambda a: abs(xp.linalg.eig(a)[0]).sum(),
        "fft2": xp.fft.fft2,
        "rfft_rows": xp.fft.rfft,
        "inverse_batch": xp.linalg.inv,
        "lgamma": library.special.gammaln,
        "floor_divide": lambda a: a // 7,
        "complex_mul": lambda a, b: a * b,
    }


def numpy() -> dict[str, Work]:
    import scipy.fft

    def add_at(indices: np.ndarray, values: np.ndarray) -> np.ndarray:
        table = np.zeros(BINS)
        np.add.at(table, indices, values)
        return table

    return {
        "fft2": lambda a: scipy.fft.fft2(a, workers=-1),
        "rfft_rows": lambda a: scipy.fft.rfft(a, workers=-1),
        "add_at": add_at,
    }


def pytorch() -> dict[str, Work]:
    import torch

    return {
        "sort": lambda a: a.sort().values,
        "add_at": lambda at, values: values.new_zeros(BINS).scatter_add_(0, at, values),
        "lgamma": torch.lgamma,
    }


def jax() -> dict[str, Work]:
    import jax.numpy as jnp

    return {"add_at": lambda at, values: jnp.zeros(BINS).at[at].add(values)}


OWN = {"numpy": numpy, "pytorch": pytorch, "jax": jax}


def prepare(name: str, library: Library, row: str) -> Call | None:
    work = (shared(library) | OWN[name]()).get(row.removesuffix("_f32"))
    return work and library.bind(work, inputs(row))
