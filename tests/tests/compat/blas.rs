//! `nd4j-blas`.

use nd4j_blas::prelude::*;
use nd4j_blas::{Cholesky, Eig, Eigh, Lu, Qr, Result, Svd, providers};

use crate::{Failure, Plain, Value};

implements! {
    Cholesky<f64>, Lu<f64>, Qr<f64>, Svd<f64>, Eigh<f64>, Eig<f64>: [Value];
    Triangle, Diagonal, Side, MatrixNorm: [Plain];
    Portable, &dyn Provider: [Provider + Blas + Copy];
    LinalgError: [Failure + Clone + PartialEq];
    f32, f64, Complex32, Complex64: [BlasElement];
}

#[cfg(feature = "openblas")]
implements! {
    OpenBlas: [Provider + Blas + Copy];
}

fn matrix() -> Array<f64> {
    array![[4.0, 2.0], [2.0, 10.0]]
}

fn least_squares<T: BlasElement>(x: &impl CpuArray<T>, y: &impl CpuArray<T>) -> Result<Array<T>> {
    x.qr()?.solve(y)
}

#[test]
fn every_solver_agrees() -> Result<()> {
    let (a, b) = (matrix(), array![8.0, 22.0]);
    let solutions = [
        a.solve(&b)?,
        a.lstsq(&b)?,
        a.inv()?.matmul(&b)?,
        a.pinv()?.matmul(&b)?,
        a.cholesky()?.solve(&b)?,
        a.lu()?.allow_ill_conditioned().solve(&b)?,
        a.svd()?.with_rtol(1e-9)?.solve(&b)?,
        a.eigh()?.solve(&b)?,
        least_squares(&a.t(), &b)?,
    ];
    solutions.iter().for_each(|x| assert_close!(*x, array![1.0, 2.0]));
    let forward = a.solve_triangular(&b, Triangle::Lower, Diagonal::Stored)?;
    assert_close!(forward, array![2.0, 1.8]);
    Ok(())
}

#[test]
fn factors_multiply_back() -> Result<()> {
    let a = matrix();
    let (cholesky, lu, qr, svd, eigh) = (a.cholesky()?, a.lu()?, a.qr()?, a.svd()?, a.eigh()?);
    assert_close!(cholesky.lower().matmul(&cholesky.upper()?)?, a);
    assert_close!(lu.lower()?.matmul(&lu.upper()?)?, a.take(0, lu.permutation()?)?);
    assert_close!(qr.q().matmul(qr.r())?, a);
    assert_close!((svd.u() * svd.s()).matmul(svd.vh())?, a);
    assert_close!((eigh.vectors() * eigh.values()).matmul(&eigh.vectors().t())?, a);

    assert_close!(a.svdvals()?.flip(0)?, a.eigvalsh()?);
    assert_close!(a.eigvals()?.real().sort(0)?, a.eig()?.values().real().sort(0)?);
    let tall = a.slice(s![.., ..1])?;
    assert_eq!(tall.qr_full()?.into_parts().0.shape(), tall.svd_full()?.into_parts().0.shape());
    Ok(())
}

#[test]
fn measures() -> Result<()> {
    let a = matrix();
    let (sign, magnitude) = a.slogdet()?;
    assert_close!(stack(0, [&a, &(&a * 2.0)])?.det()?, array![36.0, 144.0]);
    assert_close!(sign * magnitude, a.cholesky()?.ln_det()?);
    assert_eq!((a.matrix_rank()?.item()?, a.matrix_norm(MatrixNorm::One)?.item()?), (2, 12.0));
    assert_close!(a.cond(MatrixNorm::One)?.item()?, 4.0);
    assert_eq!(a.matrix_power(2)?, a.matmul(&a)?);
    Ok(())
}

