//! What doubles and integers have in common.

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Axes, Error, Indices, Operand, Ordered, RealNumber, Result, Shape, SignedIndex};

use crate::elementwise::{binary, comparisons, composed, convert, outlined, unary};
use crate::store::{Store, named};
use crate::{BooleanTensor, DoubleTensor, IntegerTensor, Tensor, TensorOperand};

/// A [`DoubleTensor`] or an [`IntegerTensor`]: arithmetic, comparisons, reductions and products.
///
/// Operands broadcast by NumPy's rule. An in-place method returns its receiver, so that calls chain,
/// and leaves it as it was if it fails. The operators `+ - * / %` and their assigning forms panic
/// where the methods return an error.
///
/// ```
/// use keanu_tensor::{Result, prelude::*};
///
/// fn squared_distance<T: NumberTensor>(a: &T, b: &T) -> Result<T::Elem> {
///     let difference = a.minus(b)?;
///     Ok(difference.times(&difference)?.sum())
/// }
/// let mut n = IntegerTensor::from([1, 2]);
/// n.times_in_place(3)?.plus_in_place(IntegerTensor::from([[0], [1]]))?;
/// assert_eq!(n, [[3, 6], [4, 7]].into());
/// assert_eq!(squared_distance(&n, &IntegerTensor::scalar(5))?, 10);
/// assert_eq!(n.matrix_multiply(&n.transpose()?)?, [[45, 54], [54, 65]].into());
/// # Ok::<(), keanu_tensor::Error>(())
/// ```
pub trait NumberTensor: Tensor<Elem: RealNumber> {
    /// The scalar 0.
    const ZERO_SCALAR: Self;
    /// The scalar 1.
    const ONE_SCALAR: Self;
    /// The scalar 2.
    const TWO_SCALAR: Self;

