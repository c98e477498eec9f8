//! Levels 2 and 3, on operands in random layouts.

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::model::{C, Model, random};
use crate::placed::Placed;

for_every_type!(general, rank_one, symmetric, rank_k, triangular, matmul_follows_numpy);

const ROUNDS: usize = 120;

fn pick<X: Copy>(options: &[X]) -> X {
    options[fastrand::usize(..options.len())]
}

fn side() -> usize {
    match fastrand::usize(..40) {
        0 => 70,
        _ => pick(&[0, 1, 1, 3, 9, 10, 17, 19]),
    }
}

fn scalar<T: BlasElement>() -> T {
    pick(&[T::ZERO, T::ONE, random(), random()])
}

fn triangle() -> Triangle {
    pick(&[Triangle::Lower, Triangle::Upper])
}

/// Evaluates `$call` with `$name` standing for `$model`, half the time as the adjoint of its adjoint.
macro_rules! either_way {
    ($name:ident = $model:expr, $call:expr) => {
        if fastrand::bool() {
            let placed = Placed::<T>::anyhow(&$model);
            let $name = &placed.view();
            $call
        } else {
            let placed = Placed::<T>::anyhow(&$model.h());
            let $name = Adjoint(&placed.view());
            $call
        }
    };
}

/// Has `call` compute `alpha product + beta c`, over NaN if `beta` is 0.
#[track_caller]
fn check_update<T: BlasElement>(
    product: &Model,
    call: impl FnOnce(T, T, &mut ArrayViewMut<'_, T>) -> Result<()>,
) -> Result<()> {
    let (alpha, beta, before) =
        (scalar::<T>(), scalar::<T>(), Model::random::<T>(product.rows, product.cols));
    let mut c =
        Placed::anyhow(&before.map(|x, _, _| if beta == T::ZERO { f64::NAN.into() } else { x }));
    call(alpha, beta, &mut c.view_mut())?;
    let expected = &product.scaled(alpha.cast()) + &before.scaled(beta.cast());
    c.read().assert_within::<T>(&expected, 50.0 * (product.norm() + before.norm()));
    Ok(())
}

fn general<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    for _ in 0..2 * ROUNDS {
        let (m, n, k) = (side(), side(), side());
        let (a, b) = (Model::random::<T>(m, k), Model::random::<T>(k, n));
        check_update::<T>(&(&a * &b), |alpha, beta, c| match n {
            1 => either_way!(a = a, blas.gemv(alpha, a, &Placed::anyhow(&b).view(), beta, c)),
            _ => either_way!(a = a, either_way!(b = b, blas.gemm(alpha, a, b, beta, c))),
        })?;
    }
    Ok(())
}

fn rank_one<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    for round in 0..ROUNDS {
        let (x, y) = (Model::random::<T>(side(), 1), Model::random::<T>(side(), 1));
        let (before, alpha) = (Model::random::<T>(x.rows, y.rows), scalar::<T>());
        let [px, py, mut a] = [&x, &y, &before].map(Placed::anyhow);
        let row = if round % 2 == 0 {
            blas.ger(alpha, &px.view(), &py.view(), &mut a.view_mut()).map(|()| y.t())?
        } else {
            blas.gerc(alpha, &px.view(), &py.view(), &mut a.view_mut()).map(|()| y.h())?
        };
        a.read().assert_near::<T>(&(&(&x * &row).scaled(alpha.cast()) + &before), 50.0);
    }
    Ok(())
}

fn symmetric<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    for _ in 0..2 * ROUNDS {
        let (n, triangle, hermitian) = (side(), triangle(), fastrand::bool());
        let stored = Model::random::<T>(n, n).poisoned(triangle);
        let a = stored
            .half(triangle, |i, j| if hermitian { stored[(j, i)].conj() } else { stored[(j, i)] });
        let a = a.map(|x, i, j| if hermitian && i == j { x.re.into() } else { x });
        let (on, b) = (pick(&[Side::Left, Side::Right]), Model::random::<T>(n, side()));
        let b = if on == Side::Left { b } else { b.t() };
        let product = if on == Side::Left { &a * &b } else { &b * &a };
        let is_vector = on == Side::Left && b.cols == 1;
        let [a, b] = [&stored, &b].map(Placed::<T>::anyhow);
        let (a, b) = (&a.view(), &b.view());
        check_update::<T>(&product, |alpha, beta, c| match (is_vector, hermitian) {
            (true, false) => blas.symv(triangle, alpha, a, b, beta, c),
            (true, true) => blas.hemv(triangle, alpha, a, b, beta, c),
            (false, false) => blas.symm(on, triangle, alpha, a, b, beta, c),
            (false, true) => blas.hemm(on, triangle, alpha, a, b, beta, c),
        })?;
    }
    Ok(())
}

