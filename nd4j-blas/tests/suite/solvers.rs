//! Solutions, inverses and determinants of square matrices.

use std::f64::consts::LN_2;

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::case::{Case, max_exponent};
use crate::model::{C, Model, epsilon};
use crate::structures::shuffled;

/// A matrix of any condition is solved with a small residual, or rightly refused.
pub(crate) fn any<T: BlasElement>(case: &Case) -> Result<()> {
    let (array, b) = (case.array::<T>(&case.a), &case.a * &case.sides::<T>());
    let (using, sides) = (array.using(case.provider), case.array::<T>(&b));
    for result in [using.solve(&sides), using.lu()?.solve(&sides)] {
        if let Some(x) = case.accepted(result) {
            assert!(case.rank >= b.rows, "a singular matrix was solved");
            case.assert_solves::<T>(&Model::of(&x), &b);
        }
    }
    if let Some(inverse) = case.accepted(using.inv()).filter(|_| case.has_inverse_in_range()) {
        case.assert_solves::<T>(&case.unscaled_inverse(&inverse), &Model::eye(b.rows));
    }
    Ok(())
}

/// A well conditioned matrix keeps every digit of its answers, whatever the units of its equations
/// or of its unknowns.
pub(crate) fn rescaled<T: BlasElement>(case: &Case) -> Result<()> {
    let (n, reach) = (case.a.rows, fastrand::i32(1..max_exponent::<T>() / 3));
    let (mut rows, mut cols) = (vec![0; n], vec![0; n]);
    let mut tame = case.a.scaled((0.5 / case.a.norm().max(1e-3)).into());
    // With both in other units, only a matrix without zeros shows what the units were.
    let sides = fastrand::u8(..3);
    if sides == 2 {
        tame = tame.map(|x, _, _| x / 4.0 + if x.re < 0.0 { -0.5 } else { 0.5 } / n as f64);
    }
    let scaled = [(&mut rows, sides != 0), (&mut cols, sides != 1)];
    for (exponents, _) in scaled.into_iter().filter(|&(_, is_scaled)| is_scaled) {
        exponents.fill_with(|| fastrand::i32(-reach..=reach));
    }
    // Elements that would underflow are left out.
    let tame = tame.map(|x, i, j| x * f64::from(x.norm() > 1e-9) + f64::from(i == j));
    let tame = Model::of(&tame.array::<T>());
    let (x, slack) =
        (Model::random::<T>(n, 2), case.slack() * if sides == 2 { n } else { 4 } as f64);
    let in_units = |a: &Model, rows: &[i32], cols: &[i32], sign: i32| {
        a.map(|x, i, j| x * 2_f64.powi(sign * (rows[i] + cols.get(j).unwrap_or(&0))))
    };
    let system = |a: &Model, rows: &[i32], cols: &[i32]| {
        (in_units(a, rows, cols, 1).array::<T>(), in_units(&(a * &x), rows, &[], 1).array::<T>())
    };
    let assert_found = |found: Array<T>| {
        in_units(&Model::of(&found), &cols, &[], 1).assert_near::<T>(&x, slack);
    };

    let order = shuffled(n);
    let general = tame.map(|_, i, j| tame[(order[i], j)]);
    let (a, b) = system(&general, &rows, &cols);
    let (a, lu) = (a.using(case.provider), a.using(case.provider).lu()?);
    [a.solve(&b)?, lu.solve(&b)?].into_iter().for_each(assert_found);
    for inverse in [a.inv()?, lu.inv()?] {
        let inverse = in_units(&Model::of(&inverse), &cols, &rows, 1);
        (&general * &inverse).assert_near::<T>(&Model::eye(n), slack);
    }
    let (sign, ln) = general.array::<C>().slogdet()?;
    let ln = ln.item()? + f64::from(rows.iter().chain(&cols).sum::<i32>()) * LN_2;
    for found in [a.slogdet()?, lu.slogdet()?] {
        assert!((found.0.item()?.cast::<C>() - sign.item()?).norm() <= slack * epsilon::<T>());
        let limit = (slack + 4.0 * ln.abs()) * epsilon::<T>();
        assert!((found.1.item()?.cast::<f64>() - ln).abs() <= limit);
    }

    let (a, b) = system(&tame.half(Triangle::Upper, |_, _| C::ZERO), &rows, &cols);
    assert_found(a.using(case.provider).solve_triangular(&b, Triangle::Upper, Diagonal::Stored)?);
    let (a, b) = system(&(&tame + &tame.h()), &cols, &cols);
    assert_found(a.using(case.provider).cholesky()?.solve(&b)?);
    // The units of a least-squares problem's rows are its weights, and so are part of it.
    let (a, b) = system(&general, &vec![0; n], &cols);
    assert_found(a.using(case.provider).qr()?.solve(&b)?);
    Ok(())
}
