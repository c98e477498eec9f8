//! CBLAS's routines under one name for all four types.

use cblas_sys::*;
use nd4j_buffer::{Complex, Complex32, Complex64, Element};

use super::operands::{Matrix, Vector};
use crate::BlasElement;

type Order = CBLAS_LAYOUT;
type Form = (CBLAS_UPLO, CBLAS_DIAG);

/// Every method is unsafe in the same way: each operand must describe live memory of the size that
/// the routine takes it to have, and what is written must overlap nothing else.
pub(super) trait Cblas: BlasElement {
    unsafe fn dot(n: i32, x: Vector<Self>, y: Vector<Self>, conj: bool) -> Self;
    unsafe fn nrm2(x: Vector<Self>) -> f64;
    unsafe fn axpy(n: i32, alpha: Self, x: Vector<Self>, y: Vector<Self>);
    unsafe fn scal(alpha: Self, x: Vector<Self>);
    unsafe fn copy(n: i32, x: Vector<Self>, y: Vector<Self>);
    unsafe fn swap(n: i32, x: Vector<Self>, y: Vector<Self>);
    unsafe fn rot(n: i32, x: Vector<Self>, y: Vector<Self>, cos: f64, sin: f64);
    /// Adds to `y`, as `hemv` does too.
    unsafe fn gemv(
        order: Order,
        stored: [i32; 2],
        alpha: Self,
        a: Matrix<Self>,
        x: Vector<Self>,
        y: Vector<Self>,
    );
    unsafe fn hemv(
        order: Order,
        half: CBLAS_UPLO,
        alpha: Self,
        a: Matrix<Self>,
        x: Vector<Self>,
        y: Vector<Self>,
    );
    unsafe fn ger(
        order: Order,
        alpha: Self,
        x: Vector<Self>,
        y: Vector<Self>,
        conj: bool,
        a: Matrix<Self>,
    );
    /// `trsv` if `solve` is set.
    unsafe fn trmv(solve: bool, order: Order, form: Form, a: Matrix<Self>, x: Vector<Self>);
    unsafe fn gemm(
        order: Order,
        sides: [i32; 3],
        alpha: Self,
        a: Matrix<Self>,
        b: Matrix<Self>,
        beta: Self,
        c: Matrix<Self>,
    );
    unsafe fn symm(
        hermitian: bool,
        order: Order,
        half: CBLAS_UPLO,
        sides: [i32; 2],
        alpha: Self,
        abc: [Matrix<Self>; 3],
        beta: Self,
    );
    unsafe fn syrk(
        hermitian: bool,
        order: Order,
        half: CBLAS_UPLO,
        sides: [i32; 2],
        alpha: Self,
        ac: [Matrix<Self>; 2],
        beta: Self,
    );
    /// `trsm` if `solve` is set.
    unsafe fn trmm(
        solve: bool,
        order: Order,
        form: Form,
        sides: [i32; 2],
        a: Matrix<Self>,
        b: Matrix<Self>,
    );
}

/// How CBLAS takes a real scalar.
fn by_value<T: Copy>(x: &T) -> T {
    *x
}

/// How CBLAS takes a complex one.
fn by_pointer<R>(x: &Complex<R>) -> *const [R; 2] {
    std::ptr::from_ref(x).cast()
}

// OpenBLAS has these, and cblas-sys does not declare them.
unsafe extern "C" {
    fn cblas_csrot(
        n: i32,
        x: *mut [f32; 2],
        incx: i32,
        y: *mut [f32; 2],
        incy: i32,
        c: f32,
        s: f32,
    );
    fn cblas_zdrot(
        n: i32,
        x: *mut [f64; 2],
        incx: i32,
        y: *mut [f64; 2],
        incy: i32,
        c: f64,
        s: f64,
    );
}

