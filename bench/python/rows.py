"""The benchmark's rows."""

from operator import add, matmul
from tempfile import NamedTemporaryFile

import numpy as np
from inputs import positive_definite, uniform
from libraries import Call, Library, Work

MILLION = 1_000_000


def prepare(library: Library, row: str) -> Call:
    xp = library.xp

    def on(work: Work, *shapes: tuple[int, ...], dtype: type = np.float64) -> Call:
        inputs = [uniform(seed, *shape) for seed, shape in enumerate(shapes)]
        return library.bind(work, [array.astype(dtype, copy=False) for array in inputs])

    long, square = (10 * MILLION,), (4096, 4096)
    match row:
        case "add":
            return on(add, long, long)
        case "exp" | "log" | "sin":
            return on(getattr(xp, row), (MILLION,))
        case "logpdf":
            return on(lambda a, b, c: xp.sum(((a - b) / c) ** 2 * -0.5 - xp.log(c)), *[long] * 3)
        case "poly":
            return on(lambda a, b, c: a * b + c * 2 - a, *[long] * 3)
        case "sum":
            return on(lambda a: a.sum(), square, dtype=np.float32)
        case "sum_axis0":
            return on(lambda a: a.sum(0), square, dtype=np.float32)
        case "transpose":
            return on(library.transposed_copy, square, dtype=np.float32)
        case "add_rows":
            return on(add, (MILLION, 3), (3,))
        case "sum_rows":
            return on(lambda a: a.sum(1), (MILLION, 3))
        case "add_8":
            return on(add, (8,), (8,))
        case "matmul_4" | "matmul_64" | "matmul_256" | "matmul_1024":
            side = int(row.removeprefix("matmul_"))
            return on(matmul, (side, side), (side, side))
        case "matmul_1024_f32":
            return on(matmul, (1024, 1024), (1024, 1024), dtype=np.float32)
        case "matmul_batch":
            return on(matmul, (10_000, 8, 8), (10_000, 8, 8))
        case "cholesky_1024":
            return library.bind(library.cholesky, [positive_definite(1024)])
        case "inverse_1024":
            return library.bind(xp.linalg.inv, [positive_definite(1024)])
        case "npy_load":
            return npy_load()
    raise ValueError(f"there is no row {row}")


def npy_load() -> Call:
    file = NamedTemporaryFile(suffix=".npy")  # noqa: SIM115 (the call keeps the file alive)
    np.save(file, uniform(0, 8 << 20))
    file.flush()
    return lambda: np.load(file.name)
