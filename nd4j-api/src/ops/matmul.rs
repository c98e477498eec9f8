//! Matrix products.

use nd4j_buffer::DataType;

use crate::args::PerAxis;
use crate::array::check_same_device;
use crate::backend::{Engine, Input, Output, Written};
use crate::error::ResultExt;
use crate::layout::broadcast_into;
use crate::shortcut::{Shortcut, block_for};
use crate::untyped::{Graph, Owned, Term};
use crate::{
    Backend, Element, Error, INDArray, INDArrayMut, Layout, NdArray, NdViewMut, Number, Result,
    plan,
};

/// Matrix products, with NumPy's rules.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let a = array![[1, 2], [3, 4]];
/// assert_eq!(a.matmul(&a.t())?, array![[5, 11], [11, 25]]);
/// assert_eq!(a.matmul(&array![1, 10])?, array![21, 43]);
/// assert_eq!(a.row(0)?.dot(&a.column(1)?)?, 10);
/// # Ok::<(), Error>(())
/// ```
pub trait Matmul: INDArray<Elem: Number> {
    /// The product of the matrices in the last two axes; the axes before those broadcast. A vector
    /// counts as a row on the left and as a column on the right, and its added axis goes again.
    /// Halves are multiplied and summed as `f32`.
    ///
    /// # Errors
    /// An operand has rank 0, the inner sizes differ, or the leading axes do not broadcast.
    #[doc(alias = "mmul")]
    #[inline]
    fn matmul(
        &self,
        other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        check_same_device(self.backend(), other.backend()).within("matmul")?;
        if let Some(product) = tiny(self.backend(), self.raw_input(), other.raw_input()) {
            return Ok(product);
        }
        let product =
            matmul(self.backend(), self.raw_input(), other.raw_input()).within("matmul")?;
        Ok(NdArray::new(product, self.backend().clone()))
    }

    /// [`matmul`](Self::matmul) into a wider type: `i32` for any two of `i8` and `u8`, and `f32` for halves.
    /// The integers' sums are exact up to 33,025 terms, and for as long after that as they fit.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// assert_eq!(array![[255_u8, 255]].matmul_widening(&array![-128_i8, -128])?, array![-65_280]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `matmul`.
    #[doc(alias("MatMulInteger", "_int_mm"))]
    fn matmul_widening<W: Number>(
        &self,
        other: &impl INDArray<Elem: Narrow<Wide = W>, Backend = Self::Backend>,
    ) -> Result<NdArray<W, Self::Backend>>
    where
        Self::Elem: Narrow<Wide = W>,
    {
        check_same_device(self.backend(), other.backend()).within("matmul_widening")?;
        super::stored::apply(self, "matmul_widening", |engine, a| {
            widening(engine, a, other.raw_input())
        })
    }

    /// [`matmul`](Self::matmul) of two vectors, as a number. Neither is conjugated; see
    /// [`vecdot`](super::Products::vecdot).
    ///
    /// # Errors
    /// They are not vectors of one length.
    #[inline]
    fn dot(
        &self,
        other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
    ) -> Result<Self::Elem> {
        let (a, b) = (self.raw_input(), other.raw_input());
        let fits = self.rank() == 1 && other.rank() == 1 && self.backend() == other.backend();
        let tiny =
            Shortcut::new(self.backend(), a.layout()).filter(|_| fits).and_then(|it| it.dot(a, b));
        tiny.map_or_else(|| dot(self, other).within("dot"), Ok)
    }

    /// [`matmul`](Self::matmul), written to `out`.
    ///
    /// # Errors
    /// As for `matmul`, or `out` does not have the product's shape.
    #[doc(alias = "mmuli")]
    fn matmul_into(
        &self,
        other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
        out: &mut impl INDArrayMut<Elem = Self::Elem, Backend = Self::Backend>,
    ) -> Result<()> {
        check_same_device(self.backend(), other.backend()).within("matmul")?;
        check_same_device(self.backend(), out.backend()).within("matmul")?;
        let shape = product_shape(self.shape(), other.shape())?;
        if *shape != *out.shape() {
            return Err(Error::mismatch(
                "matmul",
                &shape,
                out.shape(),
                "the product does not fit the destination",
            ));
        }
        let (output, backend) = NdViewMut::of(out).within("matmul")?.into_output();
        multiply(&backend, self.raw_input(), other.raw_input(), output).map(drop).within("matmul")
    }
}

impl<A: INDArray<Elem: Number>> Matmul for A {}

/// The types of a [`matmul_widening`](Matmul::matmul_widening): `i8`, `u8`, `f16` and `bf16`.
pub trait Narrow: Number {
    /// The type of their sums.
    type Wide: Number;
}

macro_rules! narrow {
    ($($type:ty => $wide:ty),*) => {$(
        impl Narrow for $type {
            type Wide = $wide;
        }
    )*};
}
narrow!(i8 => i32, u8 => i32, crate::f16 => f32, crate::bf16 => f32);

