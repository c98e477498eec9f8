//! Factorisations, checked by their residuals: on every layout, and from well to ill conditioned.

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::model::{C, Model, epsilon};
use crate::placed::{LAYOUTS, Placed};

for_every_type!(cholesky, lu, solves, qr, svd, least_squares, eigh, eig);

const RECTANGLES: [(usize, usize); 9] =
    [(1, 1), (3, 3), (8, 5), (2, 7), (11, 11), (13, 9), (30, 4), (9, 21), (1, 12)];
const SQUARES: [(usize, usize); 5] = [(1, 1), (2, 2), (8, 8), (9, 9), (18, 18)];

/// Each shape at each conditioning, in layouts that between them cover all.
fn matrices<T: BlasElement>(shapes: &[(usize, usize)], conditions: &[f64]) -> Vec<(Model, usize)> {
    let mut cases = Vec::new();
    for &(m, n) in shapes {
        cases.push(Model::random::<T>(m, n));
        cases.extend(conditions.iter().map(|condition| {
            Model::with_singular_values::<T>(m, n, |i| {
                condition.powf(-(i as f64) / (m.min(n).max(2) - 1) as f64)
            })
        }));
    }
    cases.extend((0..LAYOUTS).map(|_| Model::random::<T>(10, 10)));
    cases.into_iter().zip((0..LAYOUTS).cycle()).collect()
}

/// From ill conditioned to singular.
fn conditions<T: BlasElement>() -> [f64; 3] {
    [epsilon::<T>().powf(-0.75), epsilon::<T>().powi(-2), f64::INFINITY]
}

/// The residual that a backward stable solver leaves.
#[track_caller]
fn assert_solves<T: BlasElement>(a: &Model, x: &Array<T>, b: &Model) {
    let x = Model::of(x);
    (a * &x).assert_within::<T>(b, 20.0 * a.norm() * x.norm());
}

fn cholesky<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    for (root, layout) in matrices::<T>(&[&SQUARES[..], &[(70, 70)]].concat(), &[1.0]) {
        let n = root.rows;
        let tapered = &root * &Model::diagonal(n, n, |i| (i < n.div_ceil(2)).cast());
        let gram = &tapered * &tapered.h();
        let a = &gram + &Model::eye(n).scaled((gram.norm() * epsilon::<T>().powf(0.6)).into());
        let factor = Placed::<T>::new(&a.poisoned(Triangle::Lower), layout)
            .view()
            .using(provider)
            .cholesky()?;
        let lower = Model::of(factor.lower());
        lower.assert_triangular(Triangle::Lower);
        assert!((0..n).all(|i| lower[(i, i)].re > 0.0 && lower[(i, i)].im == 0.0));
        (&lower * &Model::of(&factor.upper()?)).assert_near::<T>(&a, 10.0);

        let b = Model::random::<T>(n, 3);
        assert_solves(&a, &factor.solve(&Placed::anyhow(&b).view())?, &b);
        assert_solves(&a, &factor.inv()?, &Model::eye(n));
    }
    Ok(())
}

pub(crate) fn check_lu<T: BlasElement>(a: &impl Linalg<T>, model: &Model) -> Result<()> {
    let lu = a.lu()?;
    let (lower, upper, rows) =
        (Model::of(&lu.lower()?), Model::of(&lu.upper()?), lu.permutation()?);
    lower.assert_triangular(Triangle::Lower);
    upper.assert_triangular(Triangle::Upper);
    assert!(lower.values().all(|x| x.norm() <= 1.42));
    (&lower * &upper).assert_near::<T>(&model.map(|_, i, j| model[(rows[[i]] as usize, j)]), 20.0);
    Ok(())
}

fn lu<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let mut cases = matrices::<T>(&RECTANGLES, &conditions::<T>());
    cases.extend([(70, 45), (35, 70), (100, 3)].map(|(m, n)| (Model::random::<T>(m, n), 1)));
    cases.iter().try_for_each(|(a, layout)| {
        check_lu(&Placed::<T>::new(a, *layout).view().using(provider), a)
    })
}

fn solves<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let mut cases = matrices::<T>(&SQUARES, &conditions::<T>()[..1]);
    cases.push((Model::random::<T>(75, 75), 0));
    for (a, layout) in cases {
        let placed = Placed::<T>::new(&a, layout);
        let view = placed.view();
        let (b, using) = (Model::random::<T>(a.rows, 19), view.using(provider));
        assert_solves(&a, &using.solve(&Placed::anyhow(&b).view())?, &b);
        assert_solves(&a, &using.inv()?, &Model::eye(a.rows));

        let (lu, b) = (using.lu()?, b.array::<T>());
        for column in [b.column(0)?, b.column(1)?] {
            let x = lu.solve(&column)?;
            assert_eq!(x.shape(), [a.rows]);
            assert_solves(&a, &x, &Model::of(&column));
        }
        let upper = lu.upper()?;
        let x = upper.using(provider).solve_triangular(&b, Triangle::Upper, Diagonal::Stored)?;
        assert_solves(&Model::of(&upper), &x, &Model::of(&b));
    }
    Ok(())
}

pub(crate) fn check_qr<T: BlasElement>(a: &impl Linalg<T>, model: &Model) -> Result<()> {
    for (qr, inner) in [(a.qr()?, model.rows.min(model.cols)), (a.qr_full()?, model.rows)] {
        let (q, r) = (Model::of(qr.q()), Model::of(qr.r()));
        assert_eq!(q.cols, inner);
        q.assert_orthonormal::<T>();
        r.assert_triangular(Triangle::Upper);
        assert!((0..r.rows.min(r.cols)).all(|i| r[(i, i)].im == 0.0));
        (&q * &r).assert_near::<T>(model, 20.0);
    }
    Ok(())
}

