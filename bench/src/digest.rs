//! A summary of a result, small enough to pass between processes and compare.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// A prime, so that no axis of a result lines up with the bins.
const BINS: usize = 1021;

/// A result's shape, and its elements summed by row-major position modulo a prime.
///
/// Every element counts, and so does its place.
#[derive(Debug, Serialize, Deserialize)]
pub struct Digest {
    shape: Vec<usize>,
    bins: Vec<f64>,
}

impl Digest {
    /// Of `values` in row-major order. A complex element is two values.
    ///
    /// # Errors
    ///
    /// If a value is not finite, which no task's result should be.
    pub fn new(shape: &[usize], values: impl IntoIterator<Item = f64>) -> Result<Self> {
        let mut values = values.into_iter();
        let mut bins: Vec<f64> = values.by_ref().take(BINS).collect();
        values.zip((0..BINS).cycle()).for_each(|(value, bin)| bins[bin] += value);
        ensure!(bins.iter().all(|sum| sum.is_finite()), "the result holds a NaN or an infinity");
        Ok(Self { shape: shape.to_vec(), bins })
    }

    /// Fails unless each bin is within `tolerance` of `other`'s, relative to its own size plus the
    /// mean size. The mean serves the bins whose terms cancel.
    pub(crate) fn check_against(&self, other: &Self, tolerance: f64) -> Result<()> {
        ensure!(self.shape == other.shape, "shapes {:?} and {:?}", self.shape, other.shape);
        ensure!(self.bins.len() == other.bins.len(), "different numbers of values");
        let mean = other.bins.iter().map(|sum| sum.abs()).sum::<f64>() / other.bins.len() as f64;
        for (bin, (x, y)) in self.bins.iter().zip(&other.bins).enumerate() {
            ensure!(
                (x - y).abs() <= tolerance * (y.abs() + mean),
                "the elements at {bin} modulo {BINS} sum to {x} and {y}"
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(shape: &[usize], change: impl FnOnce(&mut [f64])) -> bool {
        let mut values: Vec<_> = (0..10_000).map(|i| f64::from(i).sin()).collect();
        let original = Digest::new(&[100, 100], values.clone()).unwrap();
        change(&mut values);
        Digest::new(shape, values).unwrap().check_against(&original, 1e-10).is_ok()
    }

    #[test]
    fn rounding_is_allowed() {
        assert!(agree(&[100, 100], |values| values.iter_mut().for_each(|x| *x *= 1.0 + 1e-14)));
    }

    #[test]
    fn one_wrong_or_misplaced_element_or_another_shape_is_caught() {
        assert!(!agree(&[100, 100], |values| values[9_999] += 1e-6));
        assert!(!agree(&[100, 100], |values| values.swap(5_000, 5_001)));
        assert!(!agree(&[10_000], |_| ()));
    }

    #[test]
    fn nan_is_refused() {
        assert!(Digest::new(&[2], [1.0, f64::NAN]).is_err());
    }
}