fn rank_k<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    for _ in 0..ROUNDS {
        let (a, triangle, hermitian) =
            (Model::random::<T>(side(), side()), triangle(), fastrand::bool());
        let before = Model::random::<T>(a.rows, a.rows);
        let [alpha, beta] =
            [scalar::<T>(), scalar()].map(|x| if hermitian { x.cast::<f64>().cast() } else { x });
        let unread = before.map(|_, _, _| f64::NAN.into()).half(triangle, |i, j| before[(i, j)]);
        let mut c = Placed::<T>::anyhow(if beta == T::ZERO { &unread } else { &before });
        let mirrored = if hermitian {
            either_way!(
                a = a,
                blas.herk(triangle, alpha.cast(), a, beta.cast(), &mut c.view_mut())
            )?;
            assert!((0..a.rows).all(|i| c.view()[[i, i]].cast::<C>().im == 0.0));
            a.h()
        } else {
            blas.syrk(triangle, alpha, &Placed::anyhow(&a).view(), beta, &mut c.view_mut())?;
            a.t()
        };
        let sum = &(&a * &mirrored).scaled(alpha.cast()) + &before.scaled(beta.cast());
        let sum = sum.map(|x, i, j| if hermitian && i == j { x.re.into() } else { x });
        c.read().assert_within::<T>(
            &sum.half(triangle, |i, j| before[(i, j)]),
            50.0 * (a.norm().powi(2) + before.norm()),
        );
    }
    Ok(())
}

fn triangular<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    for _ in 0..2 * ROUNDS {
        let (n, triangle, diagonal) =
            (side(), triangle(), pick(&[Diagonal::Stored, Diagonal::Unit]));
        let dominant = &Model::random::<T>(n, n).scaled(0.25.into()) + &Model::eye(n);
        let with_diagonal = |unit: f64| {
            dominant
                .map(|x, i, j| if i == j && diagonal == Diagonal::Unit { unit.into() } else { x })
        };
        let (a, stored) = (
            with_diagonal(1.0).half(triangle, |_, _| C::ZERO),
            with_diagonal(f64::NAN).poisoned(triangle),
        );
        let (on, b, solve) =
            (pick(&[Side::Left, Side::Right]), Model::random::<T>(n, side()), fastrand::bool());
        let is_vector = on == Side::Left && b.cols == 1;
        let (b, alpha) =
            (if on == Side::Left { b } else { b.t() }, if is_vector { T::ONE } else { scalar() });

        let mut x = Placed::<T>::anyhow(&b);
        either_way!(
            a = stored,
            match (is_vector, solve, &mut x.view_mut()) {
                (true, false, x) => blas.trmv(triangle, diagonal, a, x),
                (true, true, x) => blas.trsv(triangle, diagonal, a, x),
                (false, false, x) => blas.trmm(on, triangle, diagonal, alpha, a, x),
                (false, true, x) => blas.trsm(on, triangle, diagonal, alpha, a, x),
            }
        )?;
        let (x, b) = (x.read(), b.scaled(alpha.cast()));
        let (input, output) = if solve { (x, b) } else { (b, x) };
        output.assert_near::<T>(&if on == Side::Left { &a * &input } else { &input * &a }, 50.0);
    }
    Ok(())
}

/// Orders at which triangles are shared among threads in pieces. Small integers keep all exact.
#[test]
fn large_triangles() -> Result<()> {
    fastrand::seed(6);
    let integers = |m, n| Model::new(m, n, |_, _| f64::from(fastrand::i8(-3..=3)).into());
    let (n, zero) = (141, |_, _| C::ZERO);
    let (square, b) = (integers(n, n), integers(n, 130));
    let (gram, thin) = (integers(n, n), integers(n, 40));
    for (triangle, layout) in [(Triangle::Lower, 1), (Triangle::Upper, 0), (Triangle::Upper, 9)] {
        let mut c = Placed::<f64>::new(&gram, layout);
        Portable.syrk(triangle, 1.0, &thin.array(), 1.0, &mut c.view_mut())?;
        let sum = &(&thin * &thin.t()).half(triangle, zero) + &gram;
        assert_eq!(c.read().array::<f64>(), sum.array());

        let a = square.half(triangle, zero).map(|x, i, j| if i == j { 2.0.into() } else { x });
        let (stored, mut x) = (Placed::<f64>::new(&a.poisoned(triangle), layout), b.array());
        Portable.trmm(Side::Left, triangle, Diagonal::Stored, 1.0, &stored.view(), &mut x)?;
        assert_eq!(x, (&a * &b).array());
        Portable.trsm(Side::Left, triangle, Diagonal::Stored, 1.0, &stored.view(), &mut x)?;
        assert_eq!(x, b.array());
    }
    Ok(())
}

fn matmul_follows_numpy<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    let shapes: [(&[usize], &[usize]); 8] = [
        (&[9, 11], &[11, 10]),
        (&[11], &[11]),
        (&[11], &[3, 11, 2]),
        (&[2, 3, 11], &[11]),
        (&[3, 1, 2, 12], &[2, 12, 3]),
        (&[2, 0], &[0, 13]),
        (&[0, 2, 9], &[9, 2]),
        (&[1, 10], &[10, 1]),
    ];
    let integers = |shape: &[usize]| {
        let values =
            (0..shape.iter().product()).map(|_| (random::<C>() * 9.0).to_polar().0.round());
        Array::<T>::from_vec(shape, values.map(|x| C::new(x, 3.0 - x).cast()).collect())
    };
    for (left, right) in shapes {
        let (a, b) = (integers(left)?, integers(right)?);
        assert_eq!(a.using(blas).matmul(&b)?, a.matmul(&b)?);
        let (a, b) = (a.flip(..)?, b.flip(-1)?);
        assert_eq!(a.using(blas).matmul(&b)?, a.matmul(&b)?);
    }
    Ok(())
}