    /// A tensor of zeros.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    fn zeros(shape: impl Shape) -> Result<Self> {
        named("zeros", Array::zeros(shape))
    }

    /// A tensor of ones.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    fn ones(shape: impl Shape) -> Result<Self> {
        named("ones", Array::ones(shape))
    }

    /// The `n` × `n` identity matrix.
    ///
    /// # Errors
    /// It is too large to allocate.
    fn eye(n: usize) -> Result<Self> {
        named("eye", Array::eye(n))
    }

    /// `start`, `start + step` and so on, up to but not including `end`.
    ///
    /// # Errors
    /// The step is 0, an argument is not finite, or the result is too large to allocate.
    fn arange(start: Self::Elem, end: Self::Elem, step: Self::Elem) -> Result<Self> {
        named("arange", Array::arange(start, end, step))
    }

    binary! {
        /// The sum.
        fn plus, fn plus_in_place "plusInPlace"
            = Elementwise::try_add, ElementwiseMut::add_in_place, Number::plus;
        /// The difference.
        fn minus, fn minus_in_place "minusInPlace"
            = Elementwise::try_sub, ElementwiseMut::sub_in_place, Number::minus;
        /// The elementwise product.
        fn times, fn times_in_place "timesInPlace"
            = Elementwise::try_mul, ElementwiseMut::mul_in_place, Number::times;
        /// The quotient. Integers truncate.
        fn div, fn div_in_place "divInPlace"
            = Elementwise::try_div, ElementwiseMut::div_in_place, Number::divided_by;
        /// The remainder with this tensor's sign, as `%` gives in Java and Rust.
        fn modulo "mod", fn modulo_in_place "modInPlace"
            = Elementwise::try_rem, ElementwiseMut::rem_in_place;
        /// This tensor to the power `other`. As in IEEE 754, 1 to any power is 1.
        fn pow, fn pow_in_place "powInPlace" = power, power_in_place, scalar_power;
        /// The larger of each pair. NaN wins, and 0.0 is above -0.0.
        fn maximum "max", fn max_in_place "maxInPlace"
            = Elementwise::maximum, ElementwiseMut::maximum_in_place, Ordered::larger;
        /// The smaller of each pair. NaN wins, and -0.0 is below 0.0.
        fn minimum "min", fn min_in_place "minInPlace"
            = Elementwise::minimum, ElementwiseMut::minimum_in_place, Ordered::smaller;
    }

    unary! {
        /// The negation.
        fn unary_minus "unaryMinus", fn unary_minus_in_place "unaryMinusInPlace"
            = negative, negative_in_place;
        /// The magnitude.
        fn abs, fn abs_in_place "absInPlace" = abs, abs_in_place;
        /// -1, 0 or 1. Zeros and NaN give themselves.
        fn sign, fn sign_in_place "signInPlace" = sign, sign_in_place;
    }

    composed! {
        /// `other` minus this tensor.
        fn reverse_minus "reverseMinus", fn reverse_minus_in_place "reverseMinusInPlace"
        (this, other: impl TensorOperand<Self>) "The shapes do not broadcast." {
            other.to_tensor().minus(this)
        }
        /// `other` divided by this tensor.
        fn reverse_div "reverseDiv", fn reverse_div_in_place "reverseDivInPlace"
        (this, other: impl TensorOperand<Self>) "The shapes do not broadcast." {
            other.to_tensor().div(this)
        }
        /// Raises each element to `min`, and then lowers it to `max`. NaN stays NaN.
        fn clamp, fn clamp_in_place "clampInPlace"
        (this, min: impl TensorOperand<Self>, max: impl TensorOperand<Self>)
        "The shapes do not broadcast." {
            let mut raised = this.maximum(min)?;
            raised.min_in_place(max)?;
            Ok(raised)
        }
        /// `value` where `mask` is exactly 1, and this tensor's elements elsewhere.
        fn set_with_mask "setWithMask", fn set_with_mask_in_place "setWithMaskInPlace"
        (this, mask: &Self, value: Self::Elem) "The shapes do not broadcast." {
            mask.elementwise_equals(Self::ONE_SCALAR)?.set_if(Self::from(value), this)
        }
        /// The running sums along `axis`.
        fn cum_sum "cumSum", fn cum_sum_in_place "cumSumInPlace"
        (this, axis: impl SignedIndex) "The axis does not exist." {
            this.view().cumsum(axis).map(Self::from)
        }
        /// The running products along `axis`.
        fn cum_prod "cumProd", fn cum_prod_in_place "cumProdInPlace"
        (this, axis: impl SignedIndex) "The axis does not exist." {
            this.view().cumprod(axis).map(Self::from)
        }
    }

    comparisons! {
        /// Where this tensor is below `other`. NaN compares false, here and below.
        fn less_than "lessThan", fn get_less_than_mask "getLessThanMask" = less, <;
        /// Where this tensor is at most `other`.
        fn less_than_or_equal "lessThanOrEqual",
            fn get_less_than_or_equal_to_mask "getLessThanOrEqualToMask" = less_equal, <=;
        /// Where this tensor is above `other`.
        fn greater_than "greaterThan", fn get_greater_than_mask "getGreaterThanMask" = greater, >;
        /// Where this tensor is at least `other`.
        fn greater_than_or_equal "greaterThanOrEqual",
            fn get_greater_than_or_equal_to_mask "getGreaterThanOrEqualToMask" = greater_equal, >=;
    }

    /// Where the two are equal or at most `epsilon` apart. NaN matches nothing.
    ///
    /// # Errors
    /// The shapes do not broadcast.
    #[doc(alias = "equalsWithinEpsilon")]
    fn equals_within_epsilon(
        &self,
        other: impl TensorOperand<Self>,
        epsilon: f64,
    ) -> Result<BooleanTensor> {
        // As doubles, integers are exact and their difference cannot wrap.
        let [a, b] = [self.view(), other.side().view()].map(|side| Expr::from(side).cast::<f64>());
        let near = (a.clone() - b.clone()).abs().less_equal(epsilon);
        named("equals_within_epsilon", (near | a.equal(b)).eval())
    }

    /// The sum of all the elements; 0 if there are none.
    #[doc(alias = "sumNumber")]
    #[inline]
    fn sum(&self) -> Self::Elem {
        match self.store() {
            Store::Scalar(value) => *value,
            Store::Array(array) => array.sum(),
        }
    }

    /// The sums over `axes`, which go: `0`, `[0, -1]`, or `..` for all.
    ///
    /// # Errors
    /// An axis does not exist, or is repeated.
    fn sum_axis(&self, axes: impl Axes) -> Result<Self> {
        self.view().sum_axis(axes).map(Self::from)
    }

    /// The product of all the elements; 1 if there are none.
    fn product(&self) -> Self::Elem {
        self.view().prod()
    }

    /// The products over `axes`, which go.
    ///
    /// # Errors
    /// An axis does not exist, or is repeated.
    fn product_axis(&self, axes: impl Axes) -> Result<Self> {
        named("product_axis", self.view().prod_axis(axes))
    }

    /// The greatest element, or NaN if there is one.
    ///
    /// # Errors
    /// There are no elements.
    fn max(&self) -> Result<Self::Elem> {
        self.view().max()
    }

    /// The least element, or NaN if there is one.
    ///
    /// # Errors
    /// There are no elements.
    fn min(&self) -> Result<Self::Elem> {
        self.view().min()
    }

    /// The flat index of the first NaN, or else of the first greatest element.
    ///
    /// # Errors
    /// There are no elements.
    #[doc(alias = "argMax")]
    fn arg_max(&self) -> Result<usize> {
        named("arg_max", self.view().argmax())
    }

    /// The flat index of the first NaN, or else of the first least element.
    ///
    /// # Errors
    /// There are no elements.
    #[doc(alias = "argMin")]
    fn arg_min(&self) -> Result<usize> {
        named("arg_min", self.view().argmin())
    }

    /// [`arg_max`](Self::arg_max) along `axis`, which goes.
    ///
    /// # Errors
    /// The axis does not exist or is empty, or a position is beyond `i32`.
    fn arg_max_axis(&self, axis: impl SignedIndex) -> Result<IntegerTensor> {
        named("arg_max_axis", self.view().argmax_axis([axis]).and_then(narrow))
    }

    /// [`arg_min`](Self::arg_min) along `axis`, which goes.
    ///
    /// # Errors
    /// The axis does not exist or is empty, or a position is beyond `i32`.
    fn arg_min_axis(&self, axis: impl SignedIndex) -> Result<IntegerTensor> {
        named("arg_min_axis", self.view().argmin_axis([axis]).and_then(narrow))
    }

    /// The product of the matrices in the last two axes; the axes before those broadcast.
    /// [`transpose`](Tensor::transpose) copies nothing, and so serves for Keanu's transpose flags.
    ///
    /// # Errors
    /// An operand's rank is below 2, the inner sizes differ, or the leading axes do not broadcast.
    #[doc(alias = "matrixMultiply")]
    fn matrix_multiply(&self, other: &Self) -> Result<Self> {
        if self.rank().min(other.rank()) < 2 {
            let rule = "both must have rank 2 or more";
            return Err(Error::mismatch("matrix_multiply", self.shape(), other.shape(), rule));
        }
        named("matrix_multiply", self.view().matmul(&other.view()))
    }

    /// NumPy's `tensordot`: the listed axes are paired in order and summed over, and the result has
    /// this tensor's other axes, then `other`'s. Empty lists, written `()`, give the outer product.
    ///
    /// # Errors
    /// An axis does not exist or is repeated, or the lists or their axes differ in length.
    #[doc(alias = "tensorMultiply")]
    fn tensor_multiply(
        &self,
        other: &Self,
        axes: impl Indices,
        other_axes: impl Indices,
    ) -> Result<Self> {
        named("tensor_multiply", self.view().tensordot(&other.view(), axes, other_axes))
    }

    /// The elements as doubles.
    #[doc(alias = "toDouble")]
    #[inline]
    fn to_double(&self) -> DoubleTensor {
        convert(self)
    }

    /// The elements as integers: towards zero, saturating, and 0 for NaN.
    #[doc(alias = "toInteger")]
    #[inline]
    fn to_integer(&self) -> IntegerTensor {
        convert(self)
    }

    /// Where the elements are not 0.
    #[doc(alias = "toBoolean")]
    #[inline]
    fn to_boolean(&self) -> BooleanTensor {
        convert(self)
    }

    /// The elements as an array of `i64`: towards zero, saturating, and 0 for NaN.
    #[doc(alias = "toLong")]
    fn to_long(&self) -> Array<i64> {
        self.view().cast()
    }
}

