//! Eigenproblems that depend on how the matrix is ordered and balanced.

use std::f64::consts::SQRT_2;

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::model::{C, Model, epsilon};

for_every_type!(a_triangle_has_its_diagonal, blocks_are_kept_apart, graded_rows);

fn sorted_values<T: BlasElement>(provider: &dyn Provider, a: &Model) -> Result<[Vec<C>; 2]> {
    let a = a.array::<T>();
    Ok([a.using(provider).eigvals()?, a.using(provider).eig()?.into_parts().0].map(|values| {
        let mut values = values.cast::<C>().to_vec();
        values.sort_by(|a, b| (a.re + 1e-3 * a.im).total_cmp(&(b.re + 1e-3 * b.im)));
        values
    }))
}

fn a_triangle_has_its_diagonal<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let diagonal: Vec<C> = (0..40).map(|i| (f64::from(i) / 40.0).cast::<T>().cast()).collect();
    let lower = Model::new(40, 40, |i, j| if i == j { diagonal[i] } else { (i > j).cast() });
    for a in [lower.t(), lower.map(|_, i, j| lower[(i * 7 % 40, j * 7 % 40)]), lower] {
        assert_eq!(sorted_values::<T>(provider, &a)?, [diagonal.clone(), diagonal.clone()]);
    }
    Ok(())
}

/// No row or column can be set apart alone. Block `k` has the eigenvalues `k / 20 ± i / 64`.
fn blocks_are_kept_apart<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let a = Model::new(40, 40, |i, j| match i / 2 == j / 2 {
        true if i == j => ((i / 2) as f64 / 20.0).into(),
        true => ((i as f64 - j as f64) / 64.0).into(),
        false => (i > j).cast(),
    });
    for values in sorted_values::<T>(provider, &a)? {
        for (i, value) in values.into_iter().enumerate() {
            let exact = C::new((i / 2) as f64 / 20.0, [-1.0, 1.0][i % 2] / 64.0);
            assert!((value - exact).norm() < 10.0 * epsilon::<T>(), "{value} is not {exact}");
        }
    }
    Ok(())
}

fn graded_rows<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let element = |i, _| C::from(f64::from(fastrand::i8(-9..=9)) * 10_f64.powf(i as f64 / -2.0));
    let a = Model::new(33, 33, element).array::<T>();
    let eig = a.using(provider).eig()?;
    let (a, values, v) = (Model::of(&a), Model::of(eig.values()), Model::of(eig.vectors()));
    v.map(|x, _, j| x * values[(j, 0)]).assert_within::<T>(&(&a * &v), 60.0 * a.norm());
    Ok(())
}

/// faer's iteration returns other values for this matrix, and no error.
#[test]
fn a_failed_iteration_is_noticed() -> Result<()> {
    let t = 1e-152;
    let a = array![[t, t, 2.0, 0.0], [0.0, t, 1.0, 0.0], [1.0, t, 0.0, t], [0.0, 2.0, t, t]];
    for values in sorted_values::<f64>(&Portable, &Model::of(&a))? {
        let exact = [-SQRT_2, 0.0, 0.0, SQRT_2];
        assert!(values.iter().zip(exact).all(|(x, exact)| (x - exact).norm() < 1e-7), "{values:?}");
    }
    Ok(())
}
