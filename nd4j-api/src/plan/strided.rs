//! Copies a few host elements between any strides, with nothing to set up.

use crate::Layout;

/// The most axes of a copy.
pub(super) const RANK: usize = 4;

/// One value for each axis, with the last axis last. Missing axes come first.
pub(super) type Axes<T> = [T; RANK];

pub(super) const ROW_MAJOR: Axes<usize> = [3, 2, 1, 0];
pub(super) const COLUMN_MAJOR: Axes<usize> = [0, 1, 2, 3];

/// Dense rows of this many bytes are worth a loop that vectorises.
const LONG_ROW: usize = 64;

/// Calls a function that is generic over an integer of `size` bytes.
macro_rules! by_size {
    ($size:expr, $function:ident($($argument:expr),*)) => {
        match $size {
            1 => $function::<u8>($($argument),*),
            2 => $function::<u16>($($argument),*),
            4 => $function::<u32>($($argument),*),
            8 => $function::<u64>($($argument),*),
            16 => $function::<u128>($($argument),*),
            size => unreachable!("no element has {size} bytes"),
        }
    };
}
pub(super) use by_size;

/// A first element, and the elements from it to its neighbour on each axis.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub first: *mut u8,
    pub strides: Axes<isize>,
}

/// `values` for the last axes, and `missing` for those before. There must be at most [`RANK`].
#[inline(always)]
pub(super) fn padded<T: Copy>(values: &[T], missing: T) -> Axes<T> {
    match *values {
        [] => [missing; RANK],
        [d] => [missing, missing, missing, d],
        [c, d] => [missing, missing, c, d],
        [b, c, d] => [missing, b, c, d],
        [a, b, c, d] => [a, b, c, d],
        _ => unreachable!("there are at most {RANK} axes"),
    }
}

/// The strides of `layout` repeated to fill `shape`, if it can be. Those never taken are 0.
#[inline(always)]
pub(super) fn broadcast(layout: &Layout, shape: &Axes<usize>) -> Option<Axes<isize>> {
    let (own, mut strides) = (padded(layout.shape(), 1), padded(layout.strides(), 0));
    for axis in 0..RANK {
        match own[axis] {
            1 => strides[axis] = 0,
            len if len != shape[axis] => return None,
            _ => {}
        }
    }
    Some(strides)
}

/// Strides without gaps, for axes given fastest first. Those never taken are 0.
#[inline(always)]
pub(super) fn packed(shape: &Axes<usize>, fastest_first: Axes<usize>) -> Axes<isize> {
    let (mut strides, mut stride) = ([0; RANK], 1);
    for axis in fastest_first {
        strides[axis] = if shape[axis] > 1 { stride } else { 0 };
        stride *= shape[axis] as isize;
    }
    strides
}

/// Copies elements of `size` bytes.
///
/// # Safety
/// Over `shape`, `from` is readable, and `to` is writable and apart from it.
pub(super) unsafe fn copy(size: usize, shape: &Axes<usize>, to: &Place, from: &Place) {
    // SAFETY: the caller vouches for the elements, which are moved as their bits.
    unsafe { by_size!(size, copy_as(shape, to, from)) }
}

/// # Safety
/// As for [`copy`]. The elements may be less aligned than `T`.
unsafe fn copy_as<T: Copy>(shape: &Axes<usize>, to: &Place, from: &Place) {
    let axis = |axis: usize| (shape[axis] as isize, to.strides[axis], from.strides[axis]);
    // The longer of the last two axes goes innermost, unless the last is long enough.
    let turns = shape[3] < shape[2].min(4);
    let ((rows, to_pitch, from_pitch), (len, to_step, from_step)) =
        if turns { (axis(3), axis(2)) } else { (axis(2), axis(3)) };
    let is_long = to_step == 1 && len as usize * size_of::<T>() >= LONG_ROW;
    let mut index = [0, 0];
    while index[0] < axis(0).0 {
        let start = |side: &Place| {
            side.first
                .cast::<T>()
                .wrapping_offset(index[0] * side.strides[0] + index[1] * side.strides[1])
        };
        let (to, from) = (start(to), start(from));
        let each_row = (0..rows).map(|row| {
            (to.wrapping_offset(row * to_pitch), from.wrapping_offset(row * from_pitch))
        });
        // SAFETY: every index is within the shape.
        unsafe {
            match from_step {
                1 if is_long => each_row.for_each(|(to, from)| {
                    to.cast::<u8>()
                        .copy_from_nonoverlapping(from.cast(), len as usize * size_of::<T>())
                }),
                -1 if is_long => each_row.for_each(|(to, from)| reverse(len as usize, to, from)),
                _ => each_row
                    .for_each(|(to, from)| one_by_one(len, (to, to_step), (from, from_step))),
            }
        }
        index = if index[1] + 1 < axis(1).0 { [index[0], index[1] + 1] } else { [index[0] + 1, 0] };
    }
}

/// # Safety
/// `len` elements lie from `target` upwards, and from `source` downwards.
#[inline(never)]
unsafe fn reverse<T: Copy>(len: usize, target: *mut T, source: *mut T) {
    // SAFETY: the caller vouches for each.
    (0..len).for_each(|n| unsafe { target.add(n).write_unaligned(source.sub(n).read_unaligned()) });
}

/// # Safety
/// Each side has `len` elements, its step apart.
#[inline(always)]
unsafe fn one_by_one<T: Copy>(
    mut len: isize,
    (mut target, to_step): (*mut T, isize),
    (mut source, from_step): (*mut T, isize),
) {
    // Unrolled by hand, since the compiler would add a vector loop with checks that cost more.
    // SAFETY: `len` elements remain on each side.
    unsafe {
        let mut next = || {
            target.write_unaligned(source.read_unaligned());
            (target, source) = (target.wrapping_offset(to_step), source.wrapping_offset(from_step));
        };
        while len >= 4 {
            (0..4).for_each(|_| next());
            len -= 4;
        }
        (0..3).filter(|&n| n < len).for_each(|_| next());
    }
}
