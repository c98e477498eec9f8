//! Fitting polynomials.

use nd4j_api::{Error, Result};
use nd4j_cpu::prelude::*;

use crate::{BlasElement, Linalg};

/// The coefficients, highest power first, of the polynomial of this `degree` that comes nearest to the points
/// in the sum of squares. [`polyval`](nd4j_cpu::ops::Curves::polyval) evaluates it. Each column of a matrix `y`
/// gets a column of coefficients.
///
/// Where the points do not settle the coefficients, as when they are too few, they are one choice that fits.
///
/// ```
/// use nd4j_blas::prelude::*;
///
/// let x = array![0.0, 1.0, 2.0, 3.0];
/// assert_close!(polyfit(&x, &array![1.0, 4.0, 11.0, 22.0], 2)?, array![2.0, 1.0, 1.0], 1e-12);
/// # Ok::<(), nd4j_blas::Error>(())
/// ```
///
/// # Errors
/// `x` is not a vector with an element for each of one or more rows of `y`, or some power of it is not finite.
pub fn polyfit<T: BlasElement>(
    x: &impl CpuArray<T>,
    y: &impl CpuArray<T>,
    degree: usize,
) -> Result<Array<T>> {
    if x.rank() != 1 || x.is_empty() || y.rank() > 2 || y.shape().first() != Some(&x.len()) {
        return Err(Error::mismatch(
            "polyfit",
            x.shape(),
            y.shape(),
            "each of one or more points needs both coordinates",
        ));
    }
    let fit = || {
        let mut factors = Array::<T>::ones([degree.saturating_add(1), x.len()])?;
        factors.slice_mut(s![1..])?.assign(x.view())?;
        let powers = factors.cumprod(0)?.into_flipped(0)?;
        // With columns of one length, the size of `x` has no bearing on the rank that is found.
        let lengths = powers.vector_norm_axis(Keep(1), 2.0)?.cast::<T>();
        let lengths = lengths.equal(T::ZERO)?.select(T::ONE, &lengths)?;
        let scaled = powers.try_div(&lengths)?.t().lstsq(y)?;
        scaled.try_div(if y.rank() == 1 { lengths.column(0)? } else { lengths.view() })
    };
    fit().map_err(|error: Error| error.within("polyfit"))
}
