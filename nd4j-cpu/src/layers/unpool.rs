//! The gradient of a maximum over windows, a channel of an image at a time.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;
use std::slice;

use nd4j_api::Float;
use nd4j_api::backend::{Op, Window};

use super::images::Images;
use crate::machine::{Machine, cost};
use crate::threads::for_each_range;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is an unpooling of `T`, on the host.
pub(super) unsafe fn run<T: Float>(op: &Op<'_>, window: &Window, machine: &Machine) -> Option<()> {
    let [x, arriving] = [0, 1]
        .map(|at| &op.inputs()[at])
        .map(|it| Images::new(it.as_ptr().cast_mut(), T::DTYPE, it.layout()));
    let out = Images::new(op.output().as_mut_ptr(), T::DTYPE, op.output().layout());
    // With the channels last, the lowering's vectors run along them.
    if x.strides[3] != 1 || out.strides[3] != 1 {
        return None;
    }
    let ([images, channels, ..], all) = (x.shape, [x, arriving, out]);
    let each = window.size.into_iter().fold(cost::CYCLE * 2, usize::saturating_mul);
    let are_quarters = (window.size, window.stride, window.dilation, window.padding)
        == ([2; 2], [2; 2], [1; 2], [0; 2])
        && (2..4).all(|axis| x.shape[axis] == 2 * arriving.shape[axis]);
    for_each_range(
        images * channels,
        machine.tasks(op.inputs()[1].layout().len(), each),
        &|planes| {
            for first in planes.map(|plane| [plane / channels, plane % channels, 0, 0]) {
                // SAFETY: the caller vouches for the operands, and each channel falls to one task.
                unsafe {
                    // A size that is known unrolls the taps.
                    match window.size {
                        _ if are_quarters => quarters::<T>(&all, first),
                        [2, 2] => channel::<T>(&all, first, window, [2, 2]),
                        [3, 3] => channel::<T>(&all, first, window, [3, 3]),
                        size => channel::<T>(&all, first, window, size),
                    }
                }
            }
        },
    );
    Some(())
}

/// For windows of 2 × 2 that tile the image. Each result is written once, so the loop vectorises.
///
/// # Safety
/// As for [`channel`], and the image is twice as tall and wide as what arrives.
#[inline(always)]
unsafe fn quarters<T: Float>(all @ [x, arriving, out]: &[Images; 3], first: [usize; 4]) {
    #[inline(always)]
    fn row<T: Float>(
        [upper, lower]: [&[[T; 2]]; 2],
        given: impl Fn(usize) -> T,
        above: &mut [MaybeUninit<[T; 2]>],
        below: &mut [MaybeUninit<[T; 2]>],
    ) {
        #[expect(clippy::eq_op)]
        let beats =
            |later: T, earlier: T| (later > earlier) | (later != later) & (earlier == earlier);
        let best = |[a, b]: [T; 2]| if beats(b, a) { b } else { a };
        let share =
            |amount: T, moves: bool| if moves { [T::ZERO, amount] } else { [amount, T::ZERO] };
        for k in 0..above.len() {
            let [high, low] = share(T::ZERO + given(k), beats(best(lower[k]), best(upper[k])));
            above[k].write(share(high, beats(upper[k][1], upper[k][0])));
            below[k].write(share(low, beats(lower[k][1], lower[k][0])));
        }
    }
    let ([from, given, to], width) = (all.map(|it| it.at(first).cast::<T>()), arriving.shape[3]);
    for down in 0..arriving.shape[2] {
        let start = |of: &Images, half: isize| (2 * down as isize + half) * of.strides[2];
        // SAFETY: these are two rows of the image, and two of the output, which nothing else is using.
        unsafe {
            let read = |half| slice::from_raw_parts(from.offset(start(x, half)).cast(), width);
            let write = |half| slice::from_raw_parts_mut(to.offset(start(out, half)).cast(), width);
            let given = |across| *given.offset(arriving.offset([0, 0, down, across]));
            row([read(0), read(1)], given, write(0), write(1));
        }
    }
}

/// Windows go from last to first, which is the order of the lowering's sums.
///
/// # Safety
/// `first` is the index of a channel's first element, in each of the three. Only `arriving` has gaps in its rows.
#[inline(always)]
unsafe fn channel<T: Float>(
    all: &[Images; 3],
    first: [usize; 4],
    window: &Window,
    size: [usize; 2],
) {
    let ([x, arriving, out], Window { stride, dilation, padding, .. }) = (*all, *window);
    let ([.., rows, columns], [from, given, to]) =
        (x.shape, all.map(|it| it.at(first).cast::<T>()));
    // Before the image, it wraps to beyond it.
    let place = |axis: usize, result: usize, tap: usize| {
        (result * stride[axis] + tap * dilation[axis]).wrapping_sub(padding[axis] as usize)
    };
    // SAFETY: a place is used only if it is within the image.
    unsafe {
        (0..rows as isize).for_each(|row| to.offset(row * out.strides[2]).write_bytes(0, columns));
        for down in (0..arriving.shape[2]).rev() {
            for across in (0..arriving.shape[3]).rev() {
                let (mut greatest, mut chosen) =
                    (T::of(f64::NEG_INFINITY), std::ptr::null_mut::<T>());
                let mut has_nan = false;
                for i in (0..size[0]).rev() {
                    for j in (0..size[1]).rev() {
                        let (row, column) = (place(0, down, i), place(1, across, j));
                        if row < rows && column < columns {
                            let value = *from.offset(row as isize * x.strides[2]).add(column);
                            let here = to.offset(row as isize * out.strides[2]).add(column);
                            #[expect(clippy::eq_op)]
                            let is_nan = value != value;
                            let wins = (value >= greatest) & !has_nan | is_nan;
                            chosen = select_unpredictable(wins, here, chosen);
                            // With NaN kept apart, this is one instruction and no branch.
                            greatest = if value > greatest { value } else { greatest };
                            has_nan |= is_nan;
                        }
                    }
                }
                if !chosen.is_null() {
                    *chosen = *chosen + *given.offset(arriving.offset([0, 0, down, across]));
                }
            }
        }
    }
}
