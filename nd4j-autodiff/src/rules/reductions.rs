//! Reductions and scans.

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Axes, SignedIndex, listed_axes};

use super::elementwise::quotient;
use super::{like, or_panic};
use crate::Var;
use crate::node::Dims;

/// The shape of an operand, and the axes that were reduced.
struct Reduced {
    shape: Dims,
    axes: Vec<usize>,
}

impl Reduced {
    fn new(shape: &[usize], axes: impl Axes) -> Result<Self> {
        Ok(Self { shape: Dims::from_slice(shape), axes: listed_axes(axes, shape.len())? })
    }

    fn kept(&self) -> Keep<&[usize]> {
        Keep(&self.axes)
    }

    /// How many elements went into each result.
    fn count(&self) -> f64 {
        self.axes.iter().map(|&axis| self.shape[axis] as f64).product()
    }

    /// A result or its gradient, repeated to the operand's shape.
    fn spread<'a, T: Float, B: Backend>(
        &self,
        values: &'a NdArray<T, B>,
    ) -> Result<Expr<'a, T, B>> {
        if values.rank() == 0 {
            return Ok(values.broadcast_to(&self.shape[..])?.into());
        }
        let mut kept = self.shape.clone();
        self.axes.iter().for_each(|&axis| kept[axis] = 1);
        Ok(values.reshape(&kept[..])?.broadcast_to(&self.shape[..])?.into())
    }

    /// Each element's distance from its mean, over the divisor of the variance.
    fn deviations<'a, T: Float, B: Backend>(
        &self,
        x: &'a NdArray<T, B>,
        correction: f64,
    ) -> Result<Expr<'a, T, B>> {
        Ok((x.expr() - x.mean_axis(self.kept())?)
            * T::of((self.count() - correction).max(0.0).recip()))
    }

    /// `g`, shared equally among the values that equal the `extreme`.
    fn among_ties<'a, T: Float, B: Backend>(
        &self,
        g: Expr<'a, T, B>,
        values: Expr<'a, T, B>,
        extreme: &'a NdArray<T, B>,
    ) -> Result<Expr<'a, T, B>> {
        let ties = values.clone().equal(self.spread(extreme)?) | values.is_nan();
        let counts = ties.clone().count_nonzero_axis(self.kept())?;
        Ok(ties.select(g / counts.cast::<T>(), T::ZERO))
    }
}

