//! Singular values and eigenvalues, and what follows from them.

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::case::Case;
use crate::model::{C, Model, epsilon};

pub(crate) fn svd<T: BlasElement>(case: &Case) -> Result<()> {
    let (a, array) = (&case.a, case.array::<T>(&case.a));
    let using = array.using(case.provider);
    let svd = if fastrand::bool() { using.svd()? } else { using.svd_full()? };
    let (u, s, vh) = (Model::of(svd.u()), case.unscaled(svd.s()), Model::of(svd.vh()));
    case.assert_orthonormal::<T>(&u);
    case.assert_orthonormal::<T>(&vh.h());
    let scaled =
        Model::new(
            a.rows,
            vh.rows,
            |i, j| {
                if j < s.rows { u[(i, j)] * s[(j, 0)] } else { C::ZERO }
            },
        );
    (&scaled * &vh).assert_near::<T>(a, case.slack());
    for values in [&s, &case.unscaled(&using.svdvals()?)] {
        assert!(values.values().map(|s| -s.re).chain([0.0]).is_sorted());
        values.assert_near::<T>(&s, case.slack());
    }

    let cut = a.rows.max(a.cols) as f64 * epsilon::<T>() * s[(0, 0)].re;
    let above = |cut: f64| s.values().filter(|s| s.re > cut).count();
    let rank = using.matrix_rank()?.item()? as usize;
    assert!((above(4.0 * cut)..=above(cut / 4.0).max(rank.min(case.rank))).contains(&rank));
    assert!(rank <= case.rank, "the rank is {rank}, above {}", case.rank);

    let b = case.unscaled(&case.array::<T>(&case.sides::<T>().scaled(a.norm().min(1.0).into())));
    let x = Model::of(&using.lstsq(&case.array::<T>(&b))?);
    case.assert_fits::<T>(&x, &b);
    if !case.has_inverse_in_range() {
        return Ok(());
    }
    let inverse = case.unscaled_inverse(&using.pinv()?);
    (&inverse * &b).assert_within::<T>(&x, case.slack() * inverse.norm() * b.norm());
    // No value that is only rounding has been inverted.
    if case.rank < s.rows {
        let kept = s.values().take(case.rank).filter(|s| s.re > 0.0);
        assert!(inverse.norm() <= 1.01 * kept.map(|s| s.re.powi(-2)).sum::<f64>().sqrt());
    }
    Ok(())
}

pub(crate) fn eigh<T: BlasElement>(case: &Case) -> Result<()> {
    let (a, array) = (&case.a, case.array::<T>(&case.a.poisoned(Triangle::Lower)));
    let using = array.using(case.provider);
    let eigh = using.eigh()?;
    let (found, v) = (case.unscaled(eigh.values()), Model::of(eigh.vectors()));
    case.assert_orthonormal::<T>(&v);
    v.map(|x, _, j| x * found[(j, 0)]).assert_near::<T>(&(a * &v), case.slack());
    for values in [&found, &case.unscaled(&using.eigvalsh()?)] {
        assert!(values.values().map(|x| x.re).is_sorted());
        values.assert_near::<T>(&found, case.slack());
    }
    let b = a * &case.sides::<T>();
    if let Some(x) = case.accepted(eigh.solve(&case.array::<T>(&b))) {
        case.assert_solves::<T>(&Model::of(&x), &b);
    }
    Ok(())
}

pub(crate) fn eig<T: BlasElement>(case: &Case) -> Result<()> {
    let (a, n, array) = (&case.a, case.a.rows, case.array::<T>(&case.a));
    let using = array.using(case.provider);
    let eig = using.eig()?;
    let (found, v) = (case.unscaled(eig.values()), Model::of(eig.vectors()));
    let (images, limit) = (a * &v, case.slack() * a.norm());
    for j in 0..n {
        let vector = Model::new(n, 1, |i, _| v[(i, j)]);
        assert!((vector.norm() - 1.0).abs() < case.slack() * epsilon::<T>());
        let image = Model::new(n, 1, |i, _| images[(i, j)]);
        vector.scaled(found[(j, 0)]).assert_within::<T>(&image, limit);
    }
    // A residual would not notice one eigenvalue found in place of another. The traces of `A` and
    // `A²` do, and they are all that can be asked of values that may be ill conditioned.
    let trace: C = (0..n).map(|i| a[(i, i)]).sum();
    let square: C = a.map(|x, i, j| x * a[(j, i)]).values().sum();
    for values in [found, case.unscaled(&using.eigvals()?)] {
        let limit = limit * epsilon::<T>() * (n as f64).sqrt();
        assert!((values.values().sum::<C>() - trace).norm() <= limit);
        assert!((values.values().map(|x| x * x).sum::<C>() - square).norm() <= limit * a.norm());
    }
    Ok(())
}
