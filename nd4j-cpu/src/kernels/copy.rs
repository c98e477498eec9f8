//! Copies a rectangle of elements from any strides to any others.

use std::marker::PhantomData;

use crate::level::VectorLevel;
use crate::target::{self, Routine, array_of};

/// Where the elements of a rectangle are. Strides count elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    pub ptr: *mut u8,
    pub row_stride: isize,
    pub col_stride: isize,
}

impl Plane {
    /// Rows of `width` elements, one after another.
    #[inline]
    pub(crate) fn dense(ptr: *mut u8, width: usize) -> Self {
        Self { ptr, row_stride: width as isize, col_stride: 1 }
    }

    /// The start of a row, for elements of `size` bytes.
    #[inline(always)]
    pub(crate) fn row(self, row: usize, size: usize) -> *mut u8 {
        self.ptr.wrapping_offset(((row * size) as isize).wrapping_mul(self.row_stride))
    }

    /// The part from a row and a column on, for elements of `size` bytes.
    #[inline(always)]
    pub(crate) fn from(self, row: usize, col: usize, size: usize) -> Self {
        let across = ((col * size) as isize).wrapping_mul(self.col_stride);
        Self { ptr: self.row(row, size).wrapping_offset(across), ..self }
    }

    #[inline(always)]
    pub(super) fn at<T>(self, row: usize, col: usize) -> *mut T {
        self.row(row, size_of::<T>()).cast::<T>().wrapping_offset(col as isize * self.col_stride)
    }

    #[inline(always)]
    pub(crate) fn transposed(self) -> Self {
        Self { ptr: self.ptr, row_stride: self.col_stride, col_stride: self.row_stride }
    }
}

/// A copy of `height` × `width` elements, at least one. All of `from` must be readable, and all of
/// `to` writable and apart from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub to: Plane,
    pub from: Plane,
    pub height: usize,
    pub width: usize,
}

/// Makes a [`Transfer`], for one size of element.
pub(crate) type Copier = unsafe fn(&Transfer);

/// The copier for elements of `size` bytes.
pub(crate) fn copier(size: usize, level: VectorLevel) -> Copier {
    match size {
        1 => target::routine::<Copying<u8, 16>>(level),
        2 => target::routine::<Copying<u16, 8>>(level),
        4 => target::routine::<Copying<u32, 4>>(level),
        8 => target::routine::<Copying<u64, 2>>(level),
        16 => target::routine::<Copying<u128, 1>>(level),
        _ => unreachable!("no element has {size} bytes"),
    }
}

/// Moves elements as the bits of a `T`, of which `N` fill 16 bytes. They may be less aligned than `T`.
struct Copying<T, const N: usize>(PhantomData<T>);

impl<T: Copy, const N: usize> Routine for Copying<T, N> {
    type Args = Transfer;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(transfer: &Transfer) {
        let transfer = transfer.simplified();
        let Transfer { to, from, height, width } = transfer;
        let crossed = height > 1 && from.row_stride == 1;
        let weaves = crossed && to.row_stride == width as isize;
        let splits = crossed && from.col_stride == height as isize;
        // SAFETY: each routine copies the transfer's own elements, and its conditions are checked here.
        unsafe {
            match (height, width, from.col_stride) {
                _ if to.col_stride != 1 => transfer.one_by_one::<T>(),
                (_, 2, _) if weaves => transfer.weave::<T, 2>(),
                (_, 3, _) if weaves => transfer.weave::<T, 3>(),
                (_, 4, _) if weaves => transfer.weave::<T, 4>(),
                (2, ..) if splits => transfer.split::<T, 2>(),
                (3, ..) if splits => transfer.split::<T, 3>(),
                (4, ..) if splits => transfer.split::<T, 4>(),
                _ if width < N => transfer.one_by_one::<T>(),
                (.., 1) => transfer.rows::<T, N, 1>(),
                (.., 0) => transfer.rows::<T, N, 0>(),
                (.., -1) => transfer.rows::<T, N, -1>(),
                #[cfg(target_arch = "x86_64")]
                _ if AVX2 && crossed && height >= N && width >= 2 * N => {
                    super::transpose::blocks::<T, N>(&transfer)
                }
                (.., 2) => transfer.rows::<T, N, 2>(),
                _ => transfer.one_by_one::<T>(),
            }
        }
    }
}

