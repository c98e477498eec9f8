"""Our arrays, as NumPy, PyTorch and JAX take them."""

import hashlib
import io

import jax.numpy as jnp
import nd4j_example as example
import nd4j_probes as probes
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from test_arguments import LIBRARIES, TYPES, counting

CONSUMERS = [
    ("numpy", np.asarray),
    ("numpy", np.from_dlpack),
    ("torch", torch.from_dlpack),
    ("jax", jnp.from_dlpack),
]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (2, 3)])
def test_every_type_and_shape_is_shared(dtype: str, shape: tuple[int, ...]) -> None:
    values = counting(shape, dtype)
    ours = probes.own(values)
    for library, consume in CONSUMERS:
        theirs = consume(ours)
        assert_array_equal(np.asarray(theirs), values, strict=True)
        assert values.size == 0 or LIBRARIES[library][1](theirs) == probes.view(ours)[1]


@pytest.mark.parametrize(
    ("strides", "offset", "is_compact"),
    [((3, 1), 0, True), ((1, 2), 16, True), ((-3, 1), 3, False), ((12, 2), 0, False)],
)
def test_awkward_strides_are_copied_for_dlpack_alone(
    strides: tuple[int, int], offset: int, is_compact: bool
) -> None:
    ours, address = probes.strided((2, 3), strides, offset)
    values = np.add.outer(np.arange(2) * strides[0], np.arange(3) * strides[1]) + offset
    for library, consume in CONSUMERS:
        theirs = consume(ours)
        assert_array_equal(np.asarray(theirs), values)
        assert (LIBRARIES[library][1](theirs) == address) == (is_compact or consume is np.asarray)
    if not is_compact:
        with pytest.raises(BufferError, match="negative or leave gaps"):
            torch.from_dlpack(ours, copy=False)


def test_a_result_of_its_own_is_writable() -> None:
    ours = example.add(np.zeros(3), np.zeros(3))
    np.asarray(ours)[0], np.from_dlpack(ours)[1], torch.from_dlpack(ours)[2] = 1, 2, 3
    np.from_dlpack(ours, copy=True)[:] = 9
    assert_array_equal(example.add(ours, ours), [2, 4, 6])
    assert len(ours) == 3


def test_memory_that_rust_keeps_cannot_be_written() -> None:
    matrix = np.eye(2)
    projection = example.Projection(matrix)
    matrix[:] = 7
    assert not np.asarray(projection.matrix).flags.writeable
    torch.from_dlpack(projection.matrix).fill_(7)
    torch.from_dlpack(projection.matrix.__dlpack__()).fill_(7)
    with pytest.raises(BufferError, match="shared with a clone"):
        torch.from_dlpack(projection.matrix, copy=False)
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(bytes(32)).readinto(projection.matrix)
    assert_array_equal(projection(np.array([1.0, 2.0])), [1, 2])


def test_a_consumer_of_plain_bytes_gets_only_row_major_ones() -> None:
    ours, _ = probes.strided((2, 3), (3, 1), 0)
    assert hashlib.sha256(ours).digest() == hashlib.sha256(counting((6,), "float32")).digest()
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.sha256(probes.strided((2, 3), (1, 2), 0)[0])


def test_streams_and_devices_are_refused() -> None:
    ours = probes.own(np.ones(2))
    with pytest.raises(ValueError, match="stream"):
        ours.__dlpack__(stream=1)
    with pytest.raises(BufferError, match="cannot move"):
        ours.__dlpack__(dl_device=(2, 0))
