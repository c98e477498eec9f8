//! Decompositions, through ndarray-linalg's bindings.
//!
//! `getrf`, `potrf` and `heevd` are called directly: the bindings discard the pivots of a singular matrix, take no
//! leading dimension, and have only the slower driver for Hermitian matrices. A matrix on which LAPACK does not converge goes to the portable kernels.

use std::ffi::c_char;
use std::hint::black_box;
use std::thread;

use cblas_sys::CblasColMajor;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use nd4j_buffer::{Buffer, Complex32, Complex64, Element};
use ndarray_linalg::{JobSvd, MatrixLayout, Scalar};

use super::operands::{Matrix, int};
use crate::BlasElement;
use crate::LinalgErrorKind::{NoConvergence, NotPositiveDefinite};
use crate::copy::{copy, copy_lower, map_into, pack};
use crate::error::Outcome;
use crate::matrix::{Scratch, writable};
use crate::provider::{SingularVectors, portable};

pub(super) trait Lapack:
    BlasElement + ndarray_linalg::Lapack + Scalar<Real: Element, Complex: Element>
{
    /// The type in which singular values are found, so that `lstsq` can tell small ones from noise.
    type Double: Lapack;

    /// Returns LAPACK's `info`.
    ///
    /// # Safety
    /// `a` is an exclusively borrowed `n` × `n` matrix.
    unsafe fn potrf(n: i32, a: Matrix<Self>) -> i32;

    /// # Safety
    /// `a` is an exclusively borrowed `m` × `n` matrix, and there are `min(m, n)` pivots.
    unsafe fn getrf(m: i32, n: i32, a: Matrix<Self>, pivots: &mut [i32]);

    /// The divide-and-conquer driver for the lower triangle of the dense `a`, which becomes the vectors if they
    /// are wanted. Gives the values, unless it fails or finds no room.
    fn heevd(a: &mut [Self], n: usize, wants_vectors: bool) -> Option<Buffer<f64>>;
}

macro_rules! routines {
    ($($T:ty: $Double:ty, $potrf:ident $getrf:ident $heevd:ident $($reals:ident)?;)*) => {$(
        impl Lapack for $T {
            type Double = $Double;

            unsafe fn potrf(n: i32, a: Matrix<Self>) -> i32 {
                let mut info = 0;
                // SAFETY: the caller vouches for `a`.
                unsafe { lapack_sys::$potrf(&(b'L' as c_char), &n, a.ptr.cast(), &a.ld, &mut info) };
                info
            }

            unsafe fn getrf(m: i32, n: i32, a: Matrix<Self>, pivots: &mut [i32]) {
                // SAFETY: the caller vouches for both. A zero pivot stays in the factors to be found.
                unsafe { lapack_sys::$getrf(&m, &n, a.ptr.cast(), &a.ld, pivots.as_mut_ptr(), &mut 0) };
            }

            fn heevd(a: &mut [Self], n: usize, wants_vectors: bool) -> Option<Buffer<f64>> {
                type Real = <$T as Scalar>::Real;
                assert_eq!(a.len(), n * n);
                // No less than any of the three workspaces' documented sizes, with room for blocks.
                let [len, integers] = [1 + 70 * n + if wants_vectors { 2 * n * n } else { 0 }, 3 + 5 * n];
                let (mut values, mut work) = (Buffer::<Real>::zeros(n).ok()?, Buffer::<Self>::zeros(len).ok()?);
                let (mut indices, mut info) = (Buffer::<i32>::zeros(integers).ok()?, 0);
                $(let mut $reals = Buffer::<Real>::zeros(len).ok()?;)?
                let [job, lower] = [if wants_vectors { b'V' } else { b'N' }, b'L'].map(|it| it as c_char);
                let (order, len) = (int(n), i32::try_from(len).ok()?);
                // SAFETY: each buffer has the length that is given for it.
                unsafe {
                    lapack_sys::$heevd(
                        &job, &lower, &order, a.as_mut_ptr().cast(), &order.max(1), writable(&mut values).as_mut_ptr(),
                        writable(&mut work).as_mut_ptr().cast(), &len, $(writable(&mut $reals).as_mut_ptr(), &len,)?
                        writable(&mut indices).as_mut_ptr(), &int(integers), &mut info,
                    );
                }
                (info == 0).then(|| Buffer::from_fn(n, |i| Element::cast(values[i])).ok())?
            }
        }
    )*};
}

