"""Prints `src/math/polynomials.rs`: minimax polynomials, by Remez exchange on a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

import mpmath as mp
import numpy as np

mp.mp.dps = 60
Curve = Callable[[mp.mpf], mp.mpf]
GRID_POINTS = 400
# Later coefficients make up for the rounding of this many leading ones.
COMPENSATED = 3
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)


@dataclass
class Fit:
    """`weight` turns an error in the polynomial into a relative error in the result."""

    name: str
    identity: str
    target: Curve
    weight: Curve
    intervals: tuple[tuple[float, float], tuple[float, float]]
    terms: tuple[int, int]


def of_square(curve: Curve) -> Curve:
    return lambda z: curve(mp.sqrt(z))


def gamma_quotient(u: mp.mpf) -> mp.mpf:
    x = 1.25 * (1 + u) / (1 - u)
    return mp.loggamma(x) / ((x - 1) * (x - 2))


def stirling_rest(r: mp.mpf) -> mp.mpf:
    x = 1 / r
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def erfc_rest(v: mp.mpf) -> mp.mpf:
    u = v + 0.5
    x = 4 * u / (1 - u)
    return ((1 + 2 * x) * mp.exp(x * x) * mp.erfc(x) - 1) / u


def erfinv_rest(v: mp.mpf) -> mp.mpf:
    w = v + 3
    x = mp.sqrt(-mp.expm1(-w))
    return (mp.erfinv(x) / x - mp.sqrt(mp.pi) / 2) / w


def digamma_quotient(u: mp.mpf) -> mp.mpf:
    x = (3 + 5 * u) / (1 - u)
    return x * mp.digamma(x) / (x - DIGAMMA_ROOT)


def digamma_rest(r: mp.mpf) -> mp.mpf:
    return (mp.digamma(1 / r) + mp.log(r) + r / 2) / r**2


FITS = [
    Fit(
        "exp",
        "`exp(x) = 1 + x + x² P(x)`",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: abs(x**2 / mp.expm1(x)),
        ((-0.3467, 0.3467), (-0.3467, 0.3467)),
        (5, 10),
    ),
    Fit(
        "atanh",
        "`2 atanh(x) = 2x + x³ P(x²)`",
        of_square(lambda x: 2 * (mp.atanh(x) - x) / x**3),
        lambda z: z / 2,
        ((0, 0.02944), (0, 0.02944)),
        (3, 7),
    ),
    Fit(
        "atanh_extended",
        "`2 atanh(x) = 2x + 2x³/3 + x⁵ P(x²)`",
        of_square(lambda x: 2 * (mp.atanh(x) - x - x**3 / 3) / x**5),
        lambda z: z**2 / 2,
        ((0, 0.02944), (0, 0.02944)),
        (3, 7),
    ),
    Fit(
        "sin",
        "`sin(x) = x + x³ P(x²)`",
        of_square(lambda x: (mp.sin(x) - x) / x**3),
        of_square(lambda x: x**3 / mp.sin(x)),
        ((0, 0.63), (0, 0.6171)),
        (3, 6),
    ),
    Fit(
        "cos",
        "`cos(x) = 1 + x² P(x²)`",
        of_square(lambda x: (mp.cos(x) - 1) / x**2),
        of_square(lambda x: x**2 / mp.cos(x)),
        ((0, 0.63), (0, 0.6171)),
        (4, 7),
    ),
    Fit(
        "atan",
        "`atan(x) = x + x³ P(x²)`",
        of_square(lambda x: (mp.atan(x) - x) / x**3),
        of_square(lambda x: x**3 / mp.atan(x)),
        ((0, 0.25), (0, 0.25)),
        (5, 12),
    ),
    Fit(
        "erf",
        "`erf(x) = x + x P(x²)`",
        of_square(lambda x: mp.erf(x) / x - 1),
        of_square(lambda x: x / mp.erf(x)),
        ((0, 1), (0, 1)),
        (7, 12),
    ),
    Fit(
        "log_erfc",
        "`erfc(1 + x) = exp(P(x))`",
        lambda x: mp.log(mp.erfc(1 + x)),
        lambda x: mp.erfc(1 + x) + mp.mpf("1e-14"),
        ((0, 3), (0, 5)),
        (7, 18),
    ),
    Fit(
        "erfc",
        "`(1 + 2x) exp(x²) erfc(x) = 1 + u P(u - ½)`, where `u = x / (x + 4)`",
        erfc_rest,
        lambda v: v + 0.5,
        ((-0.5, 0.2334), (-0.5, 0.375)),
        (10, 22),
    ),
    Fit(
        "erfinv",
        "`erfinv(x) / x = √π / 2 + w P(w - 3)`, where `w = -ln(1 - x²)`",
        erfinv_rest,
        lambda v: (v + 3) / (v / 4 + 1.65),
        ((-3, 4), (-3, 4)),
        (10, 24),
    ),
    Fit(
        "ln_gamma",
        "`ln Γ(x) = (x - 1) (x - 2) P((x - 5/4) / (x + 5/4))`",
        gamma_quotient,
        lambda u: 1 / gamma_quotient(u),
        ((-0.4286, 0.4118), (-0.4286, 0.4118)),
        (11, 25),
    ),
    Fit(
        "stirling",
        "`ln Γ(x) = (x - ½) ln x - x + ln √(2π) + P(x⁻²) / x`",
        of_square(stirling_rest),
        of_square(lambda r: r / mp.loggamma(1 / r)),
        ((0, 1 / 64), (0, 1 / 64)),
        (2, 5),
    ),
    Fit(
        "digamma",
        "`x ψ(x) = (x - x₀) P((x - 3) / (x + 5))`, where `ψ(x₀) = 0`",
        digamma_quotient,
        lambda u: 1 / digamma_quotient(u),
        ((-0.3334, 0.3847), (-0.3334, 0.3847)),
        (11, 23),
    ),
    Fit(
        "digamma_series",
        "`ψ(x) = ln x - 1 / 2x + P(x⁻²) / x²`",
        of_square(digamma_rest),
        lambda z: z / 2,
        ((0, 1 / 64), (0, 1 / 64)),
        (2, 6),
    ),
]


def minimax(
    xs: list[mp.mpf], ys: list[mp.mpf], ws: list[mp.mpf], terms: int
) -> tuple[list[mp.mpf], mp.mpf]:
    """The coefficients, constant first, and their worst weighted error."""
    nodes = [(2 * i + 1) * len(xs) // (2 * terms + 2) for i in range(terms + 1)]
    while True:
        rows = [
            [xs[n] ** k for k in range(terms)] + [(-1) ** i / ws[n]] for i, n in enumerate(nodes)
        ]
        *coefficients, level = mp.lu_solve(rows, [ys[n] for n in nodes])
        errors = [
            w * (y - mp.polyval(coefficients[::-1], x)) for x, y, w in zip(xs, ys, ws, strict=True)
        ]
        sizes = [abs(error) for error in errors]
        if max(sizes) < 1.01 * abs(level):
            return coefficients, max(sizes)
        candidates = [i for i, size in enumerate(sizes) if size > 0.999 * abs(level)]
        runs = groupby(candidates, key=[error > 0 for error in errors].__getitem__)
        nodes = [max(run, key=sizes.__getitem__) for _, run in runs]
        while len(nodes) > terms + 1:
            nodes.pop(0 if sizes[nodes[0]] < sizes[nodes[-1]] else -1)


def rounded(fit: Fit, precision: int) -> tuple[list[np.floating], mp.mpf]:
    """The fit in f32 (precision 0) or f64 (1), and its worst error."""
    real = (np.float32, np.float64)[precision]
    low, high = fit.intervals[precision]
    xs = [
        low + (high - low) * mp.sin(mp.pi * (i + 0.5) / (2 * GRID_POINTS)) ** 2
        for i in range(GRID_POINTS)
    ]
    ys, ws = [fit.target(x) for x in xs], [fit.weight(x) for x in xs]
    chosen: list[np.floating] = []
    for index in range(fit.terms[precision]):
        if index <= COMPENSATED:
            rest, _ = minimax(xs, ys, ws, fit.terms[precision] - index)
        chosen.append(real(float(rest.pop(0))))
        ys = [(y - float(chosen[-1])) / x for x, y in zip(xs, ys, strict=True)]
        ws = [w * abs(x) for x, w in zip(xs, ws, strict=True)]
    return chosen, max(abs(y * w) for y, w in zip(ys, ws, strict=True))


def main() -> None:
    print(
        "//! Minimax coefficients, constant term first. Written by `scripts/fit_polynomials.py`.\n"
    )
    print("use super::lanes::polynomials;\n\npolynomials! {")
    for fit in FITS:
        fits = [rounded(fit, precision) for precision in (0, 1)]
        single, double = (mp.nstr(error, 2) for _, error in fits)
        print(f"    /// {fit.identity}, to {single} in `f32` and {double} in `f64`.")
        print(f"    {fit.name} {{")
        for name, (coefficients, _) in zip(("f32", "f64"), fits, strict=True):
            print(f"        {name}: [")
            literals = [
                np.format_float_scientific(c, trim="-", exp_digits=1).replace("+", "")
                for c in coefficients
            ]
            for start in range(0, len(literals), 3):
                print(f"            {', '.join(literals[start : start + 3])},")
            print("        ],")
        print("    }")
    print("}")


if __name__ == "__main__":
    main()
