//! Solvers and decompositions against central differences.

use nd4j_autodiff::prelude::*;

use crate::{check, some};

fn regular(batch: &[usize]) -> Array<f64> {
    some(&[batch, &[3, 3]].concat()) + Array::eye(3).unwrap() * 2.0
}

#[test]
fn solvers_broadcast_their_batches() {
    for (a, b) in [(&[][..], &[3][..]), (&[3], &[3]), (&[], &[2, 3, 2]), (&[2, 1], &[2, 3, 1])] {
        check!(a = regular(a), b = some(b) => a.solve(&b)?, (&a + a.mt()?).cholesky()?.solve(&b)?);
        for triangle in [Triangle::Lower, Triangle::Upper] {
            for diagonal in [Diagonal::Stored, Diagonal::Unit] {
                check!(a = regular(a), b = some(b) => a.solve_triangular(&b, triangle, diagonal)?);
            }
        }
    }
}

#[test]
fn inverses_determinants_and_factors() {
    for batch in [&[][..], &[2], &[0]] {
        check!(a = regular(batch) =>
            a.inv()?, a.det()?, (-a).slogdet()?.1, (&a + a.mt()?).cholesky()?.into_lower(),
            a.matmul(a.mt()?)?.cholesky()?.ln_det()?,
        );
    }
}

#[test]
fn a_determinant_of_zero_has_its_cofactors() -> Result<()> {
    for singular in [
        array![[1.0, 2.0], [2.0, 4.0]],
        array![[0.0, 1.0], [0.0, 0.0]],
        array![[0.0; 2], [0.0; 2]],
        array![[0.0]],
    ] {
        check!(a = singular => a.det()?);
    }
    let (value, [gradient]) =
        value_and_grad([&(Array::eye(2)? * 1e-200)], |[a]: [Var<f64>; 1]| a.det())?;
    assert_eq!(value, 0.0);
    assert_close!(gradient * 1e200, Array::eye(2)?);
    Ok(())
}
