//! Sums, means, variances and extremes of a sharded array.
//!
//! Floats are accumulated in `f64`. As in one process, a result that left the range on the way is computed
//! again from scaled values. Every rank has the same bits, and so takes the same branch.

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Axes, Inexact, Ordered, listed_axes, reduced_shape};

use crate::{Reduction, Sharded};

/// A reduction over the rows, and perhaps other axes, which its results keep.
struct Across<'a, T: Element> {
    array: &'a Sharded<T>,
    op: &'static str,
    axes: &'a [usize],
    count: f64,
}

macro_rules! reductions {
    ($(
        $(#[$doc:meta])*
        $name:ident $name_axis:ident ($($arg:ident: $type:ty),*): $class:ident => $result:ty, |$across:ident| $body:expr;
    )*) => {
        impl<T: Element> Sharded<T> {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// The ranks disagree, or one process would fail.
            pub fn $name(&self, $($arg: $type),*) -> Result<$result>
            where
                T: $class,
            {
                self.$name_axis(.., $($arg),*).map_err(|error| error.within(stringify!($name)))?.item()
            }

            #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") over the given axes.")]
            /// Every rank gets the whole result. To keep that of each row sharded, use [`map`](Self::map).
            ///
            /// # Errors
            /// As there.
            pub fn $name_axis(&self, axes: impl Axes + Clone, $($arg: $type),*) -> Result<Array<$result>>
            where
                T: $class,
            {
                let settings = String::new() $(+ &format!(", {}", $arg))*;
                let within = |axes: &[usize]| self.local.$name_axis(Keep(axes), $($arg),*);
                self.reduce(stringify!($name_axis), axes, &settings, within, |$across| $body)
            }
        )*}
    };
}

reductions! {
    /// The sum. Integers wrap.
    sum sum_axis (): Number => T, |across| match T::DTYPE.is_integer() {
        true => across.combine(across.array.local.sum_axis(across.keep()), Reduction::Sum),
        false => across.quotient(1.0),
    };
    /// The mean.
    mean mean_axis (): Inexact => T, |across| across.quotient(across.count);
    /// The variance, over the count minus `correction`.
    var var_axis (correction: f64): Inexact => T::Real, |across| across.spread(correction, false);
    /// The standard deviation, with the variance's `correction`.
    std std_axis (correction: f64): Inexact => T::Real, |across| across.spread(correction, true);
    /// The least element, or NaN if there is one.
    min min_axis (): Ordered => T, |across| across.extreme(Reduction::Min);
    /// The greatest element, or NaN if there is one.
    max max_axis (): Ordered => T, |across| across.extreme(Reduction::Max);
}

impl<T: Element> Sharded<T> {
    fn reduce<U: Element>(
        &self,
        op: &'static str,
        axes: impl Axes + Clone,
        settings: &str,
        within_rows: impl FnOnce(&[usize]) -> Result<Array<U>>,
        across_rows: impl FnOnce(Across<'_, T>) -> Result<Array<U>>,
    ) -> Result<Array<U>> {
        let shape = self.shape();
        let plan = listed_axes(axes.clone(), shape.len()).and_then(|mut listed| {
            listed.sort_unstable();
            let reduced = reduced_shape(&shape, axes)?;
            let terms = format!("{} {shape:?} over {listed:?} to {reduced:?}{settings}", T::DTYPE);
            Ok(((listed, reduced), terms))
        });
        let (axes, reduced) = self.ranks.agree_on(op, plan)?;
        let result = if axes.contains(&0) {
            let count = axes.iter().map(|&axis| shape[axis] as f64).product();
            across_rows(Across { array: self, op, axes: &axes, count })
        } else {
            let own = self.ranks.agree_on(op, within_rows(&axes).map(|own| (own, String::new())));
            own.and_then(|own| self.ranks.all_gather(&own))
        };
        result.and_then(|result| result.into_reshaped(reduced)).map_err(|error| error.within(op))
    }
}

impl<T: Element> Across<'_, T> {
    fn keep(&self) -> Keep<&[usize]> {
        Keep(self.axes)
    }

