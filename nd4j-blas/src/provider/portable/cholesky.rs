//! The Cholesky factorisation, by halving.

use faer::MatMut;
use faer::reborrow::{Reborrow, ReborrowMut};

use super::halving::{Step, steps};
use super::resources::vectorised;
use super::{Native, symmetric, triangular};
use crate::LinalgErrorKind::NotPositiveDefinite;
use crate::Triangle::Lower;
use crate::element::{conj, is_complex, unscale};
use crate::error::Outcome;
use crate::matrix::{Mirror, Triangular, column, column_mut};

/// The longest side that is factorised without a matrix product.
const TILE: usize = 16;

pub(super) fn factor<T: Native>(mut a: MatMut<'_, T>) -> Outcome {
    for Step { square, rest, done } in steps(Lower, a.nrows(), TILE) {
        let tile = a.rb_mut().get_mut(square.clone(), square.clone());
        vectorised(
            #[inline(always)]
            || {
                if tile.nrows() <= 4 {
                    factor_tile::<T, 4>(tile)
                } else {
                    factor_tile::<T, TILE>(tile)
                }
            },
        )
        .map_err(|pivot| NotPositiveDefinite { pivot: square.start + pivot })?;
        if rest.is_empty() {
            break;
        }
        let halves = a.rb_mut().get_mut(done.start..rest.end, done.start..rest.end);
        let (factor, _, mut below, corner) = halves.split_at_mut(done.len(), done.len());
        let factor = Triangular::new(factor.rb(), Lower).adjoint().transposed();
        triangular::trsm(factor, below.rb_mut().transpose_mut())?;
        let mirror = Mirror { triangle: Lower, hermitian: true };
        symmetric::syrk(mirror, -T::ONE, below.rb().into(), T::ONE, corner)?;
    }
    Ok(())
}

/// Finishes one column at a time, in whole vectors: what they compute above the diagonal is not used.
/// An error is the position of a pivot that is not positive.
#[inline(always)]
fn factor_tile<T: Native, const SIDE: usize>(mut a: MatMut<'_, T>) -> Result<(), usize> {
    let n = a.nrows();
    let mut tile = [[T::ZERO; SIDE]; SIDE];
    for col in 0..n {
        tile[col][col..n].copy_from_slice(&column(a.rb(), col)[col..]);
    }
    for col in 0..n {
        // Complex arithmetic is too slow to waste.
        let (mut current, top) = (tile[col], if is_complex::<T>() { col } else { 0 });
        for earlier in &tile[..col] {
            let factor = conj(earlier[col]);
            for row in top..SIDE {
                current[row] = current[row].minus(earlier[row].times(factor));
            }
        }
        tile[col] = current;
        let pivot = tile[col][col].cast::<f64>();
        if pivot.is_nan() || pivot <= 0.0 {
            return Err(col);
        }
        let root: T = nd4j_buffer::Element::cast(pivot.sqrt());
        current[top..].iter_mut().for_each(|x| *x = unscale(*x, root.cast()));
        tile[col] = current;
        tile[col][col] = root;
        column_mut(a.rb_mut(), col)[col..].copy_from_slice(&tile[col][col..n]);
    }
    Ok(())
}