/// In a derivative, `g` is an expression in the operand's shape, and the other values are arrays.
macro_rules! reductions {
    ($(
        $(#[$doc:meta])*
        $name:ident $name_axis:ident ($($arg:ident)?) $(-> $fallible:ident)?
        |$over:ident, $g:ident $(, $x:ident $(, $y:ident)?)?| $derivative:expr;
    )*) => {
        impl<T: Float, B: Backend> Var<T, B> {$(
            reductions!(@whole [$(#[$doc])*] $name $name_axis ($($arg)?) $($fallible)?);

            #[doc = like!(Reductions $name_axis)]
            $(#[$doc])*
            ///
            /// # Errors
            /// As for that.
            pub fn $name_axis(&self, axes: impl Axes + Clone $(, $arg: f64)?) -> Result<Self> {
                let value = self.value.$name_axis(axes.clone() $(, $arg)?)?;
                let $over = Reduced::new(self.shape(), axes)?;
                $(let $x = self.value.clone(); $(let $y = value.clone();)?)?
                Ok(Self::computed(value, [self], move |$g, sink| {
                    let $g = $over.spread(&$g)?;
                    sink.fuse(0, &$over.shape, || Ok($derivative))
                }))
            }
        )*}
    };
    (@whole [$($doc:tt)*] $name:ident $name_axis:ident ($($arg:ident)?)) => {
        #[doc = like!(Reductions $name)]
        /// It is a `Var` of rank 0.
        $($doc)*
        #[track_caller]
        pub fn $name(&self $(, $arg: f64)?) -> Self {
            or_panic(self.$name_axis(.. $(, $arg)?))
        }
    };
    (@whole [$($doc:tt)*] $name:ident $name_axis:ident () Result) => {
        #[doc = like!(Reductions $name)]
        /// It is a `Var` of rank 0.
        $($doc)*
        ///
        /// # Errors
        /// There are no elements to choose from.
        pub fn $name(&self) -> Result<Self> {
            self.$name_axis(..).map_err(|error| error.within(stringify!($name)))
        }
    };
}

reductions! {
    sum sum_axis () |over, g| g;
    mean mean_axis () |over, g| g * T::of(over.count().recip());
    prod prod_axis () |over, g, x| g * products_of_others(&x, &over.axes)?;
    var var_axis (correction) |over, g, x| g * over.deviations(&x, correction)? * T::of(2.0);
    /// Where it is 0, so is its gradient.
    std std_axis (correction) |over, g, x, y| {
        let y = over.spread(&y)?;
        y.clone().equal(T::ZERO).select(T::ZERO, g * (over.deviations(&x, correction)? / y))
    };
    /// Equal extremes share the gradient.
    min min_axis () -> Result |over, g, x, y| over.among_ties(g, x.expr(), &y)?;
    /// Equal extremes share the gradient.
    max max_axis () -> Result |over, g, x, y| over.among_ties(g, x.expr(), &y)?;
    /// An element of 0 has a gradient of 0.
    vector_norm vector_norm_axis (order) |over, g, x, y| {
        let ratio = quotient(x.expr(), over.spread(&y)?);
        match order {
            0.0 => g * T::ZERO,
            2.0 => g * ratio,
            _ if order.is_infinite() => over.among_ties(g, x.expr().abs(), &y)? * x.expr().sign(),
            _ => x.expr().equal(T::ZERO).select(T::ZERO, g * x.expr().sign() * ratio.abs().pow(T::of(order - 1.0))),
        }
    };
    logsumexp logsumexp_axis () |over, g, x| x.expr().equal(-T::INFINITY).select(T::ZERO, g * x.softmax(&over.axes)?);
}

/// For each element, the product of the others along `axes`. Nothing is divided, so zeros do no harm.
pub(super) fn products_of_others<T: Float, B: Backend>(
    x: &NdArray<T, B>,
    axes: &[usize],
) -> Result<NdArray<T, B>> {
    let mut others = x.backend().ones(x.shape())?;
    if x.is_empty() {
        return Ok(others);
    }
    // Each axis gives the products along it of what the axes before it have reduced.
    let mut x = x.clone();
    for &axis in axes {
        for reversed in [&[][..], &[axis]] {
            let before = x.flip(reversed)?.slice_axis(axis, ..-1)?.cumprod(axis)?;
            others.flip_mut(reversed)?.into_slice_axis(axis, 1..)?.mul_in_place(before)?;
        }
        x = x.prod_axis(Keep(axis))?;
    }
    Ok(others)
}

impl<T: Float, B: Backend> Var<T, B> {
    #[doc = like!(Reductions softmax)]
    ///
    /// # Errors
    /// As for that.
    pub fn softmax(&self, axes: impl Axes + Clone) -> Result<Self> {
        let (y, over) = (self.value.softmax(axes.clone())?, Reduced::new(self.shape(), axes)?);
        Ok(self.then(y.clone(), move |g| {
            let mean = (g.expr() * &y).sum_axis(over.kept())?;
            ((g.into_expr() - mean) * y).eval()
        }))
    }

    #[doc = like!(Reductions log_softmax)]
    ///
    /// # Errors
    /// As for that.
    pub fn log_softmax(&self, axes: impl Axes + Clone) -> Result<Self> {
        let (y, over) = (self.value.log_softmax(axes.clone())?, Reduced::new(self.shape(), axes)?);
        Ok(self.then(y.clone(), move |g| {
            let total = g.sum_axis(over.kept())?;
            (g.into_expr() - y.into_expr().exp() * total).eval()
        }))
    }

    #[doc = like!(Scans cumsum)]
    ///
    /// # Errors
    /// As for that.
    pub fn cumsum(&self, axis: impl SignedIndex) -> Result<Self> {
        Ok(self.then(self.value.cumsum(axis)?, move |g| {
            g.flip([axis])?.cumsum(axis)?.into_flipped([axis])
        }))
    }

    #[doc = like!(Scans diff)]
    ///
    /// # Errors
    /// As for that.
    pub fn diff(&self, axis: impl SignedIndex, times: usize) -> Result<Self> {
        let axis = listed_axes([axis], self.rank()).map_err(|error| error.within("diff"))?[0];
        (0..times.min(self.shape()[axis])).try_fold(self.clone(), |x, _| {
            x.slice_axis(axis, 1..)?.try_sub(x.slice_axis(axis, ..-1)?)
        })
    }
}