impl NumberTensor for DoubleTensor {
    const ZERO_SCALAR: Self = Self::scalar(0.0);
    const ONE_SCALAR: Self = Self::scalar(1.0);
    const TWO_SCALAR: Self = Self::scalar(2.0);
}

impl NumberTensor for IntegerTensor {
    const ZERO_SCALAR: Self = Self::scalar(0);
    const ONE_SCALAR: Self = Self::scalar(1);
    const TWO_SCALAR: Self = Self::scalar(2);
}

/// Keanu has no `square`, so models write `pow(2)`, for which one product is exact and far quicker.
trait Exponent<E>: Operand<E, Cpu> {
    fn is_two(&self) -> bool {
        false
    }
}

impl<E: Number> Exponent<E> for &Array<E> {}

impl<E: Number> Exponent<E> for E {
    #[inline(always)]
    fn is_two(&self) -> bool {
        *self == E::ONE + E::ONE
    }
}

#[inline(always)]
fn power<E: Number>(base: &impl CpuArray<E>, exponent: impl Exponent<E>) -> Result<Array<E>> {
    if exponent.is_two() { Ok(base.square()) } else { base.pow(exponent) }
}

#[inline(always)]
fn power_in_place<E: Number>(
    base: &mut impl CpuArrayMut<E>,
    exponent: impl Exponent<E>,
) -> Result<()> {
    if !exponent.is_two() {
        return base.pow_in_place(exponent);
    }
    base.square_in_place();
    Ok(())
}

#[inline(always)]
fn scalar_power<E: Number>(mut base: E, exponent: E) -> E {
    if exponent.is_two() {
        return base.times(base);
    }
    outlined(move || {
        let done = ArrayViewMut::from_mut(&mut base).pow_in_place(exponent);
        done.map(|()| base).expect("a number broadcasts to any shape")
    })
}

/// Positions along an axis, as Keanu's 32-bit integers.
pub(crate) fn narrow(positions: Array<i64>) -> Result<Array<i32>> {
    match positions.iter().find(|&position| i32::try_from(position).is_err()) {
        Some(position) => {
            Err(Error::argument("narrow", format!("position {position} is beyond i32")))
        }
        None => Ok(positions.cast()),
    }
}
