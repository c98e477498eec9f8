//! Keeping a matrix's elements away from the ends of their type's range.

use faer::{MatMut, MatRef};
use nd4j_buffer::Complex64;

use super::{Scratch, as_slice, check_finite, lies_in_rows, update};
use crate::element::{NO_EXPONENT, exponent, is_complex, max_exponent, shift};
use crate::error::Outcome;
use crate::provider::vectorised;
use crate::{BlasElement, Triangle};

/// The largest magnitude of a real or imaginary part, or NaN if there is one.
#[inline(always)]
pub(crate) fn peak<'a, T: BlasElement>(elements: impl IntoIterator<Item = &'a T>) -> f64 {
    // The bits of magnitudes are in their order, with NaN at the top, and a fold of those vectorises.
    let bits = |part: f64| part.abs().to_bits() as i64;
    let key =
        |x: Complex64| if is_complex::<T>() { bits(x.re).max(bits(x.im)) } else { bits(x.re) };
    f64::from_bits(elements.into_iter().fold(0, |most, x| most.max(key(x.cast()))) as u64)
}

/// The exponent of the power of two by which to divide a matrix before it is decomposed, which is 0
/// for all but extreme ones. Every element is checked to be finite, or those of one triangle.
pub(crate) fn excess<T: BlasElement>(mat: MatRef<'_, T>, only: Option<Triangle>) -> Outcome<i32> {
    /// The bits that are left for a norm to exceed the elements by.
    const HEADROOM: i32 = 32;
    let (lines, half) = match lies_in_rows(mat) {
        true => (mat.transpose(), only.map(Triangle::transposed)),
        false => (mat, only),
    };
    let largest = vectorised(
        #[inline(always)]
        || {
            let (len, mut largest) = (lines.nrows(), 0.0);
            for line in 0..lines.ncols() {
                let run = lines.get(half.map_or(0..len, |half| half.rows(line, len)), line);
                let size = if let Some(run) = as_slice(run) { peak(run) } else { peak(run.iter()) };
                largest = peak(&[largest, size]);
            }
            largest
        },
    );
    if !largest.is_finite() {
        check_finite(mat, only)?;
    }
    // Lowering a matrix can cost its small elements their digits, while raising it is exact.
    Ok(match exponent(largest) {
        NO_EXPONENT => 0,
        low if low < -max_exponent::<T>() / 2 => low,
        high => (high + HEADROOM - max_exponent::<T>()).max(0),
    })
}

impl<T: BlasElement> Scratch<T> {
    /// A copy that has been divided by two to the power of its [`excess`], and that. Copying first
    /// refuses a broadcast matrix that is too large, before any time is spent on reading it.
    pub(crate) fn tamed(from: MatRef<'_, T>, only: Option<Triangle>) -> Outcome<(Self, i32)> {
        let mut copy = Self::copy_of(from.into())?;
        let excess = excess(copy.as_ref(), only)?;
        shift_all(copy.as_mut(), -excess);
        Ok((copy, excess))
    }
}

/// Multiplies every element by `2^exponent`.
pub(crate) fn shift_all<T: BlasElement>(mat: MatMut<'_, T>, exponent: i32) {
    if exponent != 0 {
        update(mat, |x, _, _| shift(x, exponent));
    }
}

/// `mat` times `2^exponent`, which is made in `store` unless that is 1.
pub(crate) fn shifted<'a, T: BlasElement>(
    mat: MatRef<'a, T>,
    exponent: i32,
    store: &'a mut Option<Scratch<T>>,
) -> Outcome<MatRef<'a, T>> {
    Ok(match exponent {
        0 => mat,
        _ => Scratch::as_ref(store.insert(Scratch::map(mat, |x| shift(x, exponent))?)),
    })
}
