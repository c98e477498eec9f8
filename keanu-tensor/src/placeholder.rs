//! A shape that has no values yet.

use std::marker::PhantomData;

use nd4j_cpu::{Error, Layout, Order, Result, Shape};

use crate::Tensor;

/// The shape of a `T` whose values are not known yet, as a vertex has before it is sampled.
///
/// It is not a tensor, so nothing can compute with it by mistake.
///
/// ```
/// use keanu_tensor::prelude::*;
///
/// let pending = DoubleTensor::place_holder([2])?;
/// assert!(pending.accept([1.0, 2.0].into()).is_ok());
/// assert!(pending.accept(1.0.into()).is_err());
/// # Ok::<(), keanu_tensor::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Placeholder<T> {
    layout: Layout,
    tensor: PhantomData<T>,
}

impl<T: Tensor> Placeholder<T> {
    pub(crate) fn new(shape: impl Shape) -> Result<Self> {
        Ok(Self { layout: Layout::dense(shape, Order::RowMajor)?, tensor: PhantomData })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.layout.rank()
    }

    /// `value`, if it has this shape.
    ///
    /// # Errors
    /// It has another.
    pub fn accept(&self, value: T) -> Result<T> {
        if value.shape() != self.shape() {
            let rule = "the value must have the placeholder's shape";
            return Err(Error::mismatch("accept", self.shape(), value.shape(), rule));
        }
        Ok(value)
    }
}
