//! Computing again the results that left the range of their type on the way.
//!
//! A statistic is first computed plainly. Only where that shows signs of overflow or underflow is it
//! computed carefully, from values that a power of two has brought near 1.

use nd4j_buffer::{Complex64, DataType, Element, with_element};

use super::Reducer;
use crate::backend::{MapOp, ReduceOp, strict};
use crate::untyped::{Graph, transfer};
use crate::{ErrorKind, Result};

/// Results of the plain method, and the evidence for each.
pub(super) struct Plain<'a> {
    pub(super) results: Graph<'a>,
    /// Values in memory. A result is trusted where its witness [is clear](is_clear) of `floor`.
    pub(super) witness: Graph<'a>,
    pub(super) floor: f64,
}

/// Whether `value` is finite, and at least as large as `floor`.
#[inline]
pub(crate) fn is_clear<T: Element>(value: T, floor: f64) -> bool {
    let Complex64 { re, im } = value.cast();
    let is_large = (re.abs() >= floor) | (T::DTYPE.is_complex() & (im.abs() >= floor));
    is_large & (re.abs() <= f64::MAX) & (im.abs() <= f64::MAX)
}

/// The least number that has all the digits of `dtype`, or of the `f32` that a half widens to.
#[inline]
pub(crate) fn least_normal(dtype: DataType) -> f64 {
    if dtype.real() == DataType::F64 { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() }
}

impl Reducer<'_> {
    /// The plain results where they are trusted, and elsewhere those of `careful`.
    pub(super) fn recover<'a>(
        &self,
        Plain { results, witness, floor }: Plain<'a>,
        careful: impl FnOnce() -> Result<Graph<'a>>,
    ) -> Result<Graph<'a>> {
        if self.count == 0 || self.all_clear(&witness, floor)? {
            return Ok(results);
        }
        let careful = self.settle(careful()?)?;
        let large = witness.clone().unary(MapOp::Abs).with_number(MapOp::GreaterEqual, floor);
        let trusted = large.binary(MapOp::BitAnd, witness.unary(MapOp::IsFinite));
        // Scaling turns a complex infinity into NaN.
        let keep = trusted.binary(MapOp::BitOr, careful.clone().unary(MapOp::IsNan));
        Ok(keep.select(results, careful))
    }

    /// [`recover`](Self::recover), but a device that can be careful is so from the start, which spares
    /// it a wait for the witness.
    pub(super) fn recover_on_device<'a>(
        &self,
        plain: impl FnOnce() -> Result<Plain<'a>>,
        careful: impl Fn() -> Result<Graph<'a>>,
    ) -> Result<Graph<'a>> {
        if !self.engine.is_host() && self.count > 0 {
            match strict(|| self.settle(careful()?)) {
                Err(error) if matches!(error.kind(), ErrorKind::Unsupported { .. }) => {}
                outcome => return outcome,
            }
        }
        self.recover(plain()?, careful)
    }

    /// Whether each of `stored`, a row-major array, [is clear](is_clear) of `floor`.
    pub(super) fn all_clear(&self, stored: &Graph<'_>, floor: f64) -> Result<bool> {
        let stored = stored.stored().expect("a witness is in memory");
        if floor == 0.0 && stored.layout().len() > 1 << 16 {
            // A finite total vouches for all its terms, and the backend has threads to find it with.
            let all = Self::new(
                self.engine,
                stored.shape().into(),
                self.shape.iter().map(|_| true).collect(),
            );
            if self.all_clear(&all.total(&stored.into())?, floor)? {
                return Ok(true);
            }
        }
        let copy = (!stored.is_on_host()).then(|| transfer::to_host(self.engine, stored));
        let copy = copy.transpose()?;
        let stored = copy.as_ref().map_or(stored, |copy| copy.input());
        Ok(with_element!(stored.dtype(), T => {
            let values = transfer::host_slice::<T>(stored).expect("results are row-major");
            values.iter().fold(true, |all, &value| all & is_clear(value, floor))
        }))
    }

    /// The least sum of squares to which what underflowed makes no difference.
    pub(super) fn floor_of_squares(&self, dtype: DataType) -> f64 {
        least_normal(dtype) * self.count as f64
    }

    /// For each result, the power of two that brings the greatest of its magnitudes near 1.
    pub(super) fn scale<'a>(&self, values: &Graph<'_>) -> Result<Graph<'a>> {
        let greatest = self.fold(&values.clone().unary(MapOp::Abs), ReduceOp::Max, Some(0.0))?;
        let least = least_normal(values.dtype()).log2();
        let power = greatest.unary(MapOp::Log2).unary(MapOp::Floor).unary(MapOp::Negative);
        let power = power.with_number(MapOp::Maximum, least).with_number(MapOp::Minimum, -least);
        self.settle(power.unary(MapOp::Exp2))
    }
}

/// `values` times a real `scale`.
pub(super) fn scaled<'a>(values: &Graph<'a>, scale: &Graph<'a>) -> Graph<'a> {
    values.clone().binary(MapOp::Multiply, scale.clone().cast(values.dtype()))
}