/// The dot product as one of matrices.
#[inline(never)]
fn dot<A: Matmul>(
    one: &A,
    other: &impl INDArray<Elem = A::Elem, Backend = A::Backend>,
) -> Result<A::Elem> {
    if one.rank() != 1 || other.rank() != 1 {
        let rule = "both must be vectors: for matrices, call `matmul`";
        return Err(Error::mismatch("dot", one.shape(), other.shape(), rule));
    }
    let (a, b, mut product) = (one.raw_input(), other.raw_input(), A::Elem::ZERO);
    if a.layout().same_shape(b.layout())
        && one.backend() == other.backend()
        && let Some(shortcut) = Shortcut::new(one.backend(), &Layout::SCALAR)
    {
        let (left, right) = (a.layout(), b.layout());
        let row = a.with_layout(Layout::from_axes(left.offset(), [(1, 0), left.axis(0)]));
        let column = b.with_layout(Layout::from_axes(right.offset(), [right.axis(0), (1, 0)]));
        // SAFETY: the matrices are on the host and fit each other, and their product is one number.
        if one.is_empty()
            // SAFETY: as above.
            || unsafe { shortcut.product(&row, &column, (&raw mut product).cast()) }.is_some()
        {
            return Ok(product);
        }
    }
    one.matmul(other)?.item()
}

/// The product of two matrices, if it can take the short cut.
#[inline(always)]
fn tiny<T: Number, B: Backend>(backend: &B, a: &Input<'_>, b: &Input<'_>) -> Option<NdArray<T, B>> {
    let (&[m, k], &[inner, n]) = (a.shape(), b.shape()) else { return None };
    let layout = m
        .checked_mul(n)
        .filter(|&len| len > 0 && k > 0 && k == inner)
        .map(|_| Layout::matrix(m, n))?;
    let shortcut = Shortcut::new(backend, &layout).filter(Shortcut::has_product)?;
    let block = block_for::<T>(&layout)?;
    // SAFETY: the matrices are on the host and fit each other, and their product fills the block.
    unsafe {
        shortcut.product(a, b, block.as_ptr())?;
        Some(NdArray::new(Owned::from_block(block, T::DTYPE, layout), backend.clone()))
    }
}

/// The product of two arrays of one numeric type.
pub(crate) fn matmul(engine: &dyn Engine, a: &Input<'_>, b: &Input<'_>) -> Result<Owned> {
    let layout = Layout::row_major(&product_shape(a.shape(), b.shape())?)?;
    Owned::build(engine, a.dtype(), layout, |output| multiply(engine, a, b, output))
}

/// The product of two arrays of [`Narrow`] types that have one wide type.
pub(crate) fn widening(engine: &dyn Engine, a: &Input<'_>, b: &Input<'_>) -> Result<Owned> {
    let layout = Layout::row_major(&product_shape(a.shape(), b.shape())?)?;
    let wide = if a.dtype().is_half() { DataType::F32 } else { DataType::I32 };
    Owned::build(engine, wide, layout, |output| multiply(engine, a, b, output))
}

#[inline]
fn product_shape(a: &[usize], b: &[usize]) -> Result<PerAxis<usize>> {
    let refuse = |rule: String| Err(Error::mismatch("matmul", a, b, rule));
    let ([left @ .., inner], Some(&other)) = (a, b.get(b.len().saturating_sub(2))) else {
        return refuse("an operand has rank 0".into());
    };
    if *inner != other {
        return refuse(format!("inner sizes {inner} and {other} differ"));
    }
    let (batch, rows) = left.split_at(left.len().saturating_sub(1));
    let mut shape = PerAxis::from_slice(batch);
    if b.len() > 2 && broadcast_into(&mut shape, &b[..b.len() - 2]).is_err() {
        return refuse("the leading axes do not broadcast".into());
    }
    shape.extend(rows.iter().chain(b[1..].last()).copied());
    Ok(shape)
}

/// Writes the product to an `output` of its shape.
#[inline]
pub(crate) fn multiply(
    engine: &dyn Engine,
    a: &Input<'_>,
    b: &Input<'_>,
    output: Output<'_>,
) -> Result<Written> {
    if a.layout().is_empty() || b.layout().is_empty() {
        return Graph::new(Term::number(0.0, output.dtype())).eval_into(engine, output);
    }
    if output.dtype().is_half() {
        return Graph::new(widening(engine, a, b)?).cast(output.dtype()).eval_into(engine, output);
    }
    match (a.shape().len(), b.shape().len()) {
        (_, 1) => {
            let column = b.with_layout(b.layout().expanded(-1)?);
            multiply(engine, a, &column, output.with_layout(output.layout().expanded(-1)?))
        }
        (1, _) => {
            let row = a.with_layout(a.layout().expanded(0)?);
            plan::gemm(engine, &row, b, output.with_layout(output.layout().expanded(-2)?))
        }
        _ => plan::gemm(engine, a, b, output),
    }
}
