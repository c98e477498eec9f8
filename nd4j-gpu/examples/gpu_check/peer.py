"""Print eager PyTorch's seconds for each row of the GPU benchmark: peer.py LEN SIDE."""

import statistics
import sys
import time
from collections.abc import Callable

import torch


def seconds(call: Callable[[], torch.Tensor]) -> float:
    """The median of five rounds of five calls, after one to warm up."""
    rounds = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(5):
            call()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) / 5)
    return statistics.median(rounds[1:])


def main() -> None:
    length, side = map(int, sys.argv[1:])
    a, b, c = (torch.rand(length, device="cuda") + 0.5 for _ in range(3))
    left, right = (torch.rand(side, side, device="cuda") + 0.5 for _ in range(2))
    left_f16, right_f16, bias = left.half(), right.half(), b[:1024]
    rows: dict[str, Callable[[], torch.Tensor]] = {
        "copy": a.clone,
        "add": lambda: a + b,
        "bias": lambda: a.view(-1, 1024) + bias,
        "sum": a.sum,
        "logpdf": lambda: (((a - b) / c).square() * -0.5 - c.log()).sum(),
        "cumsum": lambda: a.cumsum(0),
        "sort": lambda: a[: length // 16].sort(stable=True).values,
        "matmul": lambda: left @ right,
        "half_mm": lambda: left_f16 @ right_f16,
    }
    for row, call in rows.items():
        print(row, seconds(call))


main()
