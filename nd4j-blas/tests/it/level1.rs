//! Routines on vectors.

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::model::{C, Model, epsilon, random, real};
use crate::placed::{LAYOUTS, Placed};

for_every_type!(sums_agree, updates_agree, special_values_are_kept, broadcast_vectors_are_read);

fn cases<T: BlasElement>() -> impl Iterator<Item = (Model, Model, Placed<T>, Placed<T>)> {
    let lengths =
        [0, 1, 7, 9, 67].into_iter().flat_map(|n| (0..LAYOUTS).map(move |layout| (n, layout)));
    lengths.chain([(4500, 0), (4500, 11)]).map(|(n, layout)| {
        let (x, y) = (Model::random::<T>(n, 1), Model::random::<T>(n, 1));
        let placed = (Placed::new(&x, layout), Placed::anyhow(&y));
        (x, y, placed.0, placed.1)
    })
}

fn sums_agree<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    for (x, y, px, py) in cases::<T>() {
        let near = |got: C, want: C| {
            let limit = 8.0 * epsilon::<T>() * (x.rows as f64 + want.norm());
            assert!((got - want).norm() <= limit, "{blas:?}: {got} is not {want}");
        };
        near(blas.dot(&px.view(), &py.view())?.cast(), (&x.t() * &y)[(0, 0)]);
        near(blas.dotc(&px.view(), &py.view().t())?.cast(), (&x.h() * &y)[(0, 0)]);
        near(blas.nrm2(&px.view())?.cast(), x.norm().into());
        near(blas.asum(&px.view())?.cast(), x.values().map(|x| x.l1_norm()).sum::<f64>().into());
        let greatest =
            (0..x.rows).max_by(|&i, &j| x[(i, 0)].l1_norm().total_cmp(&x[(j, 0)].l1_norm()));
        assert_eq!(blas.iamax(&px.view()).ok(), greatest);
    }
    Ok(())
}

fn updates_agree<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    for (x, y, mut px, mut py) in cases::<T>() {
        blas.swap(&mut px.view_mut(), &mut py.view_mut())?;
        px.read().assert_near::<T>(&y, 0.0);
        py.read().assert_near::<T>(&x, 0.0);

        blas.rot(&mut py.view_mut(), &mut px.view_mut(), real(0.75), real(0.5))?;
        let mix = |a: f64, b: f64| &x.scaled(a.into()) + &y.scaled(b.into());
        let size = 4.0 * (x.norm() + y.norm());
        py.read().assert_within::<T>(&mix(0.75, 0.5), size);
        px.read().assert_within::<T>(&mix(-0.5, 0.75), size);

        let (x, y, alpha) = (px.read(), py.read(), random::<T>());
        blas.axpy(alpha, &px.view(), &mut py.view_mut())?;
        py.read().assert_within::<T>(&(&x.scaled(alpha.cast()) + &y), size);
        blas.copy(&px.view(), &mut py.view_mut())?;
        py.read().assert_near::<T>(&x, 0.0);
        blas.scal(alpha, &mut px.view_mut())?;
        px.read().assert_near::<T>(&x.scaled(alpha.cast()), 4.0);
    }
    Ok(())
}

fn special_values_are_kept<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    let extremes = if epsilon::<T>() > 1e-10 { [1e30, 1e-30] } else { [1e300, 1e-300] };
    for size in extremes {
        let length = blas.nrm2(&Array::full([16], real::<T>(size))?)?.cast::<f64>();
        assert!((length / size - 4.0).abs() < 1e-5, "{blas:?}: {length:e}");
    }
    let mut x = Array::<T>::ones([40])?;
    assert_eq!(blas.iamax(&x.flip(0)?)?, 0);
    x[[20]] = real(f64::INFINITY);
    assert_eq!(blas.nrm2(&x)?.cast::<f64>(), f64::INFINITY);
    x[[30]] = real(f64::NAN);
    assert_eq!(blas.iamax(&x)?, 30);
    assert!(blas.nrm2(&x)?.cast::<f64>().is_nan() && blas.asum(&x)?.cast::<f64>().is_nan());

    let mut y = Array::<T>::ones([40])?;
    blas.axpy(T::ZERO, &x, &mut y)?;
    assert_eq!(y[[30]], T::ONE);
    blas.scal(T::ZERO, &mut x)?;
    assert!(x[[0]] == T::ZERO && x[[30]].cast::<f64>().is_nan());
    Ok(())
}

fn broadcast_vectors_are_read<T: BlasElement>(blas: &dyn Provider) -> Result<()> {
    let three = Array::scalar(real::<T>(3.0));
    let (x, mut y) = (three.broadcast_to([16])?, Array::ones([16])?);
    assert_eq!(
        (blas.nrm2(&x)?, blas.asum(&x)?, blas.dot(&x, &y)?),
        (real(12.0), real(48.0), real(48.0))
    );
    blas.axpy(T::ONE, &x, &mut y)?;
    blas.gemv(T::ONE, &three.broadcast_to([16, 16])?, &x, T::ONE, &mut y)?;
    assert_eq!(y, Array::full([16], real(148.0))?);
    Ok(())
}