/// Calls a dot product, which returns a real result and stores a complex one.
macro_rules! dot {
    (by_value, $routine:expr, $($argument:expr),*) => { $routine($($argument),*) };
    (by_pointer, $routine:expr, $($argument:expr),*) => {{
        let mut result = Self::ZERO;
        $routine($($argument),*, (&raw mut result).cast());
        result
    }};
}

macro_rules! routines {
    ($($T:ty, $pass:ident:
        $dot:ident $dotc:ident $nrm2:ident $axpy:ident $scal:ident $copy:ident $swap:ident $rot:ident,
        $gemv:ident $hemv:ident $ger:ident $gerc:ident $trmv:ident $trsv:ident,
        $gemm:ident $symm:ident $hemm:ident $syrk:ident $herk:ident $trmm:ident $trsm:ident;
    )*) => {$(
        #[expect(unsafe_op_in_unsafe_fn, reason = "each body is one call, on its caller's promise")]
        impl Cblas for $T {
            unsafe fn dot(n: i32, x: Vector<Self>, y: Vector<Self>, conj: bool) -> Self {
                let routine = if conj { $dotc } else { $dot };
                dot!($pass, routine, n, x.ptr.cast(), x.inc, y.ptr.cast(), y.inc)
            }
            unsafe fn nrm2(x: Vector<Self>) -> f64 {
                $nrm2(x.len, x.ptr.cast(), x.inc).cast()
            }
            unsafe fn axpy(n: i32, alpha: Self, x: Vector<Self>, y: Vector<Self>) {
                $axpy(n, $pass(&alpha), x.ptr.cast(), x.inc, y.ptr.cast(), y.inc);
            }
            unsafe fn scal(alpha: Self, x: Vector<Self>) {
                $scal(x.len, $pass(&alpha), x.ptr.cast(), x.inc);
            }
            unsafe fn copy(n: i32, x: Vector<Self>, y: Vector<Self>) {
                $copy(n, x.ptr.cast(), x.inc, y.ptr.cast(), y.inc);
            }
            unsafe fn swap(n: i32, x: Vector<Self>, y: Vector<Self>) {
                $swap(n, x.ptr.cast(), x.inc, y.ptr.cast(), y.inc);
            }
            unsafe fn rot(n: i32, x: Vector<Self>, y: Vector<Self>, cos: f64, sin: f64) {
                $rot(n, x.ptr.cast(), x.inc, y.ptr.cast(), y.inc, cos.cast(), sin.cast());
            }
            unsafe fn gemv(order: Order, [m, n]: [i32; 2], alpha: Self, a: Matrix<Self>, x: Vector<Self>, y: Vector<Self>) {
                $gemv(order, a.transpose, m, n, $pass(&alpha), a.ptr.cast(), a.ld,
                    x.ptr.cast(), x.inc, $pass(&Self::ONE), y.ptr.cast(), y.inc);
            }
            unsafe fn hemv(order: Order, half: CBLAS_UPLO, alpha: Self, a: Matrix<Self>, x: Vector<Self>, y: Vector<Self>) {
                $hemv(order, half, x.len, $pass(&alpha), a.ptr.cast(), a.ld,
                    x.ptr.cast(), x.inc, $pass(&Self::ONE), y.ptr.cast(), y.inc);
            }
            unsafe fn ger(order: Order, alpha: Self, x: Vector<Self>, y: Vector<Self>, conj: bool, a: Matrix<Self>) {
                let routine = if conj { $gerc } else { $ger };
                routine(order, x.len, y.len, $pass(&alpha),
                    x.ptr.cast(), x.inc, y.ptr.cast(), y.inc, a.ptr.cast(), a.ld);
            }
            unsafe fn trmv(solve: bool, order: Order, (half, diag): Form, a: Matrix<Self>, x: Vector<Self>) {
                let routine = if solve { $trsv } else { $trmv };
                routine(order, half, a.transpose, diag, x.len, a.ptr.cast(), a.ld, x.ptr.cast(), x.inc);
            }
            unsafe fn gemm(order: Order, [m, n, k]: [i32; 3], alpha: Self, a: Matrix<Self>, b: Matrix<Self>, beta: Self, c: Matrix<Self>) {
                $gemm(order, a.transpose, b.transpose, m, n, k, $pass(&alpha),
                    a.ptr.cast(), a.ld, b.ptr.cast(), b.ld, $pass(&beta), c.ptr.cast(), c.ld);
            }
            unsafe fn symm(hermitian: bool, order: Order, half: CBLAS_UPLO, [m, n]: [i32; 2], alpha: Self, [a, b, c]: [Matrix<Self>; 3], beta: Self) {
                let routine = if hermitian { $hemm } else { $symm };
                routine(order, CblasLeft, half, m, n, $pass(&alpha),
                    a.ptr.cast(), a.ld, b.ptr.cast(), b.ld, $pass(&beta), c.ptr.cast(), c.ld);
            }
            unsafe fn syrk(hermitian: bool, order: Order, half: CBLAS_UPLO, [n, k]: [i32; 2], alpha: Self, [a, c]: [Matrix<Self>; 2], beta: Self) {
                if hermitian {
                    $herk(order, half, a.transpose, n, k, alpha.cast(),
                        a.ptr.cast(), a.ld, beta.cast(), c.ptr.cast(), c.ld);
                } else {
                    $syrk(order, half, a.transpose, n, k, $pass(&alpha),
                        a.ptr.cast(), a.ld, $pass(&beta), c.ptr.cast(), c.ld);
                }
            }
            unsafe fn trmm(solve: bool, order: Order, (half, diag): Form, [m, n]: [i32; 2], a: Matrix<Self>, b: Matrix<Self>) {
                let routine = if solve { $trsm } else { $trmm };
                routine(order, CblasLeft, half, a.transpose, diag, m, n, $pass(&Self::ONE),
                    a.ptr.cast(), a.ld, b.ptr.cast(), b.ld);
            }
        }
    )*};
}

