"""Write the special functions' values: mpmath's within each region, and SciPy's at the edges.

    pip install numpy scipy mpmath
    python tests/scripts/special_values.py 12 > tests/golden/special_values.txt

The number counts the points of a region.
A line holds a function, a region, the arguments and the value.
"""

import itertools
import sys
from collections.abc import Callable, Iterator

import mpmath as mp
import numpy as np
import scipy.special

mp.mp.prec = 300
Function = Callable[..., mp.mpf]

EDGES = [np.nan, -np.inf, -1.0, 0.0, 0.5, 1.0, np.inf]
# These shapes of the beta function are refused, or stand for a limit, as SciPy's versions please.
DEGENERATE = (0.0, np.inf)


def lower_tail(log_density: Function, x: mp.mpf, mode: mp.mpf, spread: mp.mpf) -> mp.mpf:
    """The chance below `x`, of a narrow bell, by integrating away from its top."""
    step = spread / max(1, abs(x - mode) / spread) * (1 if x > mode else -1)
    with mp.workprec(160):
        ends = [x + step * k for k in (0, 1, 3, 7, 15, 30, 60)]
        area = mp.quad(lambda t: mp.exp(log_density(t) - log_density(x)), ends)
    area *= mp.exp(log_density(x))
    return 1 - area if x > mode else -area


def gammainc(a: mp.mpf, x: mp.mpf) -> mp.mpf:
    if a < 1e4:
        return mp.gammainc(a, 0, x, regularized=True)
    scale = mp.loggamma(a)
    return lower_tail(lambda t: (a - 1) * mp.log(t) - t - scale, x, a, mp.sqrt(a))


def gammaincc(a: mp.mpf, x: mp.mpf) -> mp.mpf:
    return mp.gammainc(a, x, regularized=True) if a < 1e4 else 1 - gammainc(a, x)


def betaln(a: mp.mpf, b: mp.mpf) -> mp.mpf:
    with mp.workprec(1200):
        return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


def betainc(a: mp.mpf, b: mp.mpf, x: mp.mpf) -> mp.mpf:
    if min(a, b) < 1e4:
        return mp.betainc(a, b, 0, x, regularized=True)
    scale, spread = betaln(a, b), mp.sqrt(a * b / (a + b) ** 3)
    return lower_tail(
        lambda t: (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - scale, x, a / (a + b), spread
    )


def ndtri(p: mp.mpf) -> mp.mpf:
    return mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), scipy.special.ndtri(float(p)))


ORACLES: dict[str, Function] = {
    "gamma": mp.gamma,
    "erfinv": mp.erfinv,
    "erfcx": lambda x: mp.erfc(x) * mp.exp(x * x),
    "ndtr": mp.ncdf,
    "log_ndtr": lambda x: mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x)),
    "ndtri": ndtri,
    "logit": lambda p: mp.log(p / (1 - p)),
    "i0": lambda x: mp.besseli(0, x),
    "i1": lambda x: mp.besseli(1, x),
    "i0e": lambda x: mp.besseli(0, x) * mp.exp(-abs(x)),
    "i1e": lambda x: mp.besseli(1, x) * mp.exp(-abs(x)),
    "xlogy": lambda x, y: x * mp.log(y),
    "xlog1py": lambda x, y: x * mp.log1p(y),
    "betaln": betaln,
    "gammainc": gammainc,
    "gammaincc": gammaincc,
    "betainc": betainc,
}


def regions(count: int) -> Iterator[tuple[str, str, list[np.ndarray]]]:
    rng = np.random.default_rng(1)

    def even(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, count)

    def powers(low: float, high: float) -> np.ndarray:
        return 10 ** even(low, high)

    def signed(low: float, high: float) -> np.ndarray:
        return powers(low, high) * rng.choice([-1, 1], count)

    chances = [even(0, 1), powers(-300, 0), 1 - powers(-15, 0), 0.5 + signed(-15, -0.4)]
    whole = {
        "gamma": [even(-170, 171), signed(-300, 1)],
        "erfinv": [even(-1, 1), *chances[1:3]],
        "erfcx": [even(-26, 30), signed(-20, 1), powers(0, 20)],
        "ndtr": [even(-37, 8), signed(-20, 1)],
        "log_ndtr": [even(-10, 37), -powers(-5, 20)],
        "ndtri": chances,
        "logit": chances,
        **{name: [even(-700, 700), signed(-20, 2)] for name in ("i0", "i1")},
        **{name: [even(-30, 30), signed(-20, 20)] for name in ("i0e", "i1e")},
    }
    for name, parts in whole.items():
        yield name, "all", [np.concat(parts)]
    for name in ("xlogy", "xlog1py"):
        yield name, "all", [signed(-9, 9), powers(-20, 20)]
    for top in (2, 12, 300):
        yield "betaln", "all", [powers(-top, top), powers(-top, top)]
    for name in ("gammainc", "gammaincc"):
        yield name, "small", [powers(-10, 0), powers(-10, 2)]
        yield name, "small", [powers(-1, 2), powers(-1, 2.5)]
        for a in (powers(2, 4), powers(4, 6), powers(6, 15)):
            yield name, "large", [a, a + even(-8, 8) * np.sqrt(a)]
    yield "betainc", "small", [powers(-3, 2), powers(-3, 2), even(0, 1)]
    yield "betainc", "small", [powers(0, 2), powers(0, 2), even(0, 1)]
    for low, high in ((2, 3), (4, 8), (8, 13)):
        a, b = powers(low, high), powers(low, high)
        x = a / (a + b) + even(-4, 4) * np.sqrt(a * b / (a + b) ** 3)
        yield "betainc", "large", [a, b, x]
    a, b = powers(-1, 2), powers(3, 15)
    yield "betainc", "uneven", [a, b, a / b * even(0, 3)]


def at_edge(name: str, point: tuple[float, ...]) -> float:
    """SciPy's value, but NaN for NaN, and a limit where it gives NaN for one."""
    if np.isnan(point).any() and name == "betaln":
        return np.nan
    limits = {"i0": abs(point[0]), "i1": point[0], "betaln": -np.inf}
    value = getattr(scipy.special, name)(*point)
    return limits.get(name, value) if np.isnan(value) and np.isinf(point).all() else value


def main(count: int) -> None:
    arity = {}
    for name, region, columns in regions(count):
        arity[name] = len(columns)
        for point in zip(*columns, strict=True):
            print(name, region, *point, float(ORACLES[name](*map(mp.mpf, point))))
    for name, length in arity.items():
        for point in itertools.product(EDGES, repeat=length):
            if name != "betainc" or not any(shape in DEGENERATE for shape in point[:2]):
                print(name, "edge", *point, at_edge(name, point))


if __name__ == "__main__":
    main(int(sys.argv[1]))
