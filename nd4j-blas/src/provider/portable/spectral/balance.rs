//! Evening out a matrix before its eigenvalues are sought.

use std::f64::consts::SQRT_2;

use faer::MatMut;
use faer::reborrow::Reborrow;

use super::Double;
use crate::element::{power_of_two, scale, unscale};
use crate::provider::portable::vector::nrm2;

/// Replaces `a` by `D⁻¹ a D`, for the diagonal `D` of powers of two that evens out each row and its
/// column. The eigenvalues stay, and small ones are no longer lost beside large elements.
pub(super) fn balance<D: Double>(mut a: MatMut<'_, D>, scales: &mut [f64]) {
    /// Keeps the scales and their ratios finite.
    const LIMIT: f64 = 1e140;
    // Subnormal elements are rounded by each pass, and so may never settle.
    for _ in 0..64 + 4 * a.nrows() {
        let mut settled = true;
        for (i, total) in scales.iter_mut().enumerate() {
            let column = nrm2(a.rb().col(i));
            let row = nrm2(a.rb().row(i).transpose());
            let factor = power_of_two(SQRT_2 * row.sqrt() / column.sqrt());
            let allowed = (1.0 / LIMIT..LIMIT).contains(&(*total * factor));
            if allowed && column * factor + row / factor < 0.95 * (column + row) {
                for j in (0..a.nrows()).filter(|&j| j != i) {
                    (a[(j, i)], a[(i, j)]) = (scale(a[(j, i)], factor), unscale(a[(i, j)], factor));
                }
                (*total, settled) = (*total * factor, false);
            }
        }
        if settled {
            break;
        }
    }
}
