"""Times a call on small arrays beside NumPy's own: `cargo xtask test-python --bench`."""

import statistics
import timeit

import nd4j_example
import numpy as np
import torch

a = np.ones(8)
NAMES = {"np": np.add, "add": nd4j_example.add, "a": a}
NAMES |= {"ours": nd4j_example.add(a, a), "tensor": torch.from_numpy(a)}
CALLS = {
    "`numpy.add`": "np(a, a)",
    "`add` of NumPy's arrays": "add(a, a)",
    "`add` of our own": "add(ours, ours)",
    "`add` of PyTorch's": "add(tensor, tensor)",
}

rounds = [
    [timeit.timeit(call, globals=NAMES, number=50_000) / 50_000 for call in CALLS.values()]
    for _ in range(15)
]
print("| Call | ns |\n| --- | --- |")
for name, times in zip(CALLS, zip(*rounds, strict=True), strict=True):
    print(f"| {name} | {statistics.median(times) * 1e9:,.0f} |")
