//! Caffe's limits on shapes.

use nd4j_api::{Error, Result};

/// The most axes that a blob can have.
#[doc(alias = "kMaxBlobAxes")]
pub const MAX_AXES: usize = 32;

/// The most values that a blob can hold, and the longest that an axis can be: 2³¹ − 1.
pub const MAX_COUNT: usize = i32::MAX as usize;

pub(crate) fn check_axes(axes: usize) -> Result<()> {
    if axes <= MAX_AXES {
        return Ok(());
    }
    Err(Error::argument("shape", format!("{axes} axes are more than the {MAX_AXES} of a blob")))
}

/// The product of `dims`. As in Caffe, it must be within the limit at every step from the left.
pub(crate) fn checked_count(dims: &[usize]) -> Result<usize> {
    check_axes(dims.len())?;
    let step = |count: usize, &dim: &usize| {
        count.checked_mul(dim).filter(|&product| product.max(dim) <= MAX_COUNT)
    };
    let refuse = || Error::shape("shape", dims, format!("exceeds the limit of {MAX_COUNT} values"));
    dims.iter().try_fold(1, step).ok_or_else(refuse)
}

/// The row-major position of `indices` among `dims`, with 0 for the indices that are left out.
pub(crate) fn offset(dims: &[usize], indices: &[usize]) -> Result<usize> {
    if indices.len() > dims.len() {
        let rule = format!("has too few axes for the indices {indices:?}");
        return Err(Error::shape("offset", dims, rule));
    }
    dims.iter().enumerate().try_fold(0, |offset, (axis, &len)| match indices.get(axis) {
        Some(&index) if index >= len => {
            let index = index.try_into().unwrap_or(isize::MAX);
            Err(Error::new("offset", nd4j_api::ErrorKind::Index { index, axis, len }))
        }
        index => Ok(offset * len + index.unwrap_or(&0)),
    })
}
