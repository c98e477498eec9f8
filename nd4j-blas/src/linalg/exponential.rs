//! The matrix exponential: Padé's approximant of degree 13 to a scaled matrix, squared back.

use nd4j_api::{Error, Result};
use nd4j_cpu::prelude::*;

use super::{Linalg, Using, product};
use crate::BlasElement;
use crate::strided::Strided;

/// Up to this size of matrix the approximant is exact in `f64`, by Higham's analysis of 2005.
const REACH: f64 = 5.371_920_351_148_152;

pub(super) fn expm<T: BlasElement>(given: Using<'_, T>) -> Result<Array<T>> {
    let a = product::power(given, 1)?;
    if !a.is_finite().all() {
        return Err(Error::shape("expm", a.shape(), "holds a NaN or an infinity"));
    } else if a.is_empty() {
        return Ok(a);
    }
    let times = |x: &Array<T>, y: &Array<T>| Using { array: Strided::of(x), ..given }.matmul(y);
    let halvings = halvings(&a)?;
    let a = (a.into_expr() * (-halvings.expr()).exp2().cast::<T>()).eval()?;
    let (one, a2) = (Array::<T>::eye(a.shape()[a.rank() - 1])?, times(&a, &a)?);
    let a4 = times(&a2, &a2)?;
    let a6 = times(&a4, &a2)?;

    let mut b = [1.0; 14];
    (1..14).for_each(|k| b[k] = b[k - 1] * (14 - k) as f64 / (k * (27 - k)) as f64);
    let b = b.map(f64::cast::<T>);
    // The terms of the powers `k`, `k + 2` and so on, less `k` powers.
    let every_other = |k: usize| {
        let high = (a6.expr() * b[k + 12] + a4.expr() * b[k + 10] + a2.expr() * b[k + 8]).eval()?;
        let low =
            a6.expr() * b[k + 6] + a4.expr() * b[k + 4] + a2.expr() * b[k + 2] + one.expr() * b[k];
        (times(&a6, &high)?.into_expr() + low).eval()
    };
    let (even, odd) = (every_other(0)?, times(&a, &every_other(1)?)?);
    let divisor = even.try_sub(&odd)?;
    let mut power = Using { array: Strided::of(&divisor), ..given }.solve(&even.try_add(&odd)?)?;
    for done in 0..halvings.max()? as u32 {
        power = halvings
            .expr()
            .greater(f64::from(done))
            .select(times(&power, &power)?, power)
            .eval()?;
    }
    Ok(power)
}

/// For each matrix, under two axes of length 1, how often it must be halved to come within [`REACH`].
///
/// Its size is taken from the fifth and sixth powers of its magnitudes. Those are far below its norm's where
/// it is nearly triangular, and each needless squaring would cost digits.
fn halvings<T: BlasElement>(a: &Array<T>) -> Result<Array<f64>> {
    let sizes = a.expr().abs().cast::<f64>().eval()?;
    let mut sums = sizes.sum_axis(Keep(-2))?;
    let mut roots = vec![sums.max_axis(Keep(-1))?];
    for power in 2..=6 {
        sums = sums.matmul(&sizes)?;
        roots.push(sums.max_axis(Keep(-1))?.pow(1.0 / f64::from(power))?);
    }
    let size = roots[4].expr().maximum(&roots[5]);
    let size = size.clone().is_finite().select(size, &roots[0]).minimum(f64::MAX);
    (size / REACH).log2().ceil().relu().eval()
}
