//! Matrices on which solvers are known to go wrong.

use nd4j_blas::prelude::*;
use nd4j_blas::{Result, providers};

use crate::factors::{check_eig, check_eigh, check_lu, check_qr, check_svd};
use crate::model::{C, Model, epsilon, real};
use crate::placed::{LAYOUTS, Placed};
use crate::refusals::kind;

for_every_type!(
    structured_matrices,
    extreme_scales,
    complex_eigenvectors_ignore_the_layout,
    a_rounded_pivot_is_still_singular,
    rank_one_has_one_singular_value,
    bad_scaling_is_not_singularity,
);

fn check_all<T: BlasElement>(provider: &dyn Provider, a: &Model) -> Result<()> {
    let (array, hermitian) = (a.array::<T>(), a + &a.h());
    check_lu(&array.using(provider), a)?;
    check_qr(&array.using(provider), a)?;
    check_svd(&array.using(provider), a)?;
    check_eig(&array.using(provider), a)?;
    check_eigh(&hermitian.array::<T>().using(provider), &hermitian)
}

fn structured(n: usize) -> [Model; 9] {
    let of = |f: &dyn Fn(usize, usize) -> f64| Model::new(n, n, |i, j| f(i, j).into());
    [
        of(&|_, _| 0.0),
        of(&|_, _| 2.0),
        of(&|i, j| f64::from(i == j)),
        // A cycle, which stalls a QR iteration that has no exceptional shifts.
        of(&|i, j| f64::from(i == (j + 1) % n)),
        // Jordan blocks, whose eigenvectors overflow in back substitution.
        of(&|i, j| f64::from(i + 1 == j)),
        of(&|i, j| f64::from(i == j || i + 1 == j)),
        // Hilbert's, and Wilkinson's with its close pairs of eigenvalues.
        of(&|i, j| 1.0 / (1 + i + j) as f64),
        of(&|i, j| if i == j { i.abs_diff(n / 2) as f64 } else { f64::from(i.abs_diff(j) == 1) }),
        of(&|i, j| if j % 3 == 1 { 0.0 } else { ((i * j + i) % 4) as f64 }),
    ]
}

fn structured_matrices<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    [2, 4, 25].into_iter().flat_map(structured).zip((0..9).cycle()).try_for_each(|(a, index)| {
        println!("matrix {index} of order {}", a.rows);
        check_all::<T>(provider, &a)
    })
}

fn extreme_scales<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let exponent = if epsilon::<T>() > 1e-10 { 90 } else { 900 };
    for (n, size) in
        [4, 12].into_iter().flat_map(|n| [exponent, -exponent].map(|e| (n, 2_f64.powi(e))))
    {
        let a = Model::random::<T>(n, n).scaled(size.into());
        check_all::<T>(provider, &a)?;
        (&a * &Model::of(&a.array::<T>().using(provider).inv()?))
            .assert_near::<T>(&Model::eye(n), 1e3);
    }
    Ok(())
}

#[track_caller]
fn assert_same(got: Array<f64>, want: &Array<f64>) {
    Model::of(&got).assert_near::<f64>(&Model::of(want), 2e3);
}

/// This order is divided and conquered, three levels deep.
#[test]
fn large_spectra() -> Result<()> {
    fastrand::seed(4);
    let probe = Model::random::<f64>(129, 1).array::<f64>();
    let band = Model::random::<f64>(129, 129).map(|x, i, j| x * f64::from(j == i || j == i + 1));
    for &provider in providers() {
        let a = band.array::<f64>();
        let (u, s, vh) = a.using(provider).svd()?.into_parts();
        assert_same(u.matmul(&(vh.matmul(&probe)? * s.expand_dims(1)?))?, &a.matmul(&probe)?);
        assert_same(u.t().matmul(&u.matmul(&probe)?)?, &probe);

        let a = &a + a.t();
        let (values, v) = a.using(provider).eigh()?.into_parts();
        assert_same(
            v.matmul(&(v.t().matmul(&probe)? * values.expand_dims(1)?))?,
            &a.matmul(&probe)?,
        );
    }
    Ok(())
}

/// This order reaches the threads.
#[test]
fn large_solves() -> Result<()> {
    fastrand::seed(3);
    let (half, probe) = (Model::random::<f64>(270, 270).array::<f64>(), Array::ones([270])?);
    let a = &half + half.t() + Array::eye(270)? * 40.0;
    for &provider in providers() {
        for inverse in [a.using(provider).inv()?, a.using(provider).cholesky()?.inv()?] {
            assert_same(a.matmul(&inverse.matmul(&probe)?)?, &probe);
        }
        assert_same(half.matmul(&half.using(provider).solve(&probe)?)?, &probe);
    }
    Ok(())
}

/// LAPACK's own tests accept these residuals up to `30 n ε`.
#[test]
fn ill_conditioned_matrices_leave_small_residuals() -> Result<()> {
    fastrand::seed(8);
    let n = 100;
    let [u, v] = [(); 2].map(|()| Model::random::<f64>(n, n).array::<f64>().qr());
    let (u, v) = (Model::of(u?.q()), Model::of(v?.q()));
    let graded = u.map(|x, _, j| x * 1e-13_f64.powf(j as f64 / n as f64));
    let (general, definite) = (&graded * &v.t(), &graded * &u.t());
    for &provider in providers() {
        let x = Model::of(&general.array::<f64>().using(provider).inv()?);
        (&general * &x).assert_within::<f64>(&Model::eye(n), general.norm() * x.norm());

        let lower = Model::of(definite.array::<f64>().using(provider).cholesky()?.lower());
        (&lower * &lower.t()).assert_near::<f64>(&definite, 4.0);
    }
    Ok(())
}

