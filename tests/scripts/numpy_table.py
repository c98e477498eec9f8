"""Write NumPy's answer to each Rust cell of docs/numpy.md.

    pip install numpy scipy
    python tests/scripts/numpy_table.py > tests/golden/numpy_table.json

A cell's twin is the code at the same place in its row's NumPy column, unless it is spelled out.
"""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import scipy.spatial
import scipy.special

PAGE = Path(__file__).parents[2] / "docs" / "numpy.md"

SETUP = """
a = np.array([[4.0, 1, 0], [1, 5, 2], [0, 2, 6]])
b, v, rng = np.ones((3, 3)), np.array([3.0, 1, 2]), np.random.default_rng(7)
z, i, data = v.astype(complex), np.argsort(a, 1), [1, 2, 3, 4]
k = np.array([2, 0, 2])
sliding_window_view = np.lib.stride_tricks.sliding_window_view
"""

# Where the page abbreviates, or a function has no twin.
SPELLED_OUT = {
    "Array::from_fn([2, 3], |i| (i[0] + i[1]) as f64)?": "np.fromfunction(np.add, (2, 3))",
    "a.t().to_owned()": "a.T.copy()",
    "a.rank()": "a.ndim",
    "a.len()": "a.size",
    "a.dtype()": "a.dtype.kind == 'f', a.itemsize",
    "let [m, n] = a.dims()?": "a.shape",
    'format!("{a:.2}")': "a.ravel()",
    "a.allclose(&b, 1e-5, 1e-8)?": "np.allclose(a, b)",
    "a.get([1, -1])?": "a[1, -1]",
    "for row in a.rows()? {}": "None",
    "a.iter()": "np.array(a.flat)",
    "stack(0, [a.t(), b.view()])?": "np.stack([a.T, b])",
    "vstack([&a, &v])?": "np.vstack([a, v])",
    "b.add_into(&v, &mut a)?": "_ = np.add(b, v, out=a)",
    "a.log()": "np.log(a)",
    "a.tanh()": "np.tanh(a)",
    "a.exp_in_place()": "_ = np.exp(a, out=a)",
    "a.round_away()": "np.trunc(a + np.copysign(0.5, a))",
    "a.sigmoid()": "scipy.special.expit(a)",
    "a.erf()": "scipy.special.erf(a)",
    "a.lgamma()": "scipy.special.gammaln(a)",
    "a.relu()": "np.maximum(a, 0)",
    "a.leaky_relu(0.01)": "np.where(a < 0, 0.01 * a, a)",
    "a.map(|x| x * x)": "np.vectorize(lambda x: x * x)(a)",
    "a.zip(&v, f64::hypot)?": "np.hypot(a, v)",
    "(a.expr() * &b + 2.0).eval()?": "a * b + 2",
    "v.unit_vec()": "v / np.linalg.norm(v)",
    "a.cosine_sim(&b)?": "np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b)",
    "a.logsumexp_axis(1)?": "scipy.special.logsumexp(a, 1)",
    "a.top_k(-1, 2)?": "-np.sort(-a)[:, :2], np.argsort(-a, stable=True)[:, :2]",
    "a.inv()?": "np.linalg.inv(a)",
    "a.det()?": "np.linalg.det(a)",
    "a.svd()?": "[abs(part) for part in np.linalg.svd(a)]",
    "a.eigh()?": "[abs(part) for part in np.linalg.eigh(a)]",
}


def parts(value: object) -> list[dict[str, Any]]:
    """The arrays in a value. JSON has no infinity, so the greatest float stands for it."""
    if value is None:
        return []
    if isinstance(value, list | tuple):
        return [part for item in value for part in parts(item)]
    array = np.nan_to_num(np.asarray(value, complex), nan=math.nan)
    return [{"shape": array.shape, "data": [[x.real, x.imag] for x in array.ravel().tolist()]}]


def answer(code: str) -> dict[str, Any]:
    names: dict[str, Any] = {"np": np, "scipy": scipy, "special": scipy.special}
    exec(SETUP, names)
    try:
        value = eval(code, names)
    except SyntaxError:
        value = exec(code, names)
    return {"value": parts(value), "a": parts(names["a"]), "is_random": "rng." in code}


def main() -> None:
    lines = []
    for row in PAGE.read_text().splitlines():
        if row.endswith("` |"):
            columns = re.split(r"(?<!\\)\|", row)
            twins, cells = (re.findall("`(.*?)`", columns[k].replace("\\|", "|")) for k in (1, 3))
            for place, cell in enumerate(cells):
                code = SPELLED_OUT.get(cell) or twins[place]
                lines.append(f"{json.dumps(cell)}:{json.dumps(answer(code), separators=',:')}")
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()
