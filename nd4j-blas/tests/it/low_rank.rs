//! Matrices of low rank, of orders that are divided and conquered. The values are NumPy's.

use nd4j_blas::prelude::*;
use nd4j_blas::{Result, providers};

use crate::model::Model;

fn integers(n: usize, element: impl Fn(usize, usize) -> usize) -> Array<f64> {
    Model::new(n, n, |i, j| (element(i, j) as f64).into()).array()
}

/// Checks an SVD on a few random vectors, and returns its values.
fn checked_values(a: &Array<f64>, provider: &dyn Provider, rank: i64) -> Result<Array<f64>> {
    let svd = a.using(provider).svd()?;
    assert_eq!(svd.rank()?.item()?, rank);
    let (u, s, vh) = (Model::of(svd.u()), svd.s(), Model::of(svd.vh()));
    let probe = Model::random::<f64>(s.len(), 2);
    for q in [&u, &vh] {
        (&q.t() * &(q * &probe)).assert_near::<f64>(&probe, 100.0);
    }
    let image = &u * &(&vh * &probe).map(|x, i, _| x * s[[i]]);
    image.assert_within::<f64>(&(&Model::of(a) * &probe), 100.0 * s[[0]] * probe.norm());
    assert!(s.iter().map(|s| -s).is_sorted());
    Ok(s.clone())
}

#[test]
fn blocks_of_ones() -> Result<()> {
    for &provider in providers() {
        let a = integers(130, |i, j| usize::from(i / 8 == j / 8));
        _ = checked_values(&a, provider, 17)?;
        assert_eq!(a.using(provider).matrix_rank()?.item()?, 17);
        let largest = a.using(provider).pinv()?.iter().fold(0.0, |most, x| x.abs().max(most));
        assert!((largest - 0.25).abs() < 1e-13);

        let s = checked_values(&integers(130, |i, j| usize::from(i / 32 == j / 32)), provider, 5)?;
        let exact = [32.0, 32.0, 32.0, 32.0, 2.0, 0.0];
        assert!(s.iter().zip(exact).all(|(s, exact)| (s - exact).abs() < 1e-12), "{s:?}");
    }
    Ok(())
}

#[test]
fn tables_of_residues() -> Result<()> {
    let tables = [
        (integers(256, |i, j| i * j % 7), 4, 766.49817),
        (integers(147, |i, j| (i % 3 + 1) * (j + 1) * (j + 3) % 17), 3, 1318.17877),
        (integers(153, |i, j| (i + j) % 7), 7, 459.02537),
    ];
    for &provider in providers() {
        for (a, rank, largest) in &tables {
            assert!((checked_values(a, provider, *rank)?[[0]] - largest).abs() < 1e-5);
        }
    }
    Ok(())
}

/// The second column is nearly a multiple of the first, and the third is exactly one.
#[test]
fn a_fit_in_single_precision_keeps_what_rounding_cannot_explain() -> Result<()> {
    for (rows, first, cols) in [(1000, 2000, 2), (20_000, 20_000, 2), (1000, 2000, 3)] {
        let x = |i: usize| (first + i % 20) as f64;
        let a = Model::new(rows, cols, |i, j| [1.0, x(i), 2.0][j].into()).array::<f32>();
        let y = Model::new(rows, 1, |i, _| (2.0 * x(i) - 3000.0).into()).array::<f32>();
        let exact: &[f32] = if cols == 2 { &[-3000.0, 2.0] } else { &[-600.0, 2.0, -1200.0] };
        for &provider in providers() {
            let a = a.using(provider);
            for line in [a.lstsq(&y)?, a.pinv()?.matmul(&y)?] {
                let is_near = |(found, exact): (f32, &f32)| (found / exact - 1.0).abs() < 0.01;
                assert!(line.iter().zip(exact).all(is_near), "{line:?}");
            }
            // A tolerance that has been chosen is the only rule.
            assert!(a.svd()?.with_rtol(1e-4)?.solve(&y)?[[0, 0]].abs() < 1.0);
        }
    }
    Ok(())
}