#[test]
fn blas_on_every_provider() -> Result<()> {
    let (a, x) = (array![[1.0, 2.0], [3.0, 4.0]], array![3.0, -4.0]);
    for &blas in providers() {
        assert_eq!(a.using(blas).matmul(&x)?, array![-5.0, -7.0], "{}", blas.name());
        assert_eq!((blas.dot(&x, &a.row(0)?)?, blas.nrm2(&x)?), (-5.0, 5.0));
        assert_eq!((blas.asum(&x)?, blas.iamax(&x)?), (7.0, 1));

        let mut y = array![0.0, 0.0];
        blas.copy(&x, &mut y)?;
        blas.scal(2.0, &mut y)?;
        blas.axpy(-1.0, &x, &mut y)?;
        blas.gemv(1.0, &a, &x, 1.0, &mut y)?;
        blas.symv(Triangle::Upper, 1.0, &a, &x, 1.0, &mut y)?;
        blas.trmv(Triangle::Lower, Diagonal::Stored, &a, &mut y)?;
        blas.trsv(Triangle::Lower, Diagonal::Stored, &a, &mut y)?;
        assert_eq!(y, array![-7.0, -21.0]);

        let mut c = Array::zeros([2, 2])?;
        blas.gemm(1.0, Adjoint(&a), &a, 0.0, &mut c)?;
        blas.ger(1.0, &x, &x, &mut c)?;
        blas.syrk(Triangle::Lower, 1.0, &a, 1.0, &mut c)?;
        blas.trmm(Side::Left, Triangle::Upper, Diagonal::Unit, 2.0, &a, &mut c)?;
        blas.trsm(Side::Left, Triangle::Upper, Diagonal::Unit, 0.5, &a, &mut c)?;
        assert_eq!(c, array![[24.0, 2.0], [13.0, 61.0]]);
    }
    let (mut p, mut q, mut c) = (array![1.0], array![2.0], Array::zeros([2, 2])?);
    Portable.swap(&mut p, &mut q)?;
    Portable.rot(&mut p, &mut q, 0.0, 1.0)?;
    Portable.symm(Side::Right, Triangle::Upper, 1.0, &a, &Array::eye(2)?, 0.0, &mut c)?;
    assert_eq!((p.item()?, q.item()?, c), (1.0, -2.0, array![[1.0, 2.0], [2.0, 4.0]]));

    let (z, mut h) = (array![Complex64::I], array![[Complex64::ZERO]]);
    Portable.gerc(Complex::ONE, &z, &z, &mut h)?;
    Portable.herk(Triangle::Lower, 1.0, &z.reshape([1, 1])?, 1.0, &mut h)?;
    assert_eq!(h.item()?.re, 2.0);
    assert_eq!((Portable.dot(&z, &z)?.re, Portable.dotc(&z, &z)?.re), (-1.0, 1.0));
    Ok(())
}

#[test]
fn a_view_in_the_terms_of_a_foreign_blas() -> Result<()> {
    let mut a = Array::<f64>::zeros([4, 5])?;
    BlasBufferUtil::set_data(&[1.0; 4], &mut a.column_mut(2)?)?;
    assert_eq!(BlasBufferUtil::get_blas_stride(&a.column(2)?), Some(5));

    let block = a.slice(s![1..3, 2..])?;
    let data = BlasBufferUtil::get_data(&block)?;
    let view = data.view();
    assert_eq!((data.is_packed(), data.as_ptr(), view.sum()), (false, a.as_ptr(), 2.0));
    assert_eq!(BlasBufferUtil::get_blas_offset(&view), 7);
    assert_eq!(BlasBufferUtil::get_char_for_transpose(&view), Some('T'));
    assert_eq!(BlasBufferUtil::get_dimension(&view, true), Some(3));
    assert_eq!(BlasBufferUtil::get_ld(&view), Some(5));
    Ok(())
}

#[test]
fn errors_say_which_matrix_and_why() {
    let error = array![[[4.0]], [[0.0]]].inv().unwrap_err();
    let cause = error.downcast_ref::<LinalgError>().expect("the values are at fault");
    let pivot = match cause.kind() {
        LinalgErrorKind::Singular { pivot, .. } => Some(pivot),
        LinalgErrorKind::NotPositiveDefinite { pivot, .. } => Some(pivot),
        _ => None,
    };
    assert_eq!((cause.batch_index(), pivot), (&[1][..], Some(0)));
}