    fn values<W: Element>(&self) -> Expr<'_, W, Cpu> {
        self.array.local.expr().cast()
    }

    fn combine<W: Element>(&self, own: Result<Array<W>>, reduction: Reduction) -> Result<Array<W>> {
        self.array.ranks.combine(self.op, own, reduction)
    }

    fn total<W: Number>(&self, values: Expr<'_, W, Cpu>) -> Result<Array<W>> {
        self.combine(values.sum_axis(self.keep()), Reduction::Sum)
    }

    fn extreme(&self, which: Reduction) -> Result<Array<T>>
    where
        T: Ordered,
    {
        self.extreme_of(self.values(), which)
    }

    fn extreme_of<W: Ordered>(
        &self,
        values: Expr<'_, W, Cpu>,
        which: Reduction,
    ) -> Result<Array<W>> {
        let own = match which {
            // A rank without rows brings what any value beats.
            _ if self.array.local_rows().is_empty() && self.count > 0.0 => {
                let lowest = if W::DTYPE == DataType::Bool { 0.0 } else { f64::NEG_INFINITY };
                let neutral = if which == Reduction::Max { lowest } else { f64::INFINITY };
                reduced_shape(self.array.local.shape(), self.keep())
                    .and_then(|shape| Array::full(shape, neutral.cast()))
            }
            Reduction::Max => values.max_axis(self.keep()),
            _ => values.min_axis(self.keep()),
        };
        self.combine(own, which)
    }

    /// The sum over `divisor`.
    fn quotient(&self, divisor: f64) -> Result<Array<T>> {
        match T::DTYPE.is_complex() {
            true => self.quotient_in::<Complex64>(divisor)?.into_expr().cast().eval(),
            false => self.quotient_in::<f64>(divisor)?.into_expr().cast().eval(),
        }
    }

    fn quotient_in<W: Inexact>(&self, divisor: f64) -> Result<Array<W>> {
        let divided =
            |sum: Array<W>| if divisor == 1.0 { Ok(sum) } else { sum.try_div(W::of(divisor)) };
        let plain = divided(self.total(self.values())?)?;
        if plain.expr().is_finite().all()? {
            return Ok(plain);
        }
        // No count of values so scaled can overflow.
        let scale = W::of(2_f64.powi(64));
        let careful = divided(self.total(self.values() / scale)?)?.try_mul(scale)?;
        (plain.expr().is_finite() | careful.expr().is_nan()).select(&plain, &careful).eval()
    }

    fn spread<R: Element>(&self, correction: f64, is_root: bool) -> Result<Array<R>> {
        let spread = match T::DTYPE.is_complex() {
            true => self.spread_in::<Complex64>(correction, is_root),
            false => self.spread_in::<f64>(correction, is_root),
        };
        spread?.into_expr().cast().eval()
    }

    fn spread_in<W: Inexact<Component = f64>>(
        &self,
        correction: f64,
        is_root: bool,
    ) -> Result<Array<f64>> {
        let variance = |values: Expr<'_, W, Cpu>| {
            let deviations = values.clone() - self.total(values)?.try_div(W::of(self.count))?;
            let squares = self.total(deviations.clone().abs().square())?;
            // What the rounding of the mean added.
            let excess = self.total(deviations)?.into_expr().abs().square() / self.count.max(1.0);
            ((squares.into_expr() - excess).maximum(0.0) / (self.count - correction).max(0.0))
                .eval()
        };
        let plain = variance(self.values())?;
        let is_clear =
            plain.expr().is_finite() & plain.expr().greater(f64::MIN_POSITIVE / f64::EPSILON);
        if T::DTYPE.real() != DataType::F64 || self.count == 0.0 || is_clear.all()? {
            return if is_root { plain.into_expr().sqrt().eval() } else { Ok(plain) };
        }
        let power_below =
            |x: f64| f64::from_bits(x.clamp(f64::MIN_POSITIVE, f64::MAX).to_bits() >> 52 << 52);
        let scale = self.extreme_of(self.values::<W>().abs(), Reduction::Max)?.map(power_below);
        let scaled = variance(self.values() / scale.expr().cast::<W>())?.into_expr();
        if is_root { (scaled.sqrt() * &scale).eval() } else { (scaled * &scale * &scale).eval() }
    }
}
