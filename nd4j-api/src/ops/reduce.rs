//! The reductions of arrays and of [`Expr`], each declared once.

use nd4j_buffer::DataType;

use crate::args::AxisSet;
use crate::backend::ReduceOp::{self, ArgMax, ArgMin, Max, Min, Product, Sum};
use crate::backend::{Input, OpKind};
use crate::error::{ResultExt, finish, returns};
use crate::lowering::reducer::{self, Reducer};
use crate::lowering::{is_clear, least_normal};
use crate::shortcut::Shortcut;
use crate::untyped::Graph;
use crate::untyped::transfer;
use crate::{
    Axes, Backend, Element, Expr, Float, INDArray, Inexact, NDArrayFactory, NdArray, Number,
    Ordered, Result,
};

/// The element type of a row's array of results (`array`), or the type of its one result (`single`).
macro_rules! reduced {
    (single Count, $t:ty) => {
        usize
    };
    (array Count, $t:ty) => {
        i64
    };
    ($form:ident $result:ident, $t:ty) => {
        crate::backend::table::result_type!($result, $t)
    };
}

macro_rules! single {
    (Count $result:expr) => {
        $result.map(|count: i64| count as usize)
    };
    ($other:ident $result:expr) => {
        $result
    };
}

/// The inverse of `single`.
macro_rules! as_element {
    (Count $value:expr) => {
        $value as i64
    };
    ($other:ident $value:expr) => {
        $value
    };
}

