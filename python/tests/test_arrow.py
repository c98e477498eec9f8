"""Arrow's types and metadata, against pyarrow's."""

import itertools
from dataclasses import dataclass

import nd4j_probes as probes
import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

VALUES = np.arange(120, dtype="f4").reshape(5, 2, 3, 4)
ORDERS = [(0, *axes) for axes in itertools.permutations((1, 2, 3))]
SWAPS = [(0, 1, 3, 2), (0, 2, 1, 3), (0, 3, 2, 1)]


@dataclass
class Exported:
    capsules: tuple[object, object]

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.capsules


@pytest.mark.parametrize("axes", ORDERS)
def test_pyarrow_reads_our_tensors(axes: tuple[int, ...]) -> None:
    theirs = pa.array(Exported(probes.to_arrow(VALUES, axes, True)))
    theirs.validate(full=True)
    assert (theirs.type.permutation is not None) == (axes in SWAPS)
    assert_array_equal(theirs.to_numpy_ndarray(), VALUES.transpose(axes))


@pytest.mark.parametrize("axes", ORDERS)
def test_a_permutation_means_what_the_specification_says(axes: tuple[int, ...]) -> None:
    kind = pa.fixed_shape_tensor(pa.float32(), [2, 3, 4], permutation=[a - 1 for a in axes[1:]])
    theirs = kind.wrap_array(pa.FixedSizeListArray.from_arrays(VALUES.ravel(), 24))
    assert_array_equal(probes.from_arrow(theirs), VALUES.transpose(axes))


# In the other two orders, pyarrow 27 does not read back what it wrote.
@pytest.mark.parametrize("axes", [ORDERS[0], *SWAPS])
def test_we_read_pyarrows_tensors(axes: tuple[int, ...]) -> None:
    values = VALUES.transpose(axes)
    theirs = pa.FixedShapeTensorArray.from_numpy_ndarray(values, dim_names=["a", "b", "c"])
    ours = np.asarray(probes.from_arrow(theirs[1:]))
    assert_array_equal(ours, values[1:])
    assert np.shares_memory(ours, VALUES) and not ours.flags.writeable


def test_nested_lists_go_both_ways() -> None:
    theirs = pa.array(Exported(probes.to_arrow(VALUES, (0, 3, 1, 2), False)))
    assert theirs.to_pylist() == VALUES.transpose(0, 3, 1, 2).tolist()
    nested = pa.array(
        [[[0], [0]], None, [[1], None], [[None], [2]]], pa.list_(pa.list_(pa.float32(), 1), 2)
    )
    assert_array_equal(probes.from_arrow(nested[1:]), [[[-1], [-1]], [[1], [-1]], [[-1], [2]]])


def test_a_batch_goes_both_ways() -> None:
    batch = pa.record_batch({"name": ["a", "b"], "age": [30, None], "height": [1.5, 1.75]})
    ours = pa.record_batch(Exported(probes.numeric_columns(batch)))
    assert ours.to_pydict() == {"age": [30, -1], "height": [1.5, 1.75]}
