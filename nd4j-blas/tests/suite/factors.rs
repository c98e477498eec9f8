//! LU, QR and Cholesky: the factors have their form, and multiply back.

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::case::Case;
use crate::model::Model;

pub(crate) fn lu<T: BlasElement>(case: &Case) -> Result<()> {
    // Room for the elements of `U` to grow.
    let a = case.a.scaled((1.0 / 64.0).into());
    let lu = case.array::<T>(&a).using(case.provider).lu()?;
    let (lower, upper) = (Model::of(&lu.lower()?), case.unscaled(&lu.upper()?));
    lower.assert_triangular(Triangle::Lower);
    upper.assert_triangular(Triangle::Upper);
    // A complex pivot is the largest in `|re| + |im|`, and a quotient of subnormals has few digits.
    assert!(lower.values().all(|x| x.norm() <= if case.unit < 1.0 { 3.0 } else { 1.42 }));
    let rows = lu.permutation()?.to_vec();
    assert!((0..a.rows as i64).all(|row| rows.contains(&row)));
    (&lower * &upper).assert_near::<T>(&a.map(|_, i, j| a[(rows[i] as usize, j)]), case.slack());
    Ok(())
}

pub(crate) fn qr<T: BlasElement>(case: &Case) -> Result<()> {
    let (array, b) = (case.array::<T>(&case.a), case.sides::<T>());
    let using = array.using(case.provider);
    let qr = if fastrand::bool() { using.qr()? } else { using.qr_full()? };
    let (q, r) = (Model::of(qr.q()), case.unscaled(qr.r()));
    case.assert_orthonormal::<T>(&q);
    r.assert_triangular(Triangle::Upper);
    (&q * &r).assert_near::<T>(&case.a, case.slack());
    if case.a.rows >= case.a.cols {
        let b = &case.a * &Model::new(case.a.cols, b.cols, |i, j| b[(i, j)]);
        if let Some(x) = case.accepted(qr.solve(&case.array::<T>(&b))) {
            case.assert_solves::<T>(&Model::of(&x), &b);
        }
    }
    Ok(())
}

pub(crate) fn cholesky<T: BlasElement>(case: &Case) -> Result<()> {
    let array = case.array::<T>(&case.a.poisoned(Triangle::Lower));
    let cholesky = array.using(case.provider).cholesky()?;
    let lower = Model::of(cholesky.lower()).scaled(case.unit.sqrt().recip().into());
    lower.assert_triangular(Triangle::Lower);
    (&lower * &lower.h()).assert_near::<T>(&case.a, case.slack());

    let b = case.sides::<T>().scaled(case.a.norm().min(1.0).into());
    let b = case.unscaled(&case.array::<T>(&b));
    if let Some(x) = case.accepted(cholesky.solve(&case.array::<T>(&b))) {
        case.assert_solves::<T>(&Model::of(&x), &b);
    }
    if let Some(inverse) = case.accepted(cholesky.inv()).filter(|_| case.has_inverse_in_range()) {
        // Making it exactly Hermitian adds to its residual.
        let inverse = case.unscaled_inverse(&inverse);
        let limit = 30.0 * case.slack() * case.a.norm() * inverse.norm();
        (&case.a * &inverse).assert_within::<T>(&Model::eye(b.rows), limit);
    }
    Ok(())
}
