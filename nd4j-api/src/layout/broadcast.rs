//! NumPy's broadcasting rule.

use super::{Layout, check_shape};
use crate::args::PerAxis;
use crate::error::ResultExt;
use crate::{Axes, Error, ErrorKind, Result, Shape};

/// The shape to which all of `shapes` broadcast.
///
/// ```
/// assert_eq!(nd4j_api::broadcast_shapes(&[&[2, 1, 3], &[4, 1]])?, [2, 4, 3]);
/// # Ok::<(), nd4j_api::Error>(())
/// ```
///
/// # Errors
/// Counting from the last axis, two lengths differ and neither is 1; or the result is too large.
pub fn broadcast_shapes(shapes: &[&[usize]]) -> Result<Vec<usize>> {
    let mut common = PerAxis::new();
    for shape in shapes {
        broadcast_into(&mut common, shape).within("broadcast_shapes")?;
    }
    Ok(common.into_vec())
}

/// The shape that a reduction over `axes` leaves of `shape`. With [`Keep`](crate::Keep), it broadcasts back.
///
/// ```
/// use nd4j_api::{Keep, reduced_shape};
///
/// assert_eq!(reduced_shape([2, 3, 4], -2)?, [2, 4]);
/// assert_eq!(reduced_shape([2, 3, 4], Keep(-2))?, [2, 1, 4]);
/// # Ok::<(), nd4j_api::Error>(())
/// ```
///
/// # Errors
/// An axis does not exist, or is repeated.
pub fn reduced_shape(shape: impl Shape, axes: impl Axes) -> Result<Vec<usize>> {
    let (shape, axes) = (shape.as_shape(), axes.to_axes());
    let lengths = shape.iter().zip(axes.mask(shape.len()).within("reduced_shape")?);
    Ok(lengths
        .filter_map(
            |(&len, is_reduced)| if is_reduced { axes.keep.then_some(1) } else { Some(len) },
        )
        .collect())
}

/// Widens `common` so that `shape` broadcasts to it too.
pub(crate) fn broadcast_into(common: &mut PerAxis<usize>, shape: &[usize]) -> Result<()> {
    if **common == *shape {
        return Ok(());
    }
    if common.iter().rev().zip(shape.iter().rev()).any(|(&a, &b)| a != b && a != 1 && b != 1) {
        let (left, right) = (common.to_vec(), shape.to_vec());
        return Err(Error::new("broadcast", ErrorKind::Broadcast { left, right }));
    }
    common.insert_from_slice(0, &shape[..shape.len().saturating_sub(common.len())]);
    for (a, &b) in common.iter_mut().rev().zip(shape.iter().rev()) {
        *a = if *a == 1 { b } else { *a };
    }
    check_shape(common)
}

impl Layout {
    /// Checks that the elements can be repeated to fill `shape`.
    #[inline]
    pub(crate) fn check_broadcast(&self, shape: &[usize]) -> Result<()> {
        let mut pairs = self.shape().iter().rev().zip(shape.iter().rev());
        if self.rank() > shape.len() || pairs.any(|(&from, &to)| from != to && from != 1) {
            let rule = "the first does not broadcast to the second";
            return Err(Error::mismatch("broadcast_to", self.shape(), shape, rule));
        }
        Ok(())
    }

    /// Repeats the elements, by strides of 0, to fill `shape`. The result is only for reading.
    pub(crate) fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self.clone());
        }
        check_shape(shape)?;
        self.check_broadcast(shape)?;
        let padded = std::iter::repeat_n((1, 0), shape.len() - self.rank()).chain(self.axes());
        let axes =
            padded.zip(shape).map(|((len, stride), &to)| (to, if len == to { stride } else { 0 }));
        Ok(Self::from_axes(self.offset(), axes))
    }
}