impl Transfer {
    #[inline(always)]
    pub(crate) fn transposed(self) -> Self {
        let (to, from) = (self.to.transposed(), self.from.transposed());
        Self { to, from, height: self.width, width: self.height }
    }

    /// The same copy, with rows along the target's dense axis and as long as they can be.
    #[inline(always)]
    fn simplified(self) -> Self {
        let upright = self.width == 1 || (self.height > 1 && self.to.row_stride == 1);
        let this = if upright { self.transposed() } else { self };
        let continues =
            |plane: Plane| plane.row_stride == plane.col_stride.wrapping_mul(this.width as isize);
        match continues(this.to) && continues(this.from) {
            true => Self { height: 1, width: this.height * this.width, ..this },
            false => this,
        }
    }

    #[inline(always)]
    unsafe fn one_by_one<T>(self) {
        let narrow = self.width < 8 && self.height > 2 * self.width;
        let Self { to, from, height, width } = if narrow { self.transposed() } else { self };
        for row in 0..height {
            let (mut target, mut source) = (to.at::<T>(row, 0), from.at::<T>(row, 0));
            for _ in 0..width {
                // SAFETY: both are elements of the transfer.
                unsafe { target.write_unaligned(source.read_unaligned()) };
                target = target.wrapping_offset(to.col_stride);
                source = source.wrapping_offset(from.col_stride);
            }
        }
    }

    /// Fills dense rows of at least `N` elements from ones whose stride is `STEP`.
    #[inline(always)]
    unsafe fn rows<T: Copy, const N: usize, const STEP: isize>(self) {
        let Self { to, from, height, width } = self;
        for row in 0..height {
            let (target, source) = (to.at::<T>(row, 0), from.at::<T>(row, 0));
            // SAFETY: every column used is below `width`.
            unsafe {
                let read = |col: usize| source.offset(col as isize * STEP).read_unaligned();
                if width < 16 * N {
                    // The last group overlaps the one before, so that no loop over a tail is needed.
                    for group in 0..width.div_ceil(N) {
                        let start = (group * N).min(width - N);
                        let values: [T; N] = array_of(|k| read(start + k));
                        target.add(start).cast::<[T; N]>().write_unaligned(values);
                        target::end_group();
                    }
                } else if STEP == 1 {
                    let bytes = width * size_of::<T>();
                    target.cast::<u8>().copy_from_nonoverlapping(source.cast(), bytes);
                } else {
                    let first = read(0);
                    for col in 0..width {
                        target.add(col).write_unaligned(if STEP == 0 { first } else { read(col) });
                    }
                }
            }
        }
    }

    /// Interleaves `WIDTH` dense columns into a dense rectangle.
    #[inline(always)]
    unsafe fn weave<T, const WIDTH: usize>(self) {
        let columns: [*mut T; WIDTH] = array_of(|col| self.from.at(0, col));
        let target = self.to.ptr.cast::<T>();
        for row in 0..self.height {
            for (col, column) in columns.iter().enumerate() {
                // SAFETY: with these strides, both are the element at `row` and `col`.
                unsafe {
                    target.add(row * WIDTH + col).write_unaligned(column.add(row).read_unaligned())
                };
            }
        }
    }

    /// Separates `HEIGHT` interleaved rows into dense ones.
    #[inline(always)]
    unsafe fn split<T, const HEIGHT: usize>(self) {
        let rows: [*mut T; HEIGHT] = array_of(|row| self.to.at(row, 0));
        let source = self.from.ptr.cast::<T>();
        for col in 0..self.width {
            for (row, target) in rows.iter().enumerate() {
                // SAFETY: with these strides, both are the element at `row` and `col`.
                unsafe {
                    target.add(col).write_unaligned(source.add(col * HEIGHT + row).read_unaligned())
                };
            }
        }
    }
}