/// `-> Result` marks a row whose form over all elements can fail for an array too, and `tiny` gives
/// that form's result from the short cut.
macro_rules! reductions {
    ($(
        $(#[$doc:meta])*
        $name:ident $name_axis:ident ($($arg:ident: $type:ty),*): $class:ident => $result:ident
        $(-> $fallible:ident, $errors:literal)? $(tiny |$input:ident, $on:ident| $tiny:expr,)?
        |$reducer:ident, $values:ident| $body:expr;
    )*) => {
        /// Reductions, over all elements to one value, or over some [`Axes`] to an array.
        ///
        /// Sums are pairwise along every axis, keep their type, and accumulate halves in `f32`. An
        /// [`Expr`] has the same methods, which run in the same pass as its steps.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let a = array![[1.0, 2.0], [3.0, 6.0]];
        /// assert_eq!((a.sum(), a.argmax()?), (12.0, 3));
        /// assert_eq!(a.mean_axis(0)?, array![2.0, 4.0]);
        /// assert_eq!(a.std_axis(Keep(-1), 0.0)?, array![[0.5], [1.5]]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Reductions: INDArray {
            $(
                $(#[$doc])*
                $(#[doc = concat!("\n# Errors\n", $errors)])?
                #[inline]
                #[track_caller]
                fn $name(&self, $($arg: $type),*) -> returns!(reduced!(single $result, Self::Elem) $(, $fallible)?)
                where
                    Self::Elem: $class,
                {
                    let tiny = None $(.or_else(|| {
                        let ($input, $on) = (self.raw_input(), self.backend());
                        $tiny
                    }))?;
                    finish!(tiny.map_or_else(|| self.expr().$name($($arg),*), Ok) $(, $fallible)?)
                }

                #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") over the given axes.")]
                ///
                /// # Errors
                /// An axis does not exist, or is repeated.
                $(#[doc = $errors])?
                fn $name_axis(
                    &self,
                    axes: impl Axes,
                    $($arg: $type),*
                ) -> Result<NdArray<reduced!(array $result, Self::Elem), Self::Backend>>
                where
                    Self::Elem: $class,
                {
                    $(
                        let ($input, $on) = (self.raw_input(), self.backend());
                        if axes.to_axes().is_all() && let Some(only) = $tiny {
                            return $on.full([0_usize; 0], as_element!($result only)).within(stringify!($name_axis));
                        }
                    )?
                    self.expr().$name_axis(axes, $($arg),*)
                }
            )*

            /// The exponentials, scaled to sum to 1 over the given axes, without overflow.
            ///
            /// # Errors
            /// An axis does not exist, or is repeated.
            fn softmax(&self, axes: impl Axes) -> Result<NdArray<Self::Elem, Self::Backend>>
            where
                Self::Elem: Float,
            {
                self.expr().softmax(axes)
            }

            /// The logarithm of [`softmax`](Self::softmax), accurate where that underflows.
            ///
            /// # Errors
            /// An axis does not exist, or is repeated.
            fn log_softmax(&self, axes: impl Axes) -> Result<NdArray<Self::Elem, Self::Backend>>
            where
                Self::Elem: Float,
            {
                self.expr().log_softmax(axes)
            }
        }

        impl<T: Element, B: Backend> Expr<'_, T, B> {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// As for [`eval`](Self::eval).
            $(#[doc = $errors])?
            pub fn $name(self, $($arg: $type),*) -> Result<reduced!(single $result, T)>
            where
                T: $class,
            {
                single!($result self.$name_axis(.., $($arg),*).and_then(|all| all.item()).within(stringify!($name)))
            }

            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") over the given axes.")]
            ///
            /// # Errors
            /// As for [`eval`](Self::eval), or an axis does not exist or is repeated.
            $(#[doc = $errors])?
            pub fn $name_axis(self, axes: impl Axes, $($arg: $type),*) -> Result<NdArray<reduced!(array $result, T), B>>
            where
                T: $class,
            {
                // Not generic, so that it is compiled once.
                fn compute<'a>($reducer: &Reducer<'_>, $values: Graph<'a>, $($arg: $type),*) -> Result<Graph<'a>> {
                    $body
                }
                self.reduce(&axes.to_axes(), &|reducer, values| compute(reducer, values, $($arg),*))
                    .within(stringify!($name_axis))
            }
        )*}
    };
}

reductions! {
    /// The sum; 0 if there are no elements. Integers wrap.
    #[doc(alias = "sumNumber")]
    sum sum_axis (): Number => Same
    tiny |input, on| tiny(on, input, Sum).filter(|&sum: &Self::Elem| is_clear(sum, 0.0)),
    |reducer, values| reducer.sum(&values);

    /// The product; 1 if there are no elements. Integers wrap.
    #[doc(alias = "product")]
    prod prod_axis (): Number => Same
    tiny |input, on| tiny(on, input, Product).filter(|&it: &Self::Elem| is_clear(it, least_normal(input.dtype()))),
    |reducer, values| reducer.product(&values);

    /// The mean; NaN if there are no elements.
    mean mean_axis (): Inexact => Same
    tiny |input, on| tiny_mean(on, input),
    |reducer, values| reducer.mean(&values);

    /// The variance: the summed squared distances from the mean, over the count minus `correction`.
    /// NumPy's default correction is 0, and ND4J's is 1.
    var var_axis (correction: f64): Inexact => Real
    |reducer, values| reducer.composite(values, |program| OpKind::Variance { correction, root: false, program });

    /// The standard deviation: the square root of the variance with this `correction`.
    std std_axis (correction: f64): Inexact => Real
    |reducer, values| reducer.composite(values, |program| OpKind::Variance { correction, root: true, program });

    /// The least element, or NaN if there is one.
    #[doc(alias = "amin")]
    min min_axis (): Ordered => Same -> Result, "There are no elements to choose from."
    tiny |input, on| tiny(on, input, Min),
    |reducer, values| reducer.fold(&values, Min, None);

    /// The greatest element, or NaN if there is one.
    #[doc(alias = "amax")]
    max max_axis (): Ordered => Same -> Result, "There are no elements to choose from."
    tiny |input, on| tiny(on, input, Max),
    |reducer, values| reducer.fold(&values, Max, None);

    /// The row-major position of the first NaN, or else of the first least element.
    #[doc(alias = "argMin")]
    argmin argmin_axis (): Ordered => Count -> Result, "There are no elements to choose from."
    tiny |input, on| tiny_position::<Self::Elem>(on, input, ArgMin),
    |reducer, values| reducer.fold(&values, ArgMin, None);

    /// The row-major position of the first NaN, or else of the first greatest element.
    #[doc(alias = "argMax")]
    argmax argmax_axis (): Ordered => Count -> Result, "There are no elements to choose from."
    tiny |input, on| tiny_position::<Self::Elem>(on, input, ArgMax),
    |reducer, values| reducer.fold(&values, ArgMax, None);

    /// Whether no element is zero or `false`.
    all all_axis (): Element => Bool
    |reducer, values| reducer.all(values);

    /// Whether some element is not zero or `false`.
    any any_axis (): Element => Bool
    |reducer, values| reducer.fold(&values.cast(DataType::Bool), Max, Some(0.0));

    /// How many elements are not zero or `false`.
    count_nonzero count_nonzero_axis (): Element => Count
    tiny |input, on| tiny_count::<Self::Elem>(on, input),
    |reducer, values| reducer.count(values);

    /// (Σ |x|^`order`)^(1 / `order`), without overflow in the powers: 1 sums the magnitudes, 2 is the
    /// Euclidean or Frobenius norm, ∞ and -∞ are the extreme magnitudes, and 0 counts what is not zero.
    #[doc(alias("norm", "norm1", "norm2", "normmax"))]
    vector_norm vector_norm_axis (order: f64): Inexact => Real
    tiny |input, on| tiny_length::<Self::Elem>(on, input, order),
    |reducer, values| reducer.composite(values, |program| OpKind::Norm { order, program });

    /// log Σ exp(x), without overflow; -∞ if there are no elements.
    logsumexp logsumexp_axis (): Float => Same
    |reducer, values| reducer.composite(values, |program| OpKind::LogSumExp { program });
}

impl<A: INDArray> Reductions for A {}

impl<'a, T: Element, B: Backend> Expr<'a, T, B> {
    pub(super) fn reduce<U: Element>(
        self,
        axes: &AxisSet,
        reduction: &dyn Fn(&Reducer<'_>, Graph<'a>) -> Result<Graph<'a>>,
    ) -> Result<NdArray<U, B>> {
        let (values, backend) = self.into_graph();
        Ok(NdArray::new(reducer::run(&backend, values, axes, U::DTYPE, reduction)?, backend))
    }

    /// The exponentials, scaled to sum to 1 over the given axes, without overflow.
    ///
    /// # Errors
    /// As for [`eval`](Self::eval), or an axis does not exist or is repeated.
    pub fn softmax(self, axes: impl Axes) -> Result<NdArray<T, B>>
    where
        T: Float,
    {
        self.reduce(&axes.to_axes().kept(), &|reducer, values| softmax(reducer, values, false))
            .within("softmax")
    }

    /// The logarithm of [`softmax`](Self::softmax), accurate where that underflows.
    ///
    /// # Errors
    /// As for [`eval`](Self::eval), or an axis does not exist or is repeated.
    pub fn log_softmax(self, axes: impl Axes) -> Result<NdArray<T, B>>
    where
        T: Float,
    {
        self.reduce(&axes.to_axes().kept(), &|reducer, values| softmax(reducer, values, true))
            .within("log_softmax")
    }
}

fn softmax<'a>(reducer: &Reducer<'_>, values: Graph<'_>, log: bool) -> Result<Graph<'a>> {
    // The plan counts the axes, once it has merged them.
    reducer.composite(values, |program| OpKind::Softmax { axes: 0, log, program })
}

#[inline(always)]
fn tiny<T: Element>(backend: &impl Backend, input: &Input<'_>, op: ReduceOp) -> Option<T> {
    Shortcut::new(backend, input.layout())?.reduce(op, transfer::host_slice::<T>(input)?)
}

#[inline(always)]
fn tiny_position<T: Element>(
    backend: &impl Backend,
    input: &Input<'_>,
    op: ReduceOp,
) -> Option<usize> {
    let position =
        Shortcut::new(backend, input.layout())?.reduce(op, transfer::host_slice::<T>(input)?);
    position.map(|position: i64| position as usize)
}

#[inline(always)]
fn tiny_mean<T: Number>(backend: &impl Backend, input: &Input<'_>) -> Option<T> {
    let sum = tiny::<T>(backend, input, Sum).filter(|&sum| is_clear(sum, 0.0))?;
    Some(sum.divided_by((input.layout().len() as f64).cast()))
}

/// The Euclidean norm of real floats.
#[inline(always)]
fn tiny_length<T: Inexact>(
    backend: &impl Backend,
    input: &Input<'_>,
    order: f64,
) -> Option<T::Real> {
    let shortcut =
        Shortcut::new(backend, input.layout()).filter(|_| order == 2.0 && T::DTYPE.is_float())?;
    let squares = shortcut.squares::<T>(backend, input)?;
    let floor = least_normal(T::DTYPE) * input.layout().len() as isize as f64;
    // The root in `f64` of an `f32` rounds to its root in `f32`.
    is_clear(squares, floor).then(|| squares.cast::<f64>().sqrt().cast())
}

#[inline(always)]
fn tiny_count<T: Element>(backend: &impl Backend, input: &Input<'_>) -> Option<usize> {
    Shortcut::new(backend, input.layout())?.count::<T>(input)
}
