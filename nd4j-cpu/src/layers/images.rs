//! Batches of images, and the blocks of results that one thread takes at a time.

use std::ops::Range;

use nd4j_api::backend::Window;
use nd4j_api::{DataType, Layout};

use super::Layer;
use crate::kernels::{Plane, Transfer};
use crate::machine::Machine;

/// The most bytes that a block may read. Only a huge dilation comes near.
const LARGEST_SLAB: usize = 32 << 20;

/// Elements by image, channel, row and column.
#[derive(Clone, Copy)]
pub(super) struct Images {
    pub ptr: *mut u8,
    pub dtype: DataType,
    pub shape: [usize; 4],
    pub strides: [isize; 4],
}

// SAFETY: images only name memory. Reaching it is unsafe, and those who do keep tasks apart.
unsafe impl Sync for Images {}

impl Images {
    /// Those of a layout of four axes, or else of a matrix.
    pub(super) fn new(ptr: *mut u8, dtype: DataType, layout: &Layout) -> Self {
        match (layout.shape(), layout.strides()) {
            (&[a, b, c, d], &[p, q, r, s]) => {
                Self { ptr, dtype, shape: [a, b, c, d], strides: [p, q, r, s] }
            }
            (shape, &[row_stride, col_stride]) => {
                Self::of_rows(Plane { ptr, row_stride, col_stride }, dtype, [shape[0], shape[1]])
            }
            _ => unreachable!("it has two axes or four"),
        }
    }

    /// One row of pixels, each of which is a row of a matrix.
    pub(super) fn of_rows(matrix: Plane, dtype: DataType, [rows, columns]: [usize; 2]) -> Self {
        Self {
            ptr: matrix.ptr,
            dtype,
            shape: [1, columns, 1, rows],
            strides: [0, matrix.col_stride, 0, matrix.row_stride],
        }
    }

    /// The elements from the first to this one.
    #[inline]
    pub(super) fn offset(&self, index: [usize; 4]) -> isize {
        index.into_iter().zip(self.strides).map(|(steps, stride)| steps as isize * stride).sum()
    }

    #[inline]
    pub(super) fn at(&self, index: [usize; 4]) -> *mut u8 {
        self.ptr.wrapping_offset(self.offset(index) * self.dtype.size() as isize)
    }

    /// Two of the axes, from `index` on.
    #[inline]
    pub(super) fn plane(&self, index: [usize; 4], [down, across]: [usize; 2]) -> Plane {
        Plane {
            ptr: self.at(index),
            row_stride: self.strides[down],
            col_stride: self.strides[across],
        }
    }
}

/// Some images, rows and columns of the results.
pub(super) type Block = [Range<usize>; 3];

/// The results in blocks of one size, or less at the ends.
pub(super) struct Blocks {
    all: [usize; 3],
    pub size: [usize; 3],
    /// The shape of the slab: a block's padded inputs, by image, row, column and channel.
    pub slab: [usize; 4],
}

impl Blocks {
    /// The largest whose slab of so many `channels` stays in the second cache, within a range of `pixels`.
    pub(super) fn new(
        layer: &Layer,
        channels: usize,
        images: usize,
        pixels: Range<usize>,
        machine: &Machine,
    ) -> Option<Self> {
        let all = [0, 2, 3].map(|axis| layer.out.shape[axis]);
        let slab = |[images, rows, columns]: [usize; 3]| {
            [images, layer.window.reach(0, rows), layer.window.reach(1, columns), channels]
        };
        let bytes = |size| slab(size).into_iter().fold(layer.x.dtype.size(), usize::saturating_mul);
        let fits = |size: [usize; 3]| {
            let count = size.iter().product::<usize>();
            count <= pixels.start || count <= pixels.end && bytes(size) <= machine.panel()
        };
        let mut size = [all[0].min(images), all[1], all[2]];
        for axis in 0..3 {
            let (mut least, mut most) = (1, size[axis]);
            while !fits(size) && least < most {
                let mut middle = size;
                middle[axis] = (least + most).div_ceil(2);
                (least, most) =
                    if fits(middle) { (middle[axis], most) } else { (least, middle[axis] - 1) };
            }
            size[axis] = all[axis].div_ceil(all[axis].div_ceil(most));
        }
        (bytes(size) <= LARGEST_SLAB.max(pixels.start * channels * size_of::<f64>()))
            .then(|| Self { all, size, slab: slab(size) })
    }

