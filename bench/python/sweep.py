"""NumPy's side of the sweep."""

from functools import lru_cache, partial

import numpy as np
from inputs import uniform
from libraries import Call
from scipy import special

DTYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64, "u8": np.uint8, "i64": np.int64}

# What is added to the operand to bring it into a function's domain.
SHIFTS = {"asin": -1, "acos": -1, "atanh": -1, "erfinv": -1, "acosh": 2, "lgamma": 2, "digamma": 2}

# The functions that NumPy leaves to SciPy, with their names there.
SPECIAL = {"erf": "erf", "erfc": "erfc", "lgamma": "gammaln", "digamma": "digamma"}
SPECIAL |= {name: name for name in ("gamma", "erfinv", "ndtr", "ndtri", "logit", "i0")}


def values(dtype: str, seed: int, *shape: int) -> np.ndarray:
    x = uniform(seed, *shape)
    match dtype:
        case "u8" | "i64":
            return ((x - 0.5) * 250).astype(DTYPES[dtype])
        case "f16":
            return x.astype(np.float32).astype(np.float16)
        case "bf16":
            from ml_dtypes import bfloat16

            return x.astype(np.float32).astype(bfloat16)
        case "c64":
            return x + 1j * (2 - x)
    return x.astype(DTYPES[dtype], copy=False)


@lru_cache(maxsize=1)
def matrices(dtype: str, layout: str, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    match layout:
        case "transposed":
            a = values(dtype, 0, columns, rows).T
        case "reversed":
            a = values(dtype, 0, rows, columns)[:, ::-1]
        case "broadcast":
            a = np.broadcast_to(values(dtype, 0, columns), (rows, columns))
        case _:
            a = values(dtype, 0, rows, columns)
    return a, values(dtype, 1, rows, columns)


def scattered(count: int) -> np.ndarray:
    """As many indices as an axis of `count` has, in no order."""
    return ((uniform(2, count) - 0.5) * count).astype(np.int64)


def softmax(a: np.ndarray) -> np.ndarray:
    e = np.exp(a - a.max(axis=1, keepdims=True))
    e /= e.sum(axis=1, keepdims=True)
    return e


def layer_norm(a: np.ndarray) -> np.ndarray:
    centred = a - a.mean(1, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(1, keepdims=True) + 1e-5) + 1


def add_at(indices: np.ndarray, terms: np.ndarray) -> np.ndarray:
    table = np.zeros_like(terms)
    np.add.at(table, indices, terms)
    return table


def prepare(operation: str, dtype: str, layout: str, shape: list[int], images: list[int]) -> Call:
    rows, columns = shape
    a, b = matrices(dtype, layout, rows, columns)
    match operation:
        case "add" | "multiply" | "divide" | "less" | "pow" | "atan2":
            return partial(getattr(np, operation), a, b)
        case "hypot" | "logaddexp" | "remainder":
            return partial(getattr(np, operation), a, b)
        case "scale":
            return lambda: a * 2.5
        case "where":
            return partial(np.where, b < 1, a, b)
        case "to_float":
            return partial(a.astype, np.float64 if dtype == "f32" else np.float32)
        case "to_i32":
            return partial(a.astype, np.int32)
        case "sigmoid":
            return lambda: 1 / (1 + np.exp(-a))
        case "norm":
            return partial(np.linalg.norm, a)
        case "count_nonzero":
            return partial(np.count_nonzero, a)
        case "sum" | "max" | "argmax" | "mean" | "var":
            return getattr(a, operation)
        case "sum_axis0":
            return partial(a.sum, 0)
        case "sum_axis1" if dtype == "bf16":
            # Summed in its own type, a long row would stop growing.
            return lambda: a.sum(1, np.float32).astype(a.dtype)
        case "sum_axis1":
            return partial(a.sum, 1, a.dtype)
        case "softmax":
            return partial(softmax, a)
        case "cumsum_axis0" | "cumsum_axis1":
            return partial(a.cumsum, int(operation[-1]))
        case "sort":
            return partial(np.sort, a)
        case "take_rows":
            return partial(a.__getitem__, scattered(rows))
        case "take_columns":
            return partial(a.take, scattered(columns), 1)
        case "concat":
            return partial(np.concatenate, (a, b), 1)
        case "matvec":
            return partial(np.matmul, a, values(dtype, 2, columns))
        case "skinny":
            return partial(np.matmul, a, values(dtype, 2, columns, 4))
        case "copy":
            return a.copy
        case "nchw_to_nhwc":
            return a.reshape(images).transpose(0, 2, 3, 1).copy
        case "floor_divide":
            return lambda: a // 7
        case "xlogy" | "gammainc":
            return partial(getattr(special, operation), a, b)
        case "ndtri" | "logit":
            a = a * 0.5
        case "gelu":
            return lambda: a * special.ndtr(a)
        case "median":
            return partial(np.median, a)
        case "median_axis1":
            return partial(np.median, a, 1)
        case "nanmean_axis0":
            return partial(np.nanmean, a, 0)
        case "histogram":
            return lambda: np.histogram(a, 16, (0, 2))[0]
        case "less_row_max":
            return lambda: a - a.max(1, keepdims=True)
        case "segment_sum":
            return partial(np.add.reduceat, b.ravel(), np.arange(0, b.size, 10))
        case "layer_norm":
            return partial(layer_norm, a)
        case "rfft_axis1":
            return partial(np.fft.rfft, a)
        case "convolve":
            return partial(np.convolve, b.ravel(), values(dtype, 2, 5))
        case "interp":
            return partial(np.interp, a, np.linspace(0, 2, 17), values(dtype, 2, 17))
        case "trapezoid":
            return partial(np.trapezoid, a)
        case "add_at":
            return partial(add_at, scattered(b.size), b.ravel())
    shifted = a + SHIFTS[operation] if operation in SHIFTS else a
    if operation in SPECIAL:
        return partial(getattr(special, SPECIAL[operation]), shifted)
    return partial(getattr(np, operation), shifted)