routines! {
    f32, by_value:
        cblas_sdot cblas_sdot cblas_snrm2 cblas_saxpy cblas_sscal cblas_scopy cblas_sswap cblas_srot,
        cblas_sgemv cblas_ssymv cblas_sger cblas_sger cblas_strmv cblas_strsv,
        cblas_sgemm cblas_ssymm cblas_ssymm cblas_ssyrk cblas_ssyrk cblas_strmm cblas_strsm;
    f64, by_value:
        cblas_ddot cblas_ddot cblas_dnrm2 cblas_daxpy cblas_dscal cblas_dcopy cblas_dswap cblas_drot,
        cblas_dgemv cblas_dsymv cblas_dger cblas_dger cblas_dtrmv cblas_dtrsv,
        cblas_dgemm cblas_dsymm cblas_dsymm cblas_dsyrk cblas_dsyrk cblas_dtrmm cblas_dtrsm;
    Complex32, by_pointer:
        cblas_cdotu_sub cblas_cdotc_sub cblas_scnrm2 cblas_caxpy cblas_cscal cblas_ccopy cblas_cswap cblas_csrot,
        cblas_cgemv cblas_chemv cblas_cgeru cblas_cgerc cblas_ctrmv cblas_ctrsv,
        cblas_cgemm cblas_csymm cblas_chemm cblas_csyrk cblas_cherk cblas_ctrmm cblas_ctrsm;
    Complex64, by_pointer:
        cblas_zdotu_sub cblas_zdotc_sub cblas_dznrm2 cblas_zaxpy cblas_zscal cblas_zcopy cblas_zswap cblas_zdrot,
        cblas_zgemv cblas_zhemv cblas_zgeru cblas_zgerc cblas_ztrmv cblas_ztrsv,
        cblas_zgemm cblas_zsymm cblas_zhemm cblas_zsyrk cblas_zherk cblas_ztrmm cblas_ztrsm;
}
