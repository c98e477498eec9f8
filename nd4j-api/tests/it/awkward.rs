//! Seeded arrays whose layouts are anything but plain.

use nd4j_api::doctest::*;
use nd4j_api::{Layout, Span};

/// Up to four axes of up to `most` elements, now and then with none.
pub(crate) fn shape(rng: &mut fastrand::Rng, most: usize) -> Vec<usize> {
    (0..rng.usize(..=4)).map(|_| if rng.u8(..16) == 0 { 0 } else { rng.usize(1..=most) }).collect()
}

/// The same elements with permuted axes, gaps, reversals and an offset, or now and then as they are.
pub(crate) fn scrambled<T: Element>(rng: &mut fastrand::Rng, plain: &Array<T>) -> Array<T> {
    if rng.u8(..4) == 0 {
        return plain.dup();
    }
    let mut order: Vec<usize> = (0..plain.rank()).collect();
    rng.shuffle(&mut order);
    let steps: Vec<isize> = order.iter().map(|_| [1, 1, -1, 2, -2][rng.usize(..5)]).collect();
    let room = order.iter().zip(&steps).map(|(&i, step)| plain.shape()[i] * step.unsigned_abs());
    let items: Vec<_> = steps.iter().map(|&step| Span::from(..).step(step).into()).collect();
    let mut inverse = order.clone();
    inverse.sort_by_key(|&i| order[i]);
    let room = Array::ones(room.collect::<Vec<_>>()).unwrap();
    let mut array = room.into_slice(items).unwrap().into_permuted(inverse).unwrap();
    array.assign(plain).unwrap();
    array
}

/// Small integers, scrambled.
pub(crate) fn integers(rng: &mut fastrand::Rng, shape: &[usize]) -> Array<i64> {
    let plain = Array::from_fn(shape, |_| rng.i64(-9..=9)).unwrap();
    scrambled(rng, &plain)
}

/// Every index of `shape`, in row-major order.
pub(crate) fn indices(shape: &[usize]) -> Vec<Vec<usize>> {
    let layout = Layout::dense(shape, Order::RowMajor).unwrap();
    let index = |flat: usize| {
        shape.iter().zip(layout.strides()).map(|(len, &step)| flat / step as usize % len).collect()
    };
    (0..layout.len()).map(index).collect()
}

pub(crate) fn failure<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().to_string()
}