fn complex_eigenvectors_ignore_the_layout<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let corner = [[C::new(2.0, 0.0), C::new(1.0, -1.0)], [C::new(1.0, 1.0), C::new(3.0, 0.0)]];
    for (n, layout) in [2, 10].into_iter().flat_map(|n| (0..LAYOUTS).map(move |layout| (n, layout)))
    {
        let a = Model::diagonal(n, n, |i| real(i as f64 + 9.0))
            .map(|x, i, j| if i.max(j) < 2 { corner[i][j] } else { x });
        let eigh = Placed::<T::Complex>::new(&a, layout).view().using(provider).eigh()?;
        let (values, v) = (Model::of(eigh.values()), Model::of(eigh.vectors()));
        for (i, value, ratio) in [(0, 1.0, C::new(-0.5, -0.5)), (1, 4.0, C::new(1.0, 1.0))] {
            assert!((values[(i, 0)] - value).norm() < 50.0 * epsilon::<T>());
            assert!((v[(1, i)] / v[(0, i)] - ratio).norm() < 50.0 * epsilon::<T>());
        }
    }
    Ok(())
}

fn a_rounded_pivot_is_still_singular<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let corner = [[3.0, 1.0, 4.0], [7.0, 5.0, 12.0], [11.0, 2.0, 13.0]];
    for n in [3, 12] {
        let a = Model::eye(n)
            .map(|x, i, j| if i.max(j) < 3 { corner[i][j].into() } else { x })
            .array::<T>();
        let (a, b) = (a.using(provider), Array::ones([n])?);
        for result in [a.inv(), a.solve(&b), a.matrix_power(-2), a.qr()?.solve(&b)] {
            use LinalgErrorKind::{NumericallySingular, Singular};
            assert!(matches!(kind(result), Singular { .. } | NumericallySingular { .. }));
        }
        assert!(a.lu()?.rcond()?.item()?.cast::<f64>() < epsilon::<T>());
        assert!(a.det()?.item()?.cast::<C>().norm() < 500.0 * epsilon::<T>());
        assert_eq!(a.matrix_rank()?.item()?, n as i64 - 1);
    }
    Ok(())
}

fn rank_one_has_one_singular_value<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let a = Array::full([4, 9], real::<T>(2.0))?;
    let expected = Model::diagonal(4, 1, |_| 12.0.into());
    Model::of(a.using(provider).svd()?.s()).assert_near::<T>(&expected, 10.0);
    check_svd(&a.using(provider), &Model::of(&a))
}

fn bad_scaling_is_not_singularity<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    for n in [3, 12] {
        let root = Model::random::<T>(n, n);
        let tame = &(&root * &root.h()) + &Model::eye(n).scaled(real(n as f64));
        let unit = |i: usize| 2_f64.powi(if i.is_multiple_of(2) { 20 } else { -20 });
        let a = tame.map(|x, i, j| x * unit(i) * unit(j)).array::<T>();
        let (a, identity) = (a.using(provider), Array::eye(n)?);
        for inverse in [a.inv()?, a.solve(&identity)?, a.cholesky()?.inv()?] {
            let inverse = Model::of(&inverse).map(|x, i, j| x * unit(i) * unit(j));
            (&tame * &inverse).assert_near::<T>(&Model::eye(n), 1e4);
        }
    }
    Ok(())
}

/// The identity plus a matrix of rank 5, so that 32 eigenvalues are 1.
#[test]
fn a_cluster_of_eigenvalues_has_accurate_vectors() -> Result<()> {
    for seed in 0..3 {
        fastrand::seed(seed);
        let tile = Model::random::<f64>(5, 7);
        let a = Model::eye(37).map(|x, i, j| x + tile[(i % 5, j % 7)]);
        providers()
            .iter()
            .try_for_each(|&provider| check_eig(&a.array::<f64>().using(provider), &a))?;
    }
    Ok(())
}

#[test]
fn small_eigenvalues_survive_beside_large_elements() -> Result<()> {
    fastrand::seed(5);
    let n = 10;
    let q = Model::reflection::<f64>(n);
    let tame = &(&q * &Model::diagonal(n, n, |i| real(i as f64 + 1.0))) * &q;
    let a = tame.map(|x, i, j| x * 1e3_f64.powi(i as i32 - j as i32)).array::<f64>();
    for &provider in providers() {
        let mut values: Vec<_> =
            a.using(provider).eigvals()?.iter().map(|value| value.re).collect();
        values.sort_by(f64::total_cmp);
        assert!(
            values.iter().zip(1..).all(|(value, exact)| (value - f64::from(exact)).abs() < 1e-11),
            "{values:?}"
        );
    }
    Ok(())
}

/// The columns differ by a hundredth, which is far above rounding however many rows there are.
#[test]
fn a_tall_matrix_keeps_its_second_column() -> Result<()> {
    let column = |i: usize, j: usize| 1.0 + (j * (i % 2)) as f64 / 64.0;
    let a = Model::new(20_000, 2, |i, j| column(i, j).into()).array::<f32>();
    for &provider in providers() {
        let line = a.using(provider).qr()?.solve(&a.column(1)?)?;
        assert!(line[[0]].abs() < 0.01 && (line[[1]] - 1.0).abs() < 0.01, "{line:?}");
        assert_eq!(a.using(provider).matrix_rank()?.item()?, 2);
    }
    Ok(())
}
