//! The Hermitian eigenproblem.

use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::{temp_mat_scratch, temp_mat_zeroed};
use faer::mat::AsMatMut;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Conj, MatMut, MatRef};
use nd4j_buffer::Element;

use super::band::{Band, Kind};
use super::sequence::Sequence;
use super::{Double, normalise, with_phases};
use crate::copy::{copy_lower, map_into};
use crate::element::{abs, phase, real_part};
use crate::error::Outcome;
use crate::matrix::{Scratch, update};
use crate::provider::portable::Native;
use crate::provider::portable::resources::with_resources;

pub(in super::super) fn eigh<T: Native>(
    a: MatRef<'_, T>,
    values: &mut [f64],
    vectors: Option<MatMut<'_, T>>,
) -> Outcome {
    let n = a.nrows();
    let mut work = Scratch::<T::Double>::map(a, Element::cast)?;
    update(work.as_mut(), |x, row, col| match row.cmp(&col) {
        std::cmp::Ordering::Less => Element::ZERO,
        std::cmp::Ordering::Equal => real_part(x),
        std::cmp::Ordering::Greater => x,
    });
    let unit = normalise(work.elements());
    let mut basis = vectors.as_ref().map(|_| Scratch::zeros(n, n)).transpose()?;
    hermitian_eig(work.as_ref(), values, basis.as_mut().map(Scratch::as_mut))?;
    values.iter_mut().for_each(|value| *value *= unit);
    if let Some((vectors, basis)) = vectors.zip(basis) {
        map_into(vectors, basis.as_ref(), Element::cast);
    }
    Ok(())
}

fn hermitian_eig<D: Double>(
    a: MatRef<'_, D>,
    values: &mut [f64],
    vectors: Option<MatMut<'_, D>>,
) -> Outcome {
    let n = a.nrows();
    let need = |par| {
        let reduction = tridiag_in_place_scratch::<D>(n, par, Default::default());
        temp_mat_scratch::<D>(n, n).and(reduction.or(Sequence::<D>::need(n, n)))
    };
    with_resources(&[n, n, n / 8], need, |par, stack| {
        let (mut work, stack) = temp_mat_zeroed::<D, _, _>(n, n, stack);
        let (mut work, mut blocks) = (work.as_mat_mut(), Sequence::blocks(n, n - 1)?);
        copy_lower(work.rb_mut(), a);
        tridiag_in_place(work.rb_mut(), blocks.as_mut(), par, stack, Default::default());

        let (mut couplings, mut phases) = (Scratch::zeros(n - 1, 1)?, Scratch::zeros(n, 1)?);
        let (couplings, phases) = (couplings.elements(), phases.elements());
        (values[0], phases[0]) = (work[(0, 0)].cast(), D::ONE);
        for i in 1..n {
            let next = work[(i, i - 1)];
            (values[i], couplings[i - 1]) = (work[(i, i)].cast(), abs(next));
            phases[i] = phase(phase(next) * phases[i - 1]);
        }
        let band = Band { kind: Kind::Tridiagonal, diagonal: values, couplings };
        let Some(mut v) = vectors else { return band.solve(&mut []) };
        let mut basis = Scratch::zeros(n, n)?;
        band.solve(&mut [basis.as_mut()])?;
        with_phases(v.rb_mut(), phases, basis.as_ref());
        let sequence = Sequence { vectors: work.rb().get(1.., ..n - 1), blocks: blocks.as_ref() };
        sequence.apply(Conj::No, v.get_mut(1.., ..), par, stack);
        Ok(())
    })
}
