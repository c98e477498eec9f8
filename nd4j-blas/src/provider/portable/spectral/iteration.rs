//! The implicit QR iteration on a band.

use std::ops::Range;

use super::band::{Band, Bases, Kind};
use super::rotation::Rotation;
use crate::LinalgErrorKind::NoConvergence;
use crate::error::Outcome;
use crate::matrix::column_mut;
use crate::provider::vectorised;

/// A coupling below this is dropped whatever its neighbours, so that no product of two underflows.
const TINY: f64 = 1e-140;

/// The sweeps that a value is allowed, on average. It takes two or three.
const SWEEPS: usize = 60;

/// Makes the band diagonal, and multiplies the bases by the rotations. The values are in no order.
pub(super) fn iterate(mut band: Band<'_>, bases: Bases<'_, '_>) -> Outcome {
    let n = band.diagonal.len();
    if band.is_wide() {
        let mut bulge = band.couplings[n - 1];
        for i in (0..n).rev() {
            let rotation;
            (rotation, band.diagonal[i]) = Rotation::onto_axis(band.diagonal[i], bulge);
            rotation.apply(&mut bases[1], i, n);
            if let Some(above) = band.couplings[..i].last_mut() {
                (*above, bulge) = rotation.of(*above, 0.0);
            }
        }
    }
    vectorised(
        #[inline(always)]
        || converge(band.part(0..n, false), bases),
    )?;
    for (i, value) in band.diagonal.iter_mut().enumerate() {
        if band.kind == Kind::Bidiagonal && value.is_sign_negative() {
            *value = -*value;
            if let Some(u) = bases.first_mut() {
                column_mut(u.as_mut(), i).iter_mut().for_each(|x| *x = -*x);
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn converge(mut band: Band<'_>, bases: Bases<'_, '_>) -> Outcome {
    let mut end = band.diagonal.len();
    let mut block = Block { bases, rows: end..end, is_reversed: false };
    let mut sweeps = 0..SWEEPS * end;
    while end > 1 {
        let Band { diagonal: d, couplings: e, .. } = &mut band;
        let is_cut = |&i: &usize| {
            e[i - 1].abs() <= (2.0 * f64::EPSILON * (d[i - 1].abs() + d[i].abs())).max(TINY)
        };
        let start = (1..end).rev().find(is_cut).unwrap_or(0);
        if start > 0 {
            e[start - 1] = 0.0;
        }
        if start + 1 == end {
            end = start;
            continue;
        }
        // A sweep goes from the large end of a graded block to the small one, where it converges.
        if end <= block.rows.start || start >= block.rows.end {
            block.is_reversed = d[start].abs() < d[end - 1].abs();
        }
        block.rows = start..end;
        sweeps.next().ok_or(NoConvergence)?;
        block.sweep(band.part(start..end, false));
    }
    Ok(())
}

/// The rows that are being swept, and the bases that follow them.
struct Block<'a, 'b> {
    bases: Bases<'a, 'b>,
    rows: Range<usize>,
    /// Whether the sweep sees the block transposed and turned half round.
    is_reversed: bool,
}

impl Block<'_, '_> {
    #[inline(always)]
    fn sweep(&mut self, Band { kind, diagonal: d, couplings: e }: Band<'_>) {
        let is_reversed = self.is_reversed;
        let turn = |d: &mut [f64], e: &mut [f64]| {
            if is_reversed {
                d.reverse();
                e.reverse();
            }
        };
        turn(d, e);
        match kind {
            Kind::Tridiagonal => self.sweep_tridiagonal(d, e),
            // Beside such a range a shift would be lost in rounding, and would swamp small values.
            _ if d.iter().any(|x| x.abs() <= 1e-8 * d[0].abs()) => self.sweep_unshifted(d, e),
            _ => self.sweep_bidiagonal(d, e),
        }
        turn(d, e);
    }

    /// Follows the rotations of rows `i` and `i + 1`, and of those columns.
    #[inline(always)]
    fn follow(&mut self, i: usize, [rows, cols]: [Rotation; 2]) {
        let Range { start, end } = self.rows;
        let (rotations, x, y) = match self.is_reversed {
            false => ([rows, cols], start + i, start + i + 1),
            true => ([cols, rows], end - i - 1, end - i - 2),
        };
        for (basis, rotation) in self.bases.iter_mut().zip(rotations) {
            rotation.apply(basis, x, y);
        }
    }

    /// The shift is Wilkinson's: the eigenvalue of the last 2 × 2 corner that is nearer its end.
    #[inline(always)]
    fn sweep_tridiagonal(&mut self, d: &mut [f64], e: &mut [f64]) {
        let last = e.len();
        let (half, corner) = ((d[last - 1] - d[last]) / 2.0, e[last - 1]);
        let tan = corner / (half + (half * half + corner * corner).sqrt().copysign(half));
        if last == 1 {
            (d[0], d[1], e[0]) = (d[0] + tan * corner, d[1] - tan * corner, 0.0);
            return self.follow(0, [Rotation::onto_axis(1.0, tan).0; 2]);
        }
        let (mut lead, mut bulge) = (d[0] - (d[last] - tan * corner), e[0]);
        for i in 0..last {
            let (rotation @ Rotation { cos, sin }, length) = Rotation::onto_axis(lead, bulge);
            if i > 0 {
                e[i - 1] = length;
            }
            let change = sin * (d[i + 1] - d[i]) + 2.0 * cos * e[i];
            (d[i], d[i + 1]) = (d[i] + sin * change, d[i + 1] - sin * change);
            lead = cos * change - e[i];
            if i + 1 < last {
                (bulge, e[i + 1]) = rotation.of(0.0, e[i + 1]);
            }
            self.follow(i, [rotation; 2]);
        }
        e[last - 1] = lead;
    }

    /// The shift is the lesser singular value of the last 2 × 2 corner.
    #[inline(always)]
    fn sweep_bidiagonal(&mut self, d: &mut [f64], e: &mut [f64]) {
        let last = e.len();
        let (upper, lower, corner) = (d[last - 1].abs(), d[last].abs(), e[last - 1]);
        let [sum, gap] = [upper + lower, upper - lower].map(|x| (x * x + corner * corner).sqrt());
        let shift = upper * (2.0 * lower / (sum + gap));
        let (mut lead, mut bulge) = ((d[0].abs() - shift) * (d[0].signum() + shift / d[0]), e[0]);
        for i in 0..last {
            let (cols, length) = Rotation::onto_axis(lead, bulge);
            if i > 0 {
                e[i - 1] = length;
            }
            let ((pivot, above), (below, next)) = (cols.of(d[i], e[i]), cols.of(0.0, d[i + 1]));
            let rows;
            (rows, d[i]) = Rotation::onto_axis(pivot, below);
            (lead, d[i + 1]) = rows.of(above, next);
            if i + 1 < last {
                (bulge, e[i + 1]) = rows.of(0.0, e[i + 1]);
            }
            self.follow(i, [rows, cols]);
        }
        e[last - 1] = lead;
    }

    /// Demmel and Kahan's sweep, which subtracts nothing. It moves a zero on the diagonal to the end.
    #[inline(always)]
    fn sweep_unshifted(&mut self, d: &mut [f64], e: &mut [f64]) {
        let last = e.len();
        let (mut rows, mut cols) = (Rotation::NONE, Rotation::NONE);
        for i in 0..last {
            let length;
            (cols, length) = Rotation::onto_axis(d[i] * cols.cos, e[i]);
            if i > 0 {
                e[i - 1] = rows.sin * length;
            }
            (rows, d[i]) = Rotation::onto_axis(rows.cos * length, d[i + 1] * cols.sin);
            self.follow(i, [rows, cols]);
        }
        (e[last - 1], d[last]) = rows.of(0.0, d[last] * cols.cos);
    }
}
