//! Inverses of order up to 4, in registers.
//!
//! A matrix whose rows are of one size, and which turns out to be well conditioned, needs none of [`Lu`]'s care. Any
//! other is left to that, so a matrix's inverse never depends on the rest of its batch.

use std::array::from_fn;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use faer::MatRef;
use nd4j_api::Result;
use nd4j_cpu::prelude::*;

use super::condition::larger;
use super::units::Rows;
use super::{Lu, Using};
use crate::BlasElement;
use crate::element::{abs1, epsilon};

/// The matrices that a thread takes at once: some 20 µs of work.
const SHARE: usize = 1024;

pub(super) fn inv<T: BlasElement>(a: Using<'_, T>) -> Result<Array<T>> {
    match a.array.squares("inv")?.rows() {
        1 => each::<T, 1>(a),
        2 => each::<T, 2>(a),
        3 => each::<T, 3>(a),
        4 => each::<T, 4>(a),
        _ => Lu::square("inv", a)?.inv(),
    }
}

fn each<T: BlasElement, const N: usize>(a: Using<'_, T>) -> Result<Array<T>> {
    let (stack, needs_care) = (a.array.squares("inv")?, AtomicBool::new(false));
    let overwrite = |results: &mut Array<T>| {
        let shares = results.as_mut_slice().expect("results are dense").chunks_mut(SHARE * N * N);
        nd4j_cpu::par_for_each(shares.enumerate(), |(share, results)| {
            for (position, result) in (share * SHARE..).zip(results.chunks_exact_mut(N * N)) {
                match inverse::<T, N>(stack.get(position)) {
                    Some(inverse) => result.copy_from_slice(inverse.as_flattened()),
                    None => needs_care.store(true, Relaxed),
                }
            }
        });
    };
    let mut results = stack.batch("inv").results(&[N, N])?.finish();
    overwrite(&mut results);
    if needs_care.load(Relaxed) {
        results = Lu::square("inv", a)?.inv()?;
        overwrite(&mut results);
    }
    Ok(results)
}

/// Elimination with partial pivoting, on the matrix and the identity side by side.
#[inline(always)]
fn inverse<T: BlasElement, const N: usize>(matrix: MatRef<'_, T>) -> Option<[[T; N]; N]> {
    let mut a: [[T; N]; N] = from_fn(|row| from_fn(|col| matrix[(row, col)]));
    let mut x: [[T; N]; N] =
        from_fn(|row| from_fn(|col| if row == col { T::ONE } else { T::ZERO }));
    // A row's sum, unlike its greatest, shows a NaN.
    let sizes = |a: &[[T; N]; N]| a.map(|row| row.into_iter().map(abs1).sum::<f64>());
    let (least, norm) = (
        sizes(&a).into_iter().fold(f64::INFINITY, f64::min),
        sizes(&a).into_iter().fold(0.0, larger),
    );
    if Rows::between::<T>(least, norm) != Rows::Even {
        return None;
    }
    for step in 0..N {
        // Constant indices keep the rows in registers.
        for row in step + 1..N {
            if abs1(a[row][step]) > abs1(a[step][step]) {
                a.swap(row, step);
                x.swap(row, step);
            }
        }
        for row in step + 1..N {
            let factor = a[row][step].divided_by(a[step][step]);
            a[row] = from_fn(|col| a[row][col] - factor * a[step][col]);
            x[row] = from_fn(|col| x[row][col] - factor * x[step][col]);
        }
    }
    for row in (0..N).rev() {
        let rest =
            |col: usize| (row + 1..N).fold(x[row][col], |rest, k| rest - a[row][k] * x[k][col]);
        x[row] = from_fn(|col| rest(col).divided_by(a[row][row]));
    }
    let condition = norm * sizes(&x).into_iter().fold(0.0, larger);
    (condition * condition * epsilon::<T>() < 1.0).then_some(x)
}
