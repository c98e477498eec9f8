//! Joining the two solved halves of a band.
//!
//! In their bases, a tridiagonal band is `D + z zᵀ`. A bidiagonal one is `D` with its zero row replaced
//! by `zᵀ`, whose Gram matrix is `D² + z zᵀ`. The diagonal `D` holds the poles, and `z` the weights.

use faer::reborrow::ReborrowMut;
use faer::{ColRef, MatMut};

use super::band::{Bases, Kind};
use super::rotation::Rotation;
use super::secular::Secular;
use crate::copy::copy;
use crate::element::power_of_two;
use crate::error::Outcome;
use crate::matrix::{Scratch, column, column_mut};
use crate::provider::portable::product::multiply;
use crate::provider::portable::vector::nrm2;

/// The greatest change that deflation makes to a problem of size 1.
const TOLERANCE: f64 = 2.0 * f64::EPSILON;

pub(super) struct Merge<'a, 'b> {
    pub kind: Kind,
    pub poles: &'a mut [f64],
    pub weights: Vec<f64>,
    /// The last row of the upper half.
    pub joint: usize,
    pub bases: Bases<'a, 'b>,
}

/// The halves in which a column of the bases is not zero.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Upper,
    Both,
    Lower,
}

impl Merge<'_, '_> {
    /// Replaces the poles by the band's values, in no order, and the bases by its vectors.
    pub(super) fn solve(mut self) -> Outcome {
        let unit = self.normalise();
        let (live, settled) = self.deflate();
        let [mut poles, weights] = [&*self.poles, &self.weights]
            .map(|all| live.iter().map(|&(col, _)| all[col]).collect::<Vec<_>>());
        if let (Kind::Bidiagonal, Some(second)) = (self.kind, poles.get_mut(1)) {
            *second = second.max(TOLERANCE / 2.0);
        }
        let mut values = vec![0.0; live.len()];
        let vectors = Secular { kind: self.kind, poles: &poles }.solve(&weights, &mut values)?;
        values.extend(settled.iter().map(|&col| self.poles[col]));
        self.poles.iter_mut().zip(values).for_each(|(pole, value)| *pole = value * unit);
        for (basis, vectors) in self.bases.iter_mut().zip(&vectors) {
            combine(basis.rb_mut(), self.joint + 1, &live, &settled, vectors)?;
        }
        Ok(())
    }

    /// Divides the problem by a power of four near its size, and returns that.
    fn normalise(&mut self) -> f64 {
        let length = nrm2(ColRef::from_slice(&self.weights));
        let term = if self.kind == Kind::Bidiagonal { length } else { length * length };
        let size = self.poles.iter().fold(term, |size, pole| size.max(pole.abs()));
        let root = power_of_two(size.sqrt());
        let unit = root * root;
        self.poles.iter_mut().for_each(|pole| *pole /= unit);
        let divisor = if self.kind == Kind::Bidiagonal { unit } else { root };
        self.weights.iter_mut().for_each(|weight| *weight /= divisor);
        unit
    }

    /// Parts the columns into those that the secular equation needs, whose poles ascend and are
    /// distinct, and those that are vectors of the band already.
    fn deflate(&mut self) -> (Vec<(usize, Reach)>, Vec<usize>) {
        let Self { poles, weights, joint, .. } = self;
        let mut order: Vec<_> = (0..poles.len()).collect();
        order.sort_by(|&a, &b| poles[a].total_cmp(&poles[b]));
        let (mut live, mut settled) = (Vec::new(), Vec::new());
        // The zero pole has no row of its own, so it is never settled.
        if self.kind == Kind::Bidiagonal {
            order.retain(|col| col != joint);
            weights[*joint] = weights[*joint].abs().max(TOLERANCE).copysign(weights[*joint]);
            live.push((*joint, Reach::Both));
        }
        let fixed = live.len();
        for col in order {
            if weights[col].abs() <= TOLERANCE {
                settled.push(col);
                continue;
            }
            let mut reach = if col > *joint { Reach::Lower } else { Reach::Upper };
            // A rotation moves all the weight of two close poles to one of them.
            if let Some(&(other, its_reach)) = live[fixed..].last() {
                let (rotation, weight) = Rotation::onto_axis(weights[col], weights[other]);
                let gap = poles[col] - poles[other];
                if (gap * rotation.cos * rotation.sin).abs() <= TOLERANCE {
                    let moved = gap * rotation.sin * rotation.sin;
                    (poles[col], poles[other]) = (poles[col] - moved, poles[other] + moved);
                    weights[col] = weight;
                    self.bases.iter_mut().for_each(|basis| rotation.apply(basis, col, other));
                    reach = if reach == its_reach { reach } else { Reach::Both };
                    live.pop();
                    settled.push(other);
                }
            }
            live.push((col, reach));
        }
        (live, settled)
    }
}

/// Replaces the first columns of `basis` by its live ones times `vectors`, and the next by its settled
/// ones. The products skip the zeros on either side of row `split`.
fn combine(
    mut basis: MatMut<'_, f64>,
    split: usize,
    live: &[(usize, Reach)],
    settled: &[usize],
    vectors: &Scratch<f64>,
) -> Outcome {
    let count = live.len();
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by_key(|&i| live[i].1);
    let mut old = Scratch::zeros(basis.nrows(), count + settled.len())?;
    for (to, from) in order.iter().map(|&i| live[i].0).chain(settled.iter().copied()).enumerate() {
        column_mut(old.as_mut(), to).copy_from_slice(column(basis.as_ref(), from));
    }
    let mut mixture = Scratch::zeros(count, count)?;
    for col in 0..count {
        let (to, from) = (column_mut(mixture.as_mut(), col), column(vectors.as_ref(), col));
        to.iter_mut().zip(&order).for_each(|(to, &i)| *to = from[i]);
    }
    let (old, mixture) = (old.as_ref(), mixture.as_ref());
    let before = |reach| live.iter().filter(|&&(_, its)| its < reach).count();
    let halves =
        [(0..split, 0..before(Reach::Lower)), (split..old.nrows(), before(Reach::Both)..count)];
    for (rows, terms) in halves {
        let to = basis.rb_mut().get_mut(rows.clone(), ..count);
        multiply(1.0, old.get(rows, terms.clone()), mixture.get(terms, ..), 0.0, to);
    }
    copy(basis.get_mut(.., count..old.ncols()), old.get(.., count..));
    Ok(())
}
