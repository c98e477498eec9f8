"""Arrays of NumPy, PyTorch and JAX as arguments."""

import array
import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import nd4j_example as example
import nd4j_probes as probes
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

jax.config.update("jax_enable_x64", True)

TYPES = ["bool", "complex64", "complex128", "float16", "float32", "float64"]
TYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
LIBRARIES: dict[str, tuple[Callable[[np.ndarray], Any], Callable[[Any], int]]] = {
    "numpy": (np.asarray, lambda a: a.ctypes.data),
    "torch": (torch.from_numpy, torch.Tensor.data_ptr),
    "jax": (jnp.asarray, lambda a: a.unsafe_buffer_pointer()),
}


def counting(shape: tuple[int, ...], dtype: str = "float64") -> np.ndarray:
    values = np.arange(np.prod(shape, dtype=int))
    return (values * (1 - 2j) if "complex" in dtype else values).astype(dtype).reshape(shape)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (5,), (2, 3), (2, 1, 2, 1, 2)])
def test_every_type_and_shape_is_viewed(library: str, dtype: str, shape: tuple[int, ...]) -> None:
    (convert, address_of), values = LIBRARIES[library], counting(shape, dtype)
    theirs = convert(values)
    copy, address = probes.view(theirs)
    assert (copy.dtype, copy.shape, copy.ndim) == (dtype, shape, len(shape))
    assert_array_equal(np.asarray(copy), values, strict=True)
    assert values.size == 0 or address == address_of(theirs)


def test_bfloat16_goes_through_dlpack() -> None:
    for theirs in (torch.tensor([1.5, -2], dtype=torch.bfloat16), jnp.bfloat16([1.5, -2])):
        copy, _ = probes.view(theirs)
        assert torch.from_dlpack(copy).dtype == torch.bfloat16
        assert jnp.from_dlpack(copy).tolist() == [1.5, -2]
        with pytest.raises(BufferError, match="from_dlpack"):
            np.asarray(copy)


@pytest.mark.parametrize(
    "select",
    [
        lambda a: a.T,
        lambda a: a[::-1, 1::2],
        lambda a: a[1, ::-2, None],
        lambda a: np.broadcast_to(a[0, :, :1], (7, 3, 5)),
        lambda a: np.lib.stride_tricks.sliding_window_view(a, 2, axis=2),
    ],
)
def test_any_strides_are_viewed(select: Callable[[np.ndarray], np.ndarray]) -> None:
    values = select(counting((2, 3, 4)))
    theirs = [values]
    if min(values.strides) >= 0:
        theirs.append(torch.from_dlpack(values))
    for each in theirs:
        copy, address = probes.view(each)
        assert_array_equal(copy, values)
        assert_array_equal(probes.own(each), values)
        assert address == values.ctypes.data


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", "<>")
def test_misaligned_and_swapped_elements_are_copied(dtype: str, order: str) -> None:
    values, stored = counting((3, 2), dtype), np.dtype(dtype).newbyteorder(order)
    records = np.zeros((3, 2), [("pad", "u1"), ("x", stored)])
    records["pad"], records["x"] = 255, values
    assert_array_equal(probes.view(records["x"][::-1])[0], values[::-1])
    assert_array_equal(probes.view(values.astype(stored).T)[0], values.T)


def test_any_byte_but_zero_is_true() -> None:
    copy, _ = probes.view(np.uint8([0, 1, 2, 255]).view(bool))
    assert np.asarray(copy).view(np.uint8).tolist() == [0, 1, 1, 1]
    np.asarray(copy).view(np.uint8)[0] = 9
    assert "false" not in repr(copy)


def test_lazy_negation_and_conjugation_are_applied() -> None:
    conjugate = torch.tensor([1 + 2j]).conj()
    assert np.asarray(probes.own(conjugate)).tolist() == [1 - 2j]
    assert np.asarray(probes.own(conjugate.imag)).tolist() == [-2]


class Legacy:
    """A producer from before DLPack had versions."""

    def __dlpack__(self, stream: None = None) -> object:
        return np.array([1.0, 2.0]).__dlpack__()


def test_other_producers_are_taken() -> None:
    for theirs in (array.array("d", [1, 2]), (ctypes.c_double * 2)(1, 2), Legacy()):
        assert_array_equal(example.add(theirs, np.float64(1)), [2, 3])
    assert_array_equal(example.add(probes.own(np.ones(2)), jnp.ones(2)), [2, 2])


@pytest.mark.parametrize(
    ("theirs", "kind", "text"),
    [
        ([1.0], TypeError, "'list' is not an array"),
        (np.ones(2, "f4"), TypeError, "the elements are f32, not f64"),
        (np.array(["a"]), TypeError, "no element type has the format"),
        (np.array([None]), TypeError, "no element type has the format"),
        (np.ones(2, "M8[s]"), TypeError, "dtype 'M'"),
        (torch.ones(2, dtype=torch.float8_e5m2), TypeError, "8 bits"),
        (torch.ones(2, requires_grad=True), BufferError, "detach"),
        (np.ones((1,) * 33), ValueError, "32"),
        (np.ones(3), ValueError, r"add: shapes \[2\] and \[3\] do not broadcast"),
        (np.broadcast_to(1.0, (1 << 56, 1)), MemoryError, "out of memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_raise(theirs: object, kind: type[Exception], text: str) -> None:
    with pytest.raises(kind, match=text):
        example.add(np.ones(2), theirs)


def test_errors_keep_their_kind(tmp_path: Path) -> None:
    with pytest.raises(IndexError, match="axis 2 is out of range"):
        example.standardize(np.ones(3), 2)
    with pytest.raises(FileNotFoundError, match=r"missing\.npy"):
        example.load(tmp_path / "missing.npy")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_example_computes(dtype: str, tmp_path: Path) -> None:
    x = np.random.default_rng(1).normal(3, 2, (50, 4)).astype(dtype)
    result = np.asarray(example.standardize(torch.from_numpy(x)))
    assert_allclose(result, (x - x.mean(0)) / x.std(0), atol=1e-5, strict=True)
    np.save(tmp_path / "x.npy", x.T)
    assert_array_equal(np.asarray(example.load(tmp_path / "x.npy")), x.T, strict=True)
