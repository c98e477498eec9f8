//! The distributions that can be drawn from, and their checks.

use std::ops::{Range, RangeInclusive};

use nd4j_buffer::{DataType, Element};

use crate::backend::{Family, Law, Reference};
use crate::{Error, Float, Integer, NdArray, RealNumber, Result};

/// A distribution of elements of type `T`.
///
/// | Written | Elements |
/// | --- | --- |
/// | `-1.0..1.0` | floats, uniform, never the end |
/// | `0..10`, `1..=6` | integers, each as likely as any other to within a part in 2³² |
/// | [`Normal`] | floats |
/// | [`Bernoulli`] | `true` and `false`, or 1 and 0 of any type |
/// | [`Gamma`](crate::Gamma), [`Beta`](crate::Beta), [`Exponential`](crate::Exponential), [`StudentT`](crate::StudentT) | floats |
/// | [`Poisson`](crate::Poisson), [`Binomial`](crate::Binomial) | counts, as integers or floats |
/// | [`Multinomial`](crate::Multinomial), [`MultivariateNormal`](crate::MultivariateNormal) | vectors, along the last axis |
///
/// Those of the last three rows take arrays as [parameters](crate::DistributionParameter) too, and are computed in `f64`.
#[doc(alias("uniform", "randint", "integers"))]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a distribution of `{T}`",
    note = "a range has the array's element type: `0.0..10.0` for floats, `0..10` or `1..=6` for integers"
)]
pub trait Distribution<T>: Checked<T> {}

/// Seals [`Distribution`], and holds its workings.
pub trait Checked<T> {
    fn sampler(&self) -> Result<Sampler>;
}

/// A distribution that has been checked. What it gives is then cast to the type that is wanted.
#[allow(missing_debug_implementations)]
pub enum Sampler {
    Law(Law, DataType),
    /// With its one or two parameters.
    Each(Family, Vec<NdArray<f64, Reference>>),
    /// Of the trials and the probabilities.
    Multinomial(Vec<NdArray<f64, Reference>>),
    /// Of the mean and the covariance, with the epsilon of the type that they came in.
    Normals(Vec<NdArray<f64, Reference>>, f64),
}

/// A distribution that takes a fixed number of words for each element.
pub(crate) trait Lawful<T> {
    /// The law, and the type that it gives, which is then cast to `T`.
    fn law(&self) -> Result<(Law, DataType)>;
}

macro_rules! lawful {
    (T: $class:ident, $type:ty) => {
        impl<T: $class> Distribution<T> for $type {}
        impl<T: $class> Checked<T> for $type {
            #[inline]
            fn sampler(&self) -> Result<Sampler> {
                Lawful::<T>::law(self).map(|(law, dtype)| Sampler::Law(law, dtype))
            }
        }
    };
}

/// The normal distribution. Its tails end 5.7 deviations out for `f32` and halves, and 8.4 for `f64`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "gaussian")]
pub struct Normal<T> {
    /// The mean, which must be finite.
    pub mean: T,
    /// The standard deviation, which must be finite and not negative.
    pub std: T,
}

impl<T: Float> Normal<T> {
    /// Mean 0 and standard deviation 1.
    pub const STANDARD: Self = Self { mean: T::ZERO, std: T::ONE };
}

/// `true` or 1 with this probability, and otherwise `false` or 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bernoulli(pub f64);

#[inline]
fn drawn_as(dtype: DataType) -> DataType {
    if dtype.is_half() { DataType::F32 } else { dtype }
}

fn refuse<T>(text: std::fmt::Arguments<'_>) -> Result<T> {
    Err(Error::argument("random", text.to_string()))
}

/// The integers from `low` to `high`, less the last `excluded`.
#[inline]
fn integers<T: RealNumber>(low: T, high: T, excluded: u64) -> (Law, DataType) {
    let (low, high) = (low.cast::<u64>(), high.cast::<u64>());
    (Law::Integer { low, most: high.wrapping_sub(low) - excluded }, T::DTYPE)
}

/// The greatest float of this type below `x`.
#[inline]
fn below<T: Element>(x: T) -> f64 {
    let wide = x.cast::<f64>();
    match T::DTYPE {
        DataType::F64 => wide.next_down(),
        DataType::F32 => (wide as f32).next_down().into(),
        _ => {
            let bits: u16 = bytemuck::pod_read_unaligned(bytemuck::bytes_of(&x));
            let bits = if wide > 0.0 { bits - 1 } else { (bits | 0x8000) + 1 };
            bytemuck::checked::pod_read_unaligned::<T>(&bits.to_ne_bytes()).cast()
        }
    }
}

lawful!(T: RealNumber, Range<T>);
impl<T: RealNumber> Lawful<T> for Range<T> {
    #[inline]
    fn law(&self) -> Result<(Law, DataType)> {
        let (start, end, dtype) = (self.start, self.end, drawn_as(T::DTYPE));
        if self.is_empty() {
            return refuse(format_args!("the range {start}..{end} is empty"));
        }
        if dtype.is_integer() {
            return Ok(integers(start, end, 1));
        }
        let (low, width) = (start.cast::<f64>(), end.cast::<f64>() - start.cast::<f64>());
        let width = if dtype == DataType::F32 { f64::from(width as f32) } else { width };
        match width.is_finite() {
            true => Ok((Law::Uniform { low, width, top: below(end) }, dtype)),
            false => refuse(format_args!("the width of {start:?}..{end:?} is not finite")),
        }
    }
}

lawful!(T: Integer, RangeInclusive<T>);
impl<T: Integer> Lawful<T> for RangeInclusive<T> {
    #[inline]
    fn law(&self) -> Result<(Law, DataType)> {
        match self.is_empty() {
            true => refuse(format_args!("the range {self:?} is empty")),
            false => Ok(integers(*self.start(), *self.end(), 0)),
        }
    }
}

lawful!(T: Float, Normal<T>);
impl<T: Float> Lawful<T> for Normal<T> {
    #[inline]
    fn law(&self) -> Result<(Law, DataType)> {
        let (mean, std) = (self.mean.cast::<f64>(), self.std.cast::<f64>());
        match mean.is_finite() && std.is_finite() && std >= 0.0 {
            true => Ok((Law::Normal { mean, std }, drawn_as(T::DTYPE))),
            false => refuse(format_args!(
                "mean {mean} and deviation {std}: both must be finite, and the deviation not negative"
            )),
        }
    }
}

lawful!(T: Element, Bernoulli);
impl<T: Element> Lawful<T> for Bernoulli {
    #[inline]
    fn law(&self) -> Result<(Law, DataType)> {
        match self.0 {
            p @ 0.0..=1.0 => Ok((Law::Bernoulli { p }, DataType::Bool)),
            p => refuse(format_args!("the probability {p} is not from 0 to 1")),
        }
    }
}
