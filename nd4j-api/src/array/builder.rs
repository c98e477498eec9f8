//! Laying an array over a buffer, one choice at a time.

use nd4j_buffer::{DataBuffer, DataType, Element};

use super::{AnyArray, NdArray};
use crate::backend::Reference;
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned, interleave, transfer};
use crate::{Backend, Error, Layout, Order, Result, Shape};

/// An array over a buffer, as [`create`](crate::NDArrayFactory::create) and
/// [`create_complex`](crate::NDArrayFactory::create_complex) start it.
///
/// On the host the array shares the buffer's memory, unless its elements may overlap, or are pairs
/// of reals that start at odd positions.
///
/// ```
/// # use nd4j_api::{backend::Reference as backend, buffer::Buffer, doctest::*};
/// let buffer = Buffer::from_vec(vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
/// let a = backend.create(buffer.clone()).shape([2, 2]).offset(1).ordering('f').build()?;
/// assert_eq!(a, array![[1.0, 3.0], [2.0, 4.0]]);
/// let z = backend.create_complex(buffer).shape(2).strides([4]).build::<Complex64>()?;
/// assert_eq!(z, array![Complex::new(0.0, 1.0), Complex::new(4.0, 5.0)]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[must_use = "a builder makes nothing until `build` is called"]
pub struct ArrayBuilder<B> {
    backend: B,
    recipe: Recipe,
}

#[derive(Debug)]
struct Recipe {
    buffer: DataBuffer,
    complex: bool,
    shape: Option<Vec<usize>>,
    strides: Option<Vec<isize>>,
    offset: usize,
    order: Result<Order>,
}

impl<B: Backend> ArrayBuilder<B> {
    pub(super) fn new(backend: B, buffer: DataBuffer, complex: bool) -> Self {
        let order = Ok(Order::RowMajor);
        Self {
            backend,
            recipe: Recipe { buffer, complex, shape: None, strides: None, offset: 0, order },
        }
    }

    /// The shape. Without one, the array is a row, `[1, n]`, of everything from the offset on.
    pub fn shape(mut self, shape: impl Shape) -> Self {
        self.recipe.shape = Some(shape.as_shape().to_vec());
        self
    }

    /// The strides, in elements of the buffer. Without them, the array is dense in its order.
    #[doc(alias = "stride")]
    pub fn strides(mut self, strides: impl AsRef<[isize]>) -> Self {
        self.recipe.strides = Some(strides.as_ref().to_vec());
        self
    }

    /// The position of the first element, in elements of the buffer; 0 by default.
    pub fn offset(mut self, offset: usize) -> Self {
        self.recipe.offset = offset;
        self
    }

    /// The order of the elements where no strides are given; row-major by default.
    pub fn order(mut self, order: Order) -> Self {
        self.recipe.order = Ok(order);
        self
    }

    /// [`order`](Self::order), as `'c'` or `'f'`.
    pub fn ordering(mut self, letter: char) -> Self {
        self.recipe.order = Order::try_from(letter);
        self
    }

    /// The array, whose elements must be of type `T`.
    ///
    /// # Errors
    /// As for [`build_any`](Self::build_any), or the elements are of another type.
    pub fn build<T: Element>(self) -> Result<NdArray<T, B>> {
        let op = self.recipe.name();
        self.build_any()?.into_typed().within(op)
    }

    /// The array, with the element type as a value.
    ///
    /// # Errors
    /// The layout is invalid or reaches beyond the buffer, the order is neither `'c'` nor `'f'`, or
    /// the buffer's elements cannot be the parts of complex numbers.
    pub fn build_any(self) -> Result<AnyArray<B>> {
        let op = self.recipe.name();
        let owned =
            self.recipe.on_host().and_then(|owned| transfer::from_host(&self.backend, owned));
        Ok(AnyArray::new(owned.within(op)?, self.backend))
    }
}

impl Recipe {
    fn name(&self) -> &'static str {
        if self.complex { "create_complex" } else { "create" }
    }

    fn on_host(self) -> Result<Owned> {
        let Self { buffer, complex, shape, strides, offset, order } = self;
        let refuse = |text: String| Err(Error::argument("create", text));
        let dtype = match (complex && !buffer.dtype().is_complex(), buffer.dtype()) {
            (false, dtype) => dtype,
            (true, DataType::F32) => DataType::Complex32,
            (true, DataType::F64) => DataType::Complex64,
            (true, other) => return refuse(format!("the parts must be f32 or f64, not {other}")),
        };
        // How many of the buffer's elements make one of the array's.
        let width = dtype.size() / buffer.dtype().size();
        let shape = match (shape, buffer.len().checked_sub(offset)) {
            (_, None) => {
                return refuse(format!("offset {offset} is beyond {} elements", buffer.len()));
            }
            (Some(shape), _) => shape,
            (None, Some(left)) if left.is_multiple_of(width) => vec![1, left / width],
            (None, Some(left)) => return refuse(format!("{left} parts do not make whole pairs")),
        };
        let dense = Layout::dense(&shape, order?)?;
        let widened = || dense.strides().iter().map(|s| s.saturating_mul(width as isize)).collect();
        let layout = Layout::new(shape, &strides.unwrap_or_else(widened), offset)?;
        if width == 1 { Owned::from_buffer(buffer, layout) } else { pairs(buffer, dtype, &layout) }
    }
}

/// The complex numbers whose real parts `real` picks from a buffer of reals.
fn pairs(buffer: DataBuffer, dtype: DataType, real: &Layout) -> Result<Owned> {
    let imag = real.at_offset(real.offset() + 1);
    imag.check_within(buffer.len())?;
    let is_even =
        real.offset().is_multiple_of(2) && real.axes().all(|(len, s)| len < 2 || s % 2 == 0);
    if is_even && !real.may_overlap() {
        let layout = Layout::from_axes(real.offset() / 2, real.axes().map(|(len, s)| (len, s / 2)));
        // SAFETY: both parts of each element are within the buffer, a complex number is aligned as
        // its parts are, and distinct even positions make distinct pairs.
        return Ok(unsafe { Owned::from_block(buffer.into_block(), dtype, layout) });
    }
    let [real, imag] = [real.clone(), imag].map(|part| Owned::from_buffer(buffer.clone(), part));
    interleave(&Reference, dtype, [real?, imag?].map(Graph::new))
}
