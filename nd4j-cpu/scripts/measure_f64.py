"""Prints each function's worst error against mpmath, from the output of `f64_hard_points`."""

import math
import sys
from collections.abc import Callable

import mpmath as mp

mp.mp.prec = 200
BOUND_IN_ULP = 4
# The rest have their own names in mpmath, in lower case.
ORACLES: dict[str, Callable[..., mp.mpf]] = {
    "Cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "Exp2": lambda x: mp.power(2, x),
    "Lgamma": lambda x: mp.re(mp.loggamma(x)),
    "Log2": lambda x: mp.log(x, 2),
    "LogAddExp": lambda a, b: max(a, b) + mp.log1p(mp.exp(-min(abs(a - b), 9999))),
    "Ndtri": lambda p: mp.findroot(
        lambda x: mp.log(mp.ncdf(x) / p),
        mp.sqrt(2) * mp.erfinv(2 * p - 1) if p > 1e-9 else -mp.sqrt(-2 * mp.log(p)),
    ),
    "Pow": mp.power,
    "Rem": lambda a, b: mp.sign(a) * mp.fmod(abs(a), abs(b)),
    "Remainder": mp.fmod,
}


def error_in_ulp(function: str, operands: list[float], got: float) -> float:
    want = (ORACLES.get(function) or getattr(mp, function.lower()))(*map(mp.mpf, operands))
    # A sum that cancels is judged by its negative term.
    _, exponent = mp.frexp(max(abs(want), -max(operands)) if function == "LogAddExp" else want)
    return float(abs(got - want) / mp.ldexp(1, max(exponent - 53, -1074)))


def main() -> None:
    worst: dict[str, tuple[float, list[float]]] = {}
    for line in sys.stdin:
        if not line.startswith("point "):
            continue
        _, function, *numbers = line.split()
        a, b, got = map(float, numbers)
        operands = [a, b] if function in ("Pow", "Atan2", "LogAddExp", "Rem", "Remainder") else [a]
        # The test itself has checked the special values.
        if all(map(math.isfinite, [*operands, got])):
            found = (error_in_ulp(function, operands, got), operands)
            worst[function] = max(worst.get(function, found), found)
    for function, (error, operands) in worst.items():
        print(f"{function}: {error:.2f} ULP at {operands}")
    sys.exit(max(error for error, _ in worst.values()) > BOUND_IN_ULP)


if __name__ == "__main__":
    main()
