"""The whole programs, as loops for Numba."""

import math
from collections.abc import Callable
from functools import partial
from timeit import repeat

import numpy as np
from libraries import Call
from numba import njit, prange
from numpy import ndarray


def prepare(name: str, arrays: list[ndarray], numbers: list) -> Call:
    """The quicker of the program on one thread and on all."""
    program: Callable[..., ndarray] = globals()[name]
    threads = [False, True] if "prange" in program.__code__.co_names else [False]
    compiled = [njit(program, parallel=choice, error_model="numpy") for choice in threads]
    calls = [partial(function, *arrays, *numbers) for function in compiled]
    return min(calls, key=lambda call: min(repeat(call, number=1, repeat=20)))


def jacobi_2d(start: ndarray, steps: int) -> ndarray:
    a, b = start.copy(), start.copy()
    for _ in range(steps):
        for i in prange(1, a.shape[0] - 1):
            above, row, below, out = a[i - 1], a[i], a[i + 1], b[i]
            for j in range(len(row) - 2):
                out[j + 1] = (row[j + 1] + row[j] + row[j + 2] + below[j + 1] + above[j + 1]) * 0.2
        a, b = b, a
    return a


def heat_3d(start: ndarray, steps: int) -> ndarray:
    a, b, n = start.copy(), start.copy(), len(start) - 2
    for _ in range(steps):
        for i in prange(n):
            for j in range(n):
                for k in range(n):
                    twice = a[i + 1, j + 1, k + 1] * 2
                    b[i + 1, j + 1, k + 1] = (
                        (a[i + 2, j + 1, k + 1] - twice + a[i, j + 1, k + 1]) * 0.125
                        + (a[i + 1, j + 2, k + 1] - twice + a[i + 1, j, k + 1]) * 0.125
                        + (a[i + 1, j + 1, k + 2] - twice + a[i + 1, j + 1, k]) * 0.125
                        + a[i + 1, j + 1, k + 1]
                    )
        a, b = b, a
    return a


@njit(inline="always")
def laplacian(f: ndarray, i: int, j: int, k: int) -> float:
    return f[i, j, k] * 4 - (f[i + 1, j, k] + f[i - 1, j, k] + f[i, j + 1, k] + f[i, j - 1, k])


@njit(inline="always")
def flux(f: ndarray, i: int, j: int, k: int, di: int, dj: int) -> float:
    change = laplacian(f, i + di, j + dj, k) - laplacian(f, i, j, k)
    return 0.0 if change * (f[i + di, j + dj, k] - f[i, j, k]) > 0 else change


def hdiff(field: ndarray, rate: ndarray) -> ndarray:
    out = np.empty_like(rate)
    for i in prange(rate.shape[0]):
        f = field[i : i + 5]
        for j in range(rate.shape[1]):
            for k in range(rate.shape[2]):
                outflow = flux(f, 2, j + 2, k, 1, 0) - flux(f, 1, j + 2, k, 1, 0)
                outflow = outflow + flux(f, 2, j + 2, k, 0, 1) - flux(f, 2, j + 1, k, 0, 1)
                out[i, j, k] = f[2, j + 2, k] - outflow * rate[i, j, k]
    return out


def horner(start: ndarray, coefficients: tuple[float, ...], times: int) -> ndarray:
    x = start.copy()
    for _ in range(times):
        for i in prange(len(x)):
            total = np.float32(coefficients[0])
            for k in range(1, len(coefficients)):
                total = total * x[i] + np.float32(coefficients[k])
            x[i] = total
    return x


@njit(inline="always")
def normal_cdf(x: float) -> float:
    return math.erf(x * math.sqrt(0.5)) * 0.5 + 0.5


def black_scholes(
    price: ndarray, strike: ndarray, years: ndarray, rate: float, volatility: float
) -> ndarray:
    out = np.empty_like(price)
    for i in prange(len(out)):
        spread = math.sqrt(years[i]) * volatility
        d1 = (math.log(price[i] / strike[i]) + years[i] * (rate + 0.5 * volatility**2)) / spread
        discounted = math.exp(years[i] * -rate) * strike[i]
        out[i] = normal_cdf(d1) * price[i] - normal_cdf(d1 - spread) * discounted
    return out


def mandelbrot(re: ndarray, im: ndarray, steps: int) -> ndarray:
    shape = (len(im), len(re))
    x, y, count = np.zeros(shape), np.zeros(shape), np.zeros(shape, np.int32)
    for _ in range(steps):
        for i in prange(len(im)):
            for j in range(len(re)):
                xx, yy = x[i, j] * x[i, j], y[i, j] * y[i, j]
                inside = xx + yy < 4
                y[i, j] = x[i, j] * y[i, j] * 2 + im[i] if inside else y[i, j]
                x[i, j] = xx - yy + re[j] if inside else x[i, j]
                count[i, j] += inside
    return count


def nbody(x: ndarray, y: ndarray, z: ndarray, mass: ndarray, softening: float) -> ndarray:
    out = np.empty((3, len(x)))
    for i in prange(len(x)):
        ax = ay = az = 0.0
        for j in range(len(x)):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            square = dx * dx + dy * dy + dz * dz + softening
            pull = mass[j] / (math.sqrt(square) * square)
            ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
        out[0, i], out[1, i], out[2, i] = ax, ay, az
    return out


def arc_distance(lat1: ndarray, lon1: ndarray, lat2: ndarray, lon2: ndarray) -> ndarray:
    out = np.empty_like(lat1)
    for i in prange(len(out)):
        across = math.cos(lat1[i]) * math.cos(lat2[i]) * math.sin((lon2[i] - lon1[i]) * 0.5) ** 2
        h = math.sin((lat2[i] - lat1[i]) * 0.5) ** 2 + across
        out[i] = math.atan2(math.sqrt(h), math.sqrt(1 - h)) * 2
    return out


def softmax_rows(a: ndarray) -> ndarray:
    out = np.empty_like(a)
    for i in prange(len(a)):
        greatest, total = a[i].max(), 0.0
        for j in range(a.shape[1]):
            out[i, j] = np.exp(a[i, j] - greatest)
            total += out[i, j]
        out[i] /= np.float32(total)
    return out


def kmeans_step(points: ndarray, centres: ndarray) -> ndarray:
    lengths, products = (centres * centres).sum(1), points @ centres.T
    labels = np.empty(len(points), np.int64)
    for i in prange(len(points)):
        best, least = 0, math.inf
        for k in range(len(centres)):
            distance = lengths[k] - products[i, k] * 2
            if distance < least:
                best, least = k, distance
        labels[i] = best
    sums, counts = np.zeros_like(centres), np.zeros((len(centres), 1))
    for i, label in enumerate(labels):
        counts[label, 0] += 1
        for j in range(points.shape[1]):
            sums[label, j] += points[i, j]
    return sums / counts


def spmv(values: ndarray, columns: ndarray, starts: ndarray, x: ndarray) -> ndarray:
    out = np.empty(len(starts) - 1)
    for i in prange(len(out)):
        total = 0.0
        for at in range(starts[i], starts[i + 1]):
            total += values[at] * x[columns[at]]
        out[i] = total
    return out


def cholesky_loop(a: ndarray) -> ndarray:
    low = np.zeros_like(a)
    for i in range(len(a)):
        for j in range(i + 1):
            rest = a[i, j] - np.dot(low[i, :j], low[j, :j])
            low[i, j] = math.sqrt(rest) if i == j else rest / low[j, j]
    return low
