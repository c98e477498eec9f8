"""Who keeps what alive, in threads and in forked workers."""

import array
import gc
import multiprocessing
import resource
import sys
import threading
import weakref
from collections.abc import Callable

import jax.numpy as jnp
import nd4j_example as example
import nd4j_probes as probes
import numpy as np
import pytest
import torch
from test_results import CONSUMERS


@pytest.mark.parametrize("consume", [consume for _, consume in CONSUMERS] + [memoryview])
def test_the_last_consumer_releases_the_owner_once(consume: Callable[[object], object]) -> None:
    ours = probes.counted()
    first, second = consume(ours), consume(ours)
    del ours, first
    gc.collect()
    assert (probes.owners(), np.asarray(second).sum()) == (1, 16)
    del second
    jnp.zeros(1).block_until_ready()  # JAX releases buffers at its next call.
    gc.collect()
    assert probes.owners() == 0


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_an_unused_capsule_releases_the_owner(version: tuple[int, int] | None) -> None:
    capsule = probes.counted().__dlpack__(max_version=version)
    assert probes.owners() == 1
    del capsule
    assert probes.owners() == 0


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy, memoryview])
def test_no_call_keeps_its_argument(convert: Callable[[np.ndarray], object]) -> None:
    memory = np.ones(3, "f4")
    theirs, alive = convert(memory), weakref.ref(memory)
    assert probes.sum_elsewhere(theirs) == 3
    results = [probes.view(theirs), probes.own(theirs), example.standardize(theirs)]
    with pytest.raises(TypeError):
        example.add(theirs, theirs)
    del theirs, memory
    assert alive() is None
    assert len(results) == 3


def test_an_exporter_may_resize_after_the_call() -> None:
    theirs = array.array("f", [1, 2])
    count = sys.getrefcount(theirs)
    probes.view(theirs)
    theirs.extend([3] * 1000)
    assert sys.getrefcount(theirs) == count


def test_calls_do_not_leak() -> None:
    def peak_after(calls: int) -> int:
        for _ in range(calls):
            ours = example.add(np.ones(32_768), torch.ones(1, dtype=torch.float64))
            example.add(torch.from_dlpack(ours), np.asarray(ours)).__dlpack__()
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    # Any one array that leaked would come to 250 MB.
    before, blocks = peak_after(50), sys.getallocatedblocks()
    assert peak_after(1000) < before * 1.05
    assert sys.getallocatedblocks() < blocks + 500


def test_other_threads_run_during_a_call() -> None:
    go, ran, x = threading.Event(), [], np.ones(1 << 20)
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    # With so long an interval, only a call that lets go of the interpreter gives it a turn.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e3)
    try:
        other.start()
        go.set()
        assert any(example.add(x, x) is not None and ran for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def total(value: float) -> float:
    x = np.full(1 << 20, value, float)
    return np.asarray(example.add(x, x)).sum()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_compute_after_the_parent_has_used_its_threads() -> None:
    assert total(1) == 1 << 21
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(total, range(4)).get(300) == [i << 21 for i in range(4)]
