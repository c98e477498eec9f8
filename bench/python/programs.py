"""The whole programs, on arrays: for NumPy with SciPy, PyTorch and JAX."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from libraries import Call, Library

Array = Any


class Programs:
    """As NumPy and PyTorch write them."""

    def __init__(self, library: Library) -> None:
        self.library, self.xp = library, library.xp

    def prepare(self, name: str, arrays: list[np.ndarray], numbers: list) -> Call:
        program = getattr(self, name)
        return self.library.bind(lambda *given: program(*given, *numbers), arrays)

    def relax(self, start: Array, steps: int, inner: Callable[[Array], Array]) -> Array:
        a, b = start + 0, start + 0
        for _ in range(steps):
            b[(slice(1, -1),) * a.ndim] = inner(a)
            a, b = b, a
        return a

    def repeat(self, state: Array, times: int, step: Callable[[Array], Array]) -> Array:
        for _ in range(times):
            state = step(state)
        return state

    def jacobi_2d(self, start: Array, steps: int) -> Array:
        def inner(a: Array) -> Array:
            return (a[1:-1, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:] + a[2:, 1:-1] + a[:-2, 1:-1]) * 0.2

        return self.relax(start, steps, inner)

    def heat_3d(self, start: Array, steps: int) -> Array:
        def inner(a: Array) -> Array:
            twice = a[1:-1, 1:-1, 1:-1] * 2
            return (
                (a[2:, 1:-1, 1:-1] - twice + a[:-2, 1:-1, 1:-1]) * 0.125
                + (a[1:-1, 2:, 1:-1] - twice + a[1:-1, :-2, 1:-1]) * 0.125
                + (a[1:-1, 1:-1, 2:] - twice + a[1:-1, 1:-1, :-2]) * 0.125
                + a[1:-1, 1:-1, 1:-1]
            )

        return self.relax(start, steps, inner)

    def hdiff(self, field: Array, rate: Array) -> Array:
        def limited(flux: Array, slope: Array) -> Array:
            return self.xp.where(flux * slope > 0, 0, flux)

        inner = field[1:-1, 1:-1]
        around = field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2]
        lap = inner * 4 - around
        down = limited(lap[1:, 1:-1] - lap[:-1, 1:-1], inner[1:, 1:-1] - inner[:-1, 1:-1])
        across = limited(lap[1:-1, 1:] - lap[1:-1, :-1], inner[1:-1, 1:] - inner[1:-1, :-1])
        return field[2:-2, 2:-2] - (down[1:] - down[:-1] + across[:, 1:] - across[:, :-1]) * rate

    def horner(self, start: Array, coefficients: tuple[float, ...], times: int) -> Array:
        def step(x: Array) -> Array:
            total = x * coefficients[0] + coefficients[1]
            for coefficient in coefficients[2:]:
                total *= x
                total += coefficient
            return total

        return self.repeat(start, times, step)

    def black_scholes(
        self, price: Array, strike: Array, years: Array, rate: float, volatility: float
    ) -> Array:
        def normal_cdf(x: Array) -> Array:
            return self.library.special.erf(x * math.sqrt(0.5)) * 0.5 + 0.5

        spread = self.xp.sqrt(years) * volatility
        d1 = (self.xp.log(price / strike) + years * (rate + 0.5 * volatility**2)) / spread
        discounted = self.xp.exp(years * -rate) * strike
        return normal_cdf(d1) * price - normal_cdf(d1 - spread) * discounted

    def mandelbrot(self, re: Array, im: Array, steps: int) -> Array:
        xp, shape = self.xp, (len(im), len(re))

        def step(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            x, y, count = state
            xx, yy = x * x, y * y
            inside = xx + yy < 4
            next_x, next_y = xx - yy + re, x * y * 2 + im[:, None]
            return xp.where(inside, next_x, x), xp.where(inside, next_y, y), count + inside

        zeros = xp.zeros(shape, dtype=xp.float64)
        return self.repeat((zeros, zeros, xp.zeros(shape, dtype=xp.int32)), steps, step)[2]

    def nbody(self, x: Array, y: Array, z: Array, mass: Array, softening: float) -> Array:
        dx, dy, dz = x - x[:, None], y - y[:, None], z - z[:, None]
        square = dx * dx + dy * dy + dz * dz + softening
        pull = mass / (self.xp.sqrt(square) * square)
        return self.xp.stack([(along * pull).sum(1) for along in (dx, dy, dz)])

    def arc_distance(self, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
        xp = self.xp
        across = xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) * 0.5) ** 2
        h = xp.sin((lat2 - lat1) * 0.5) ** 2 + across
        return xp.arctan2(xp.sqrt(h), xp.sqrt(1 - h)) * 2

    def softmax_rows(self, a: Array) -> Array:
        return self.library.special.softmax(a, axis=1)

    def kmeans_step(self, points: Array, centres: Array) -> Array:
        labels = ((centres * centres).sum(1) - points @ centres.T * 2).argmin(1)
        return self.means(points, labels, len(centres))

    def means(self, points: Array, labels: Array, count: int) -> Array:
        raise NotImplementedError

    def cholesky_loop(self, a: Array) -> Array:
        low = self.xp.zeros_like(a)
        for i in range(len(a)):
            for j in range(i + 1):
                rest = a[i, j] - low[i, :j].dot(low[j, :j])
                low[i, j] = math.sqrt(rest) if i == j else rest / low[j, j]
        return low


class NumPy(Programs):
    def prepare(self, name: str, arrays: list[np.ndarray], numbers: list) -> Call:
        if name != "spmv":
            return super().prepare(name, arrays, numbers)
        from scipy.sparse import csr_array

        *parts, x = arrays
        matrix = csr_array(tuple(parts), shape=(len(parts[2]) - 1, len(x)))
        return lambda: matrix @ x

    def means(self, points: Array, labels: Array, count: int) -> Array:
        from scipy.sparse import csc_array

        members = csc_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
        return members @ points / np.bincount(labels, minlength=count)[:, None]


class PyTorch(Programs):
    def prepare(self, name: str, arrays: list[np.ndarray], numbers: list) -> Call:
        if name != "spmv":
            return super().prepare(name, arrays, numbers)
        values, columns, starts, x = map(self.xp.tensor, arrays)
        with warnings.catch_warnings(action="ignore"):
            matrix = self.xp.sparse_csr_tensor(starts, columns, values, (len(starts) - 1, len(x)))
        return lambda: matrix @ x

    def means(self, points: Array, labels: Array, count: int) -> Array:
        sums = points.new_zeros(count, points.shape[1]).index_add_(0, labels, points)
        return sums / labels.bincount(minlength=count)[:, None]


class Jax(Programs):
    """Its arrays cannot be written, and its loops are traced once."""

    def prepare(self, name: str, arrays: list[np.ndarray], numbers: list) -> Call:
        if name == "spmv":
            values, columns, starts, x = arrays
            count = len(starts) - 1
            arrays = [values, columns, np.repeat(np.arange(count), np.diff(starts)), x]
            numbers = [count]
        return super().prepare(name, arrays, numbers)

    def relax(self, start: Array, steps: int, inner: Callable[[Array], Array]) -> Array:
        return self.repeat(start, steps, lambda a: a.at[(slice(1, -1),) * a.ndim].set(inner(a)))

    def repeat(self, state: Array, times: int, step: Callable[[Array], Array]) -> Array:
        from jax.lax import fori_loop

        return fori_loop(0, times, lambda _, before: step(before), state)

    def means(self, points: Array, labels: Array, count: int) -> Array:
        from jax.ops import segment_sum

        return segment_sum(points, labels, count) / self.xp.bincount(labels, length=count)[:, None]

    def spmv(self, values: Array, columns: Array, rows: Array, x: Array, count: int) -> Array:
        from jax.ops import segment_sum

        return segment_sum(values * x[columns], rows, count, indices_are_sorted=True)


PROGRAMS = {"numpy": NumPy, "pytorch": PyTorch, "jax": Jax}
