//! The singular value decomposition.

use faer::linalg::svd::bidiag::{bidiag_in_place, bidiag_in_place_scratch};
use faer::linalg::{temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Conj, MatMut, MatRef};
use nd4j_buffer::Element;

use super::band::{Band, Kind};
use super::sequence::Sequence;
use super::{Double, normalise, with_phases};
use crate::copy::{copy, map_into};
use crate::element::{abs, conj, phase};
use crate::error::Outcome;
use crate::matrix::{Scratch, set_diagonal};
use crate::provider::SingularVectors;
use crate::provider::portable::product::multiply;
use crate::provider::portable::resources::with_resources;
use crate::provider::portable::{Native, qr};

pub(in super::super) fn svd<T: Native>(
    a: MatRef<'_, T>,
    values: &mut [f64],
    vectors: Option<SingularVectors<'_, T>>,
) -> Outcome {
    let mut work = Scratch::<T::Double>::map(a, Element::cast)?;
    let unit = normalise(work.elements());
    if let Some((u, vh)) = vectors {
        let mut left = Scratch::zeros(u.nrows(), u.ncols())?;
        let mut right = Scratch::zeros(vh.nrows(), vh.ncols())?;
        tall_svd(work.as_ref(), values, Some((left.as_mut(), right.as_mut())))?;
        map_into(u, left.as_ref(), Element::cast);
        map_into(vh, right.as_ref().transpose(), |x| conj(x).cast());
    } else {
        tall_svd(work.as_ref(), values, None)?;
    }
    values.iter_mut().for_each(|value| *value *= unit);
    Ok(())
}

/// Writes `u` and `v` over zeros. A matrix much taller than it is wide is first made square by [`qr`].
fn tall_svd<D: Double>(
    a: MatRef<'_, D>,
    values: &mut [f64],
    vectors: Option<(MatMut<'_, D>, MatMut<'_, D>)>,
) -> Outcome {
    let (m, n) = a.shape();
    if 2 * m <= 3 * n {
        return squarish_svd(a, values, vectors);
    }
    let mut r = Scratch::zeros(n, n)?;
    let Some((mut u, v)) = vectors else {
        qr::factor(a, Scratch::zeros(m, 0)?.as_mut(), r.as_mut())?;
        return squarish_svd(r.as_ref(), values, None);
    };
    let (mut inner, mut product) = (Scratch::zeros(n, n)?, Scratch::zeros(m, n)?);
    qr::factor(a, u.rb_mut(), r.as_mut())?;
    squarish_svd(r.as_ref(), values, Some((inner.as_mut(), v)))?;
    let thin = u.subcols_mut(0, n);
    multiply(D::ONE, thin.rb(), inner.as_ref(), D::ZERO, product.as_mut());
    copy(thin, product.as_ref());
    Ok(())
}

fn squarish_svd<D: Double>(
    a: MatRef<'_, D>,
    values: &mut [f64],
    vectors: Option<(MatMut<'_, D>, MatMut<'_, D>)>,
) -> Outcome {
    let (m, n) = a.shape();
    let need = |par| {
        let reduction = bidiag_in_place_scratch::<D>(m, n, par, Default::default());
        temp_mat_scratch::<D>(m, n).and(reduction.or(Sequence::<D>::need(m, n)))
    };
    with_resources(&[m, n, n / 8], need, |par, stack| {
        let (mut work, stack) = temp_mat_zeroed::<D, _, _>(m, n, stack);
        let mut work = work.as_mat_mut();
        let (mut left, mut right) = (Sequence::blocks(m, n)?, Sequence::blocks(m, n - 1)?);
        copy(work.rb_mut(), a);
        bidiag_in_place(
            work.rb_mut(),
            left.as_mut(),
            right.as_mut(),
            par,
            stack,
            Default::default(),
        );

        // Phases on both sides make the band real.
        let (mut couplings, mut phases) = (Scratch::zeros(n - 1, 1)?, Scratch::zeros(n, 2)?);
        let (couplings, (rows, cols)) = (couplings.elements(), phases.elements().split_at_mut(n));
        cols[0] = D::ONE;
        for i in 0..n {
            (values[i], rows[i]) = (abs(work[(i, i)]), phase(phase(work[(i, i)]) * cols[i]));
            if i + 1 < n {
                let next = work[(i, i + 1)];
                (couplings[i], cols[i + 1]) = (abs(next), rows[i] * conj(phase(next)));
            }
        }
        let band = Band { kind: Kind::Bidiagonal, diagonal: values, couplings };
        let Some((mut u, mut v)) = vectors else { return band.solve(&mut []) };
        let mut bases = Scratch::zeros(n, 2 * n)?;
        let mut bases: [_; 2] = bases.as_mut().split_at_col_mut(n).into();
        band.solve(&mut bases)?;
        set_diagonal(u.rb_mut(), D::ONE);
        with_phases(u.rb_mut().get_mut(..n, ..n), rows, bases[0].rb());
        with_phases(v.rb_mut(), cols, bases[1].rb());

        Sequence { vectors: work.rb(), blocks: left.as_ref() }.apply(Conj::No, u, par, stack);
        let vectors = work.rb().get(..n - 1, 1..).transpose();
        Sequence { vectors, blocks: right.as_ref() }.apply(
            Conj::Yes,
            v.get_mut(1.., ..),
            par,
            stack,
        );
        Ok(())
    })
}