routines! {
    f32: f64, spotrf_ sgetrf_ ssyevd_;
    f64: f64, dpotrf_ dgetrf_ dsyevd_;
    Complex32: Complex64, cpotrf_ cgetrf_ cheevd_ reals;
    Complex64: Complex64, zpotrf_ zgetrf_ zheevd_ reals;
}

/// The layout of a dense matrix, if LAPACK can count its workspace: up to eight times its size.
fn dense(rows: usize, cols: usize) -> Option<MatrixLayout> {
    let fits = rows.saturating_mul(cols) <= i32::MAX as usize / 8;
    fits.then(|| MatrixLayout::F { col: int(cols), lda: int(rows) })
}

/// Whether there is the memory for the bindings' own vectors, for want of which they would abort.
fn has_room<T>(elements: usize, longest_side: usize) -> bool {
    /// More than LAPACK's blocked routines ask for each row.
    const PANEL: usize = 256;
    let mut probe = Vec::<T>::new();
    let found = probe.try_reserve_exact(elements + PANEL * longest_side).is_ok();
    black_box(&probe);
    found
}

fn in_place<T: Lapack>(a: MatMut<'_, T>) -> Option<Matrix<T>> {
    dense(a.nrows(), a.ncols()).and(Matrix::of(a.rb(), CblasColMajor))
}

fn store<T: Element, U: Element>(to: &mut [T], from: &[U]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = from.cast());
}

fn store_matrix<T: Element, U: Element>(to: MatMut<'_, T>, from: &[U]) {
    let from = MatRef::from_column_major_slice(from, to.nrows(), to.ncols());
    map_into(to, from, Element::cast);
}

pub(super) fn cholesky<T: Lapack>(mut a: MatMut<'_, T>) -> Outcome {
    assert_eq!(a.nrows(), a.ncols());
    let Some(raw) = in_place(a.rb_mut()) else { return portable().0.cholesky(a) };
    // SAFETY: `raw` describes `a`, which is square.
    let info = unsafe { T::potrf(int(a.nrows()), raw) };
    // OpenBLAS takes a pivot that has overflowed to NaN for a positive one.
    let lost = || (0..a.nrows()).find(|&i| Element::cast::<f64>(a[(i, i)]).is_nan());
    let failed = if info > 0 { Some(info as usize - 1) } else { lost() };
    failed.map_or(Ok(()), |pivot| Err(NotPositiveDefinite { pivot }.into()))
}

/// OpenBLAS's threaded `getrf` recurses with half a megabyte in each frame, and overflows the 2 MiB of
/// a Rust thread by order 270. So all but small matrices get a thread with this much stack.
const GETRF_STACK: usize = 64 << 20;
const GETRF_SMALL: usize = 64 * 64;

pub(super) fn lu<T: Lapack>(a: MatMut<'_, T>, pivots: &mut [u64]) -> Outcome {
    let (m, n) = a.shape();
    let mut columns = Scratch::zeros(m, n)?;
    pack(columns.as_mut(), a.rb());
    let mut from_one = Buffer::zeros(m.min(n))?;
    let found = writable(&mut from_one);
    let mut factorise = || {
        // SAFETY: `raw` describes the copy, and the pivots were counted from its shape.
        in_place(columns.as_mut()).map(|raw| unsafe { T::getrf(int(m), int(n), raw, found) })
    };
    let done = match m * n < GETRF_SMALL {
        true => factorise(),
        false => thread::scope(|scope| {
            let roomy = thread::Builder::new().stack_size(GETRF_STACK);
            roomy.spawn_scoped(scope, factorise).ok()?.join().expect("`getrf` does not panic")
        }),
    };
    if done.is_none() {
        return portable().0.lu(a, pivots);
    }
    pack(a, columns.as_ref());
    pivots.iter_mut().zip(&from_one).for_each(|(pivot, &row)| *pivot = row as u64 - 1);
    Ok(())
}