    pub(super) fn count(&self) -> usize {
        (0..3).map(|axis| self.all[axis].div_ceil(self.size[axis])).product()
    }

    pub(super) fn get(&self, mut number: usize) -> Block {
        let mut block = [0..0, 0..0, 0..0];
        for axis in (0..3).rev() {
            let pieces = self.all[axis].div_ceil(self.size[axis]);
            let start = number % pieces * self.size[axis];
            (block[axis], number) =
                (start..self.all[axis].min(start + self.size[axis]), number / pieces);
        }
        block
    }

    /// The slab, as images at `ptr`.
    pub(super) fn slab(&self, ptr: *mut u8, dtype: DataType) -> Images {
        let [images, rows, columns, channels] = self.slab;
        let strides =
            [rows * columns * channels, 1, columns * channels, channels].map(|it| it as isize);
        Images { ptr, dtype, shape: [images, channels, rows, columns], strides }
    }
}

/// Fills the `slab` for a `block`, from the channel `first` of `x` on, with zeros outside the images.
///
/// # Safety
/// `x` is readable and has those channels, and the slab is the writable one of these blocks.
pub(super) unsafe fn stage(
    x: &Images,
    first: usize,
    window: &Window,
    block: &Block,
    slab: &Images,
    machine: &Machine,
) {
    // For each axis: the part of the slab that is inside, and where that starts in the images.
    let [(rows, top), (columns, left)] = [0, 1].map(|axis| {
        let start = (block[axis + 1].start * window.stride[axis]) as isize - window.padding[axis];
        let at = |index: usize| {
            (index as isize - start).clamp(0, slab.shape[axis + 2] as isize) as usize
        };
        (at(0)..at(x.shape[axis + 2]), start.max(0) as usize)
    });
    let ([_, channels, height, width], size) = (slab.shape, x.dtype.size());
    let copy = machine.kernels.copier(size);
    for (place, image) in block[0].clone().enumerate() {
        // SAFETY: the zeros and the copies are within this image of the slab, and read only what is inside.
        unsafe {
            let mut done = slab.at([place, 0, 0, 0]);
            let mut clear = |to: *mut u8, skip: usize| {
                done.write_bytes(0, to.offset_from_unsigned(done));
                done = to.add(skip * channels * size);
            };
            if channels > 1 {
                rows.clone()
                    .for_each(|row| clear(slab.at([place, 0, row, columns.start]), columns.len()));
            }
            clear(slab.at([place, 0, height - 1, width]), 0);
            if rows.is_empty() || columns.is_empty() {
                continue;
            }
            let (to, from) = ([place, 0, rows.start, columns.start], [image, first, top, left]);
            if channels == 1 {
                copy(&Transfer {
                    to: slab.plane(to, [2, 3]),
                    from: x.plane(from, [2, 3]),
                    height: rows.len(),
                    width: columns.len(),
                });
                continue;
            }
            for row in 0..rows.len() {
                let [to, from] = [to, from]
                    .map(|[image, channel, first, column]| [image, channel, first + row, column]);
                copy(&Transfer {
                    to: slab.plane(to, [3, 1]),
                    from: x.plane(from, [3, 1]),
                    height: columns.len(),
                    width: channels,
                });
            }
        }
    }
}

/// Copies some `channels` of a block to the output, from a row for each pixel.
///
/// # Safety
/// `from` holds them, and nothing else is writing them.
pub(super) unsafe fn unstage(
    mut from: Plane,
    out: &Images,
    [images, rows, columns]: &Block,
    channels: Range<usize>,
    machine: &Machine,
) {
    let is_one_run = out.strides[2] == out.strides[3].wrapping_mul(columns.len() as isize);
    let (together, size) = (if is_one_run { rows.len() } else { 1 }, out.dtype.size());
    for image in images.clone() {
        for row in rows.clone().step_by(together) {
            let (to, height) = (
                out.plane([image, channels.start, row, columns.start], [3, 1]),
                together * columns.len(),
            );
            // SAFETY: the caller vouches for both sides.
            unsafe {
                machine.kernels.copier(size)(&Transfer { to, from, height, width: channels.len() })
            };
            from = from.from(height, 0, size);
        }
    }
}
