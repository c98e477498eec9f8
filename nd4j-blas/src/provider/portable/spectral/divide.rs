//! Divide and conquer: a band is two halves, which are solved apart, and a term of rank one.

use super::band::{Band, Bases, Kind, squares};
use super::iteration::iterate;
use super::merge::Merge;
use super::rotation::Rotation;
use crate::error::Outcome;

/// The most rows that are left to the iteration.
pub(super) const LEAF: usize = 32;

/// Does what [`iterate`] does, to bases that arrive as identities. No coupling is zero.
pub(super) fn divide(mut band: Band<'_>, bases: Bases<'_, '_>) -> Outcome {
    let (n, kind, is_wide) = (band.diagonal.len(), band.kind, band.is_wide());
    if n <= LEAF {
        return iterate(band, bases);
    }
    // This coupling joins the halves. A bidiagonal band loses the whole of its row.
    let joint = (n - 1) / 2;
    let (pivot, coupling) = (band.diagonal[joint], band.couplings[joint]);
    let upper = match kind {
        Kind::Bidiagonal => {
            band.diagonal[joint] = 0.0;
            (0..joint, true)
        }
        Kind::Tridiagonal => {
            band.diagonal[joint..joint + 2].iter_mut().for_each(|x| *x -= coupling.abs());
            (0..joint + 1, false)
        }
    };
    for (rows, is_wide) in [upper, (joint + 1..n, is_wide)] {
        divide(band.part(rows.clone(), is_wide), &mut squares(bases, rows, is_wide))?;
    }

    let factors = match kind {
        Kind::Bidiagonal => [pivot, coupling],
        Kind::Tridiagonal => [coupling.abs().sqrt(), coupling.abs().sqrt().copysign(coupling)],
    };
    let v = bases.last_mut().expect("only a band with vectors is divided");
    let weight = |col: usize| {
        let half = usize::from(col > joint);
        factors[half] * v[(joint + half, col)]
    };
    let mut weights: Vec<_> = (0..v.ncols()).map(weight).collect();
    // Each wide half has a null vector. One combination of the two is this band's.
    if let Some(extra) = weights.pop_if(|_| is_wide) {
        let rotation;
        (rotation, weights[joint]) = Rotation::onto_axis(weights[joint], extra);
        rotation.apply(v, joint, n);
    }
    Merge { kind, poles: band.diagonal, weights, joint, bases }.solve()
}