pub(super) fn qr<T: Lapack>(a: MatRef<'_, T>, q: MatMut<'_, T>, r: MatMut<'_, T>) -> Outcome {
    let ((m, n), cols) = (a.shape(), q.ncols());
    let Some((layout, q_layout)) = dense(m, n).zip(dense(m, cols)) else {
        return portable().0.qr(a, q, r);
    };
    let steps = m.min(n);
    let mut work = Scratch::zeros(m, n.max(cols))?;
    if !has_room::<T>(0, n.max(cols)) {
        return portable().0.qr(a, q, r);
    }
    copy(work.as_mut().subcols_mut(0, n), a);
    let mut tau =
        T::householder(layout, &mut work.elements()[..m * n]).map_err(|_| NoConvergence)?;
    copy_lower(r.get_mut(..steps, ..).transpose_mut(), work.as_ref().get(..steps, ..n).transpose());
    // The further columns of a square `q` come from reflections that do nothing.
    tau.resize(cols, T::ZERO);
    let basis = &mut work.elements()[..m * cols];
    T::q(q_layout, basis, &tau).map_err(|_| NoConvergence)?;
    store_matrix(q, basis);
    Ok(())
}

pub(super) fn svd<T: Lapack>(
    a: MatRef<'_, T>,
    values: &mut [f64],
    vectors: Option<SingularVectors<'_, T>>,
) -> Outcome {
    let (m, n) = a.shape();
    let (job, cols) = match &vectors {
        None => (JobSvd::None, n),
        Some((u, _)) if u.ncols() == n => (JobSvd::Some, n),
        Some(_) => (JobSvd::All, m),
    };
    let Some(layout) = dense(m, cols).and(dense(m, n)) else {
        return portable().0.svd(a, values, vectors);
    };
    let mut work = Scratch::<T::Double>::map(a, Element::cast)?;
    let need = if vectors.is_some() { m * (cols + n) + 8 * n * n } else { 0 };
    let attempt = || ndarray_linalg::Lapack::svddc(layout, job, work.elements()).ok();
    let Some(found) = has_room::<T::Double>(need, 2 * cols).then(attempt).flatten() else {
        return portable().0.svd(a, values, vectors);
    };
    store(values, &found.s);
    if let (Some((u, vh)), Some(left), Some(right)) = (vectors, found.u, found.vt) {
        store_matrix(u, &left);
        store_matrix(vh, &right);
    }
    Ok(())
}

pub(super) fn eigh<T: Lapack>(
    a: MatRef<'_, T>,
    values: &mut [f64],
    vectors: Option<MatMut<'_, T>>,
) -> Outcome {
    let n = a.nrows();
    let mut work = Scratch::zeros(n, n)?;
    copy_lower(work.as_mut(), a);
    let Some(found) = dense(n, n).and_then(|_| T::heevd(work.elements(), n, vectors.is_some()))
    else {
        return portable().0.eigh(a, values, vectors);
    };
    store(values, &found);
    if let Some(vectors) = vectors {
        copy(vectors, work.as_ref());
    }
    Ok(())
}

pub(super) fn eig<T: Lapack>(
    a: MatRef<'_, T>,
    values: &mut [Complex64],
    vectors: Option<MatMut<'_, Complex64>>,
) -> Outcome {
    let Some(layout) = dense(a.nrows(), a.ncols()) else {
        return portable().0.eig(a, values, vectors, true);
    };
    let mut work = Scratch::copy_of(a.into())?;
    let (n, wanted) = (a.nrows(), vectors.is_some());
    let attempt = || T::eig(wanted, layout, work.elements()).ok();
    let Some((found, basis)) =
        has_room::<T>(3 * n * n * usize::from(wanted), n).then(attempt).flatten()
    else {
        return portable().0.eig(a, values, vectors, true);
    };
    store(values, &found);
    if let Some(vectors) = vectors {
        store_matrix(vectors, &basis);
    }
    Ok(())
}
