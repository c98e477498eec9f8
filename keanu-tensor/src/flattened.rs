//! A tensor's elements by one row-major index.

use std::ops::{Deref, DerefMut};

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Error, Result};

use crate::Tensor;
use crate::store::named;

/// A tensor as one row of elements, in row-major order. `R` is `&T`, or `&mut T` for a view that
/// writes through.
///
/// ```
/// use keanu_tensor::prelude::*;
///
/// let mut x = IntegerTensor::from([[1, 2], [3, 4]]).transpose()?;
/// assert_eq!(x.get_flattened_view().get(1)?, 3);
/// x.get_flattened_view_mut().set(1, 9)?;
/// assert_eq!(x, [[1, 9], [2, 4]].into());
/// # Ok::<(), keanu_tensor::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FlattenedView<R>(pub(crate) R);

impl<T: Tensor, R: Deref<Target = T>> FlattenedView<R> {
    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// The element at `index`.
    ///
    /// # Errors
    /// The index is not below the size.
    #[inline]
    pub fn get(&self, index: usize) -> Result<T::Elem> {
        let view = self.0.view();
        match view.as_slice().and_then(|elements| elements.get(index)) {
            Some(&element) => Ok(element),
            None => view.get(unravel("get", view.shape(), index)?),
        }
    }

    /// The only element, whatever the index, if there is just one; otherwise [`get`](Self::get).
    ///
    /// # Errors
    /// The size is not 1, and the index is not below it.
    #[doc(alias = "getOrScalar")]
    #[inline]
    pub fn get_or_scalar(&self, index: usize) -> Result<T::Elem> {
        named("get_or_scalar", self.get(if self.size() == 1 { 0 } else { index }))
    }
}

impl<T: Tensor, R: DerefMut<Target = T>> FlattenedView<R> {
    /// Sets the tensor's element at `index`.
    ///
    /// # Errors
    /// The index is not below the size.
    #[inline]
    pub fn set(&mut self, index: usize, value: T::Elem) -> Result<()> {
        let mut view = self.0.view_mut();
        match view.as_mut_slice().and_then(|elements| elements.get_mut(index)) {
            Some(element) => *element = value,
            None => view.set(unravel("set", view.shape(), index)?, value)?,
        }
        Ok(())
    }
}

/// The position on each axis of the element at a flat `index`.
fn unravel(op: &'static str, shape: &[usize], index: usize) -> Result<Vec<usize>> {
    if index >= shape.iter().product() {
        return Err(Error::shape(op, shape, format!("has no element at flat index {index}")));
    }
    let (mut positions, mut rest) = (shape.to_vec(), index);
    for len in positions.iter_mut().rev() {
        (*len, rest) = (rest % *len, rest / *len);
    }
    Ok(positions)
}