fn qr<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    let mut cases = matrices::<T>(&RECTANGLES, &conditions::<T>());
    cases.push((Model::random::<T>(72, 67), 0));
    cases.iter().try_for_each(|(a, layout)| {
        check_qr(&Placed::<T>::new(a, *layout).view().using(provider), a)
    })
}

pub(crate) fn check_svd<T: BlasElement>(a: &impl Linalg<T>, model: &Model) -> Result<()> {
    let (m, n) = (model.rows, model.cols);
    for (svd, inner) in [(a.svd()?, (m.min(n), m.min(n))), (a.svd_full()?, (m, n))] {
        let (u, s, vh) = (Model::of(svd.u()), Model::of(svd.s()), Model::of(svd.vh()));
        assert_eq!((u.cols, vh.rows), inner);
        u.assert_orthonormal::<T>();
        vh.h().assert_orthonormal::<T>();
        assert!(s.values().map(|s| -s.re).chain([0.0]).is_sorted());
        (&(&u * &Model::diagonal(u.cols, vh.rows, |i| s[(i, 0)])) * &vh)
            .assert_near::<T>(model, 40.0);
        Model::of(&a.svdvals()?).assert_near::<T>(&s, 40.0);
    }
    Ok(())
}

fn svd<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    matrices::<T>(&RECTANGLES, &conditions::<T>()).iter().try_for_each(|(a, layout)| {
        check_svd(&Placed::<T>::new(a, *layout).view().using(provider), a)
    })
}

fn least_squares<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    for (m, n, rank) in [(6, 3, 3), (20, 9, 9), (20, 9, 4), (9, 14, 9), (12, 12, 1), (10, 3, 0)] {
        let a =
            Model::with_singular_values::<T>(m, n, |i| if i < rank { 2.0 + i as f64 } else { 0.0 });
        let (array, b) = (a.array::<T>(), Model::random::<T>(m, 2));
        let using = array.using(provider);
        assert_eq!(using.matrix_rank()?.item()?, rank as i64);

        // Penrose's four conditions, which only one matrix meets.
        let p = Model::of(&using.pinv()?);
        let (left, right) = (&p * &a, &a * &p);
        (&a * &left).assert_near::<T>(&a, 100.0);
        (&p * &right).assert_near::<T>(&p, 100.0);
        left.assert_near::<T>(&left.h(), 100.0);
        right.assert_near::<T>(&right.h(), 100.0);

        Model::of(&using.lstsq(&b.array())?).assert_near::<T>(&(&p * &b), 100.0);
        for qr in [using.qr()?, using.qr_full()?] {
            match qr.solve(&b.array()) {
                Ok(x) => Model::of(&x).assert_near::<T>(&(&p * &b), 100.0),
                Err(error) => assert!(rank < n, "{error}"),
            }
        }
    }
    Ok(())
}

pub(crate) fn check_eigh<T: BlasElement>(a: &impl Linalg<T>, model: &Model) -> Result<()> {
    let eigh = a.eigh()?;
    let (values, v) = (Model::of(eigh.values()), Model::of(eigh.vectors()));
    v.assert_orthonormal::<T>();
    assert!(values.values().map(|x| x.re).is_sorted());
    v.map(|x, _, j| x * values[(j, 0)]).assert_near::<T>(&(model * &v), 40.0);
    Model::of(&a.eigvalsh()?).assert_near::<T>(&values, 40.0);
    Ok(())
}

fn eigh<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    for (half, layout) in matrices::<T>(&SQUARES, &conditions::<T>()) {
        let a = &half + &half.h();
        let stored = a.poisoned(Triangle::Lower).map(|x, i, j| if i == j { x + C::I } else { x });
        check_eigh(&Placed::<T>::new(&stored, layout).view().using(provider), &a)?;
    }
    let half = Model::random::<T>(12, 12);
    let (a, b) = (&half + &half.h(), Model::random::<T>(12, 2));
    assert_solves(&a, &a.array::<T>().using(provider).eigh()?.solve(&b.array())?, &b);
    Ok(())
}

pub(crate) fn check_eig<T: BlasElement>(a: &impl Linalg<T>, model: &Model) -> Result<()> {
    let eig = a.eig()?;
    let (values, v) = (Model::of(eig.values()), Model::of(eig.vectors()));
    let size = model.norm() * v.norm();
    v.map(|x, _, j| x * values[(j, 0)]).assert_within::<T>(&(model * &v), 40.0 * size);
    let lengths = &v.h() * &v;
    assert!((0..v.cols).all(|i| (lengths[(i, i)] - 1.0).norm() < 40.0 * epsilon::<T>()));
    // A residual would not notice one eigenvalue found in place of another.
    let trace: C = (0..model.rows).map(|i| model[(i, i)]).sum();
    for values in [values, Model::of(&a.eigvals()?)] {
        assert!((values.values().sum::<C>() - trace).norm() <= 40.0 * epsilon::<T>() * size);
    }
    Ok(())
}

fn eig<T: BlasElement>(provider: &dyn Provider) -> Result<()> {
    matrices::<T>(&SQUARES, &conditions::<T>()).iter().try_for_each(|(a, layout)| {
        check_eig(&Placed::<T>::new(a, *layout).view().using(provider), a)
    })
}
