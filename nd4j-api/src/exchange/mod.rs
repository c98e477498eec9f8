//! Sharing memory with other libraries. Each module is a feature.
//!
//! | Feature | Module | Shares with |
//! | --- | --- | --- |
//! | `arrow` | `arrow` | Arrow's arrays, tensors and record batches |
//! | `dlpack` | `dlpack` | Any library that speaks DLPack |
//! | `pyo3` | `python` | NumPy, PyTorch and JAX, from an extension module |
//! | `ndarray` | | The `ndarray` crate, through `AsNdarray` and `TryFrom` |

#[cfg(feature = "arrow")]
pub mod arrow;
#[cfg(feature = "dlpack")]
pub mod dlpack;
#[cfg(feature = "dlpack")]
mod foreign;
#[cfg(feature = "ndarray")]
pub(crate) mod ndarray;
#[cfg(feature = "pyo3")]
pub mod python;

/// The layout of a shape and strides that start from the first element, counted from the lowest.
#[cfg(any(feature = "dlpack", feature = "ndarray"))]
fn from_lowest(shape: &[usize], strides: &[isize]) -> crate::Result<crate::Layout> {
    let below = |(&len, &stride): (&usize, &isize)| {
        len.saturating_sub(1).saturating_mul(stride.min(0).unsigned_abs())
    };
    let offset = shape.iter().zip(strides).map(below).fold(0, usize::saturating_add);
    crate::Layout::new(shape, strides, offset)
}
