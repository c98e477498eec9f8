//! Packed 3 × 3 filters of `f32`, by Winograd's method: a square of 2 × 2 results takes 16 products in place of 36.
//!
//! In this smallest form a result still depends only on its own window, and every constant is a power of two.

// The indices address registers, and plain loops are the ones that are sure to be unrolled.
#![expect(clippy::needless_range_loop)]

use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nd4j_api::DataType::F32;
use nd4j_api::backend::{PANEL, Window};

use super::Layer;
use super::column::{Column, ROWS, Run};
use super::images::{Block, Blocks, stage, unstage};
use super::tilers::{self, Tiler};
#[cfg(target_arch = "x86_64")]
use crate::gemm::vector::x86;
use crate::gemm::vector::{self, Vector};
use crate::kernels::{LINE, Plane};
use crate::level::by_level;
use crate::machine::{Machine, cost};
use crate::scratch::with_scratch;
use crate::target::{Routine, Target};
use crate::threads::for_each_share;

/// The products of one square.
const POINTS: usize = 16;

/// The most channels whose filters are transformed at once. It orders sums.
const DEPTH: usize = 128;

/// With fewer channels or outputs, or a shorter side, the transforms cost what they save.
const LEAST: (usize, usize) = (32, 7);

/// Planes are this far from a round distance apart, so that they do not evict each other.
const GAP: usize = LINE / SIZE;

const SIZE: usize = size_of::<f32>();

/// One transform of so many `lanes`, which are whole vectors. Distances count elements.
#[derive(Clone, Copy)]
struct Transform {
    from: *const f32,
    to: *mut f32,
    lanes: usize,
    /// Between two points.
    plane: usize,
    /// From one square's row in a plane to the next's.
    pitch: usize,
    /// Between the columns and the rows of a window.
    steps: [usize; 2],
    /// For each square, the places of its four corners, or `OUTSIDE`.
    squares: *const [[isize; 4]],
    biases: *const f32,
    is_spoilt: *const AtomicBool,
}

const OUTSIDE: isize = isize::MIN;

trait Floats: Vector<Element = f32, Sum = Self> {
    /// `self + other * factor`, where that product is exact.
    #[inline(always)]
    unsafe fn plus(self, other: Self, factor: f32) -> Self {
        // SAFETY: the caller vouches for the instructions.
        unsafe { other.mul_add(Self::from_fn(|_| factor), self) }
    }
}

impl<V: Vector<Element = f32, Sum = V>> Floats for V {}

/// From each square's window in a slab, to a row in each plane.
struct Inputs<V>(PhantomData<V>);

/// From a panel, to the same lanes of each plane.
struct Filters<V>(PhantomData<V>);

/// From a row in each plane, to a square's corners.
struct Results<V>(PhantomData<V>);

impl<V: Floats> Routine for Inputs<V> {
    type Args = Transform;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(
        &Transform { from, to, lanes, plane, pitch, steps, squares, .. }: &Transform,
    ) {
        #[inline(always)]
        unsafe fn line<V: Floats>([a, b, c, d]: [V; 4]) -> [V; 4] {
            // SAFETY: the caller vouches for the instructions.
            unsafe { [a.plus(c, -1.0), b.add(c), c.plus(b, -1.0), b.plus(d, -1.0)] }
        }
        // SAFETY: the caller vouches for each window, and for a row of each plane.
        unsafe {
            for (number, corners) in (*squares).iter().enumerate() {
                for lane in (0..lanes).step_by(V::LANES) {
                    let (from, to) =
                        (from.offset(corners[0]).add(lane), to.add(number * pitch + lane));
                    let mut rows = [[V::zero(); 4]; 4];
                    for i in 0..4 {
                        for j in 0..4 {
                            rows[i][j] = V::load(from.add(i * steps[1] + j * steps[0]));
                        }
                        rows[i] = line(rows[i]);
                    }
                    for j in 0..4 {
                        let points = line([rows[0][j], rows[1][j], rows[2][j], rows[3][j]]);
                        for i in 0..4 {
                            points[i].store(to.add((4 * i + j) * plane));
                        }
                    }
                }
            }
        }
    }
}

impl<V: Floats> Routine for Filters<V> {
    type Args = Transform;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Transform { from, to, lanes, plane, steps, .. }: &Transform) {
        /// The middle two are doubled, until the results halve them.
        #[inline(always)]
        unsafe fn line<V: Floats>([a, b, c]: [V; 3]) -> [V; 4] {
            // SAFETY: the caller vouches for the instructions.
            unsafe { [a, a.add(c).add(b), a.add(c).plus(b, -1.0), c] }
        }
        for lane in (0..lanes).step_by(V::LANES) {
            // SAFETY: the caller vouches for these lanes of each tap and of each plane.
            unsafe {
                let mut rows = [[V::zero(); 4]; 3];
                for i in 0..3 {
                    let first = from.add(i * steps[1] + lane);
                    rows[i] = line([
                        V::load(first),
                        V::load(first.add(steps[0])),
                        V::load(first.add(2 * steps[0])),
                    ]);
                }
                for j in 0..4 {
                    let points = line([rows[0][j], rows[1][j], rows[2][j]]);
                    for i in 0..4 {
                        points[i].store(to.add((4 * i + j) * plane + lane));
                    }
                }
            }
        }
    }
}

impl<V: Floats> Routine for Results<V> {
    type Args = Transform;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(
        &Transform { from, to, lanes, plane, pitch, squares, biases, is_spoilt, .. }: &Transform,
    ) {
        #[inline(always)]
        unsafe fn line<V: Floats>([a, b, c, d]: [V; 4]) -> [V; 2] {
            // SAFETY: the caller vouches for the instructions.
            unsafe { [a.plus(b.add(c), 0.5), V::zero().plus(d, -1.0).plus(b.plus(c, -1.0), 0.5)] }
        }
        // SAFETY: the caller vouches for a row of each plane, for the biases, and for each corner that is not outside.
        unsafe {
            let mut zero_if_finite = V::zero();
            for (number, corners) in (*squares).iter().enumerate() {
                for lane in (0..lanes).step_by(V::LANES) {
                    let mut rows = [[V::zero(); 2]; 4];
                    for i in 0..4 {
                        let mut points = [V::zero(); 4];
                        for j in 0..4 {
                            points[j] =
                                V::load(from.add((4 * i + j) * plane + number * pitch + lane));
                        }
                        rows[i] = line(points);
                    }
                    let mut total = V::zero();
                    for j in 0..2 {
                        let sums = line([rows[0][j], rows[1][j], rows[2][j], rows[3][j]]);
                        for i in 0..2 {
                            total = total.plus(sums[i], 0.0);
                            if corners[2 * i + j] != OUTSIDE {
                                sums[i]
                                    .add(V::load(biases.add(lane)))
                                    .store(to.offset(corners[2 * i + j]).add(lane));
                            }
                        }
                    }
                    zero_if_finite = zero_if_finite.add(total);
                }
            }
            if zero_if_finite.add_lanes() != 0.0 {
                (*is_spoilt).store(true, Relaxed);
            }
        }
    }
}

/// The corners of each square that covers a block of results, as `place` has them.
fn corners(
    [images, rows, columns]: &Block,
    place: impl Fn([usize; 3]) -> isize,
    all: &mut Vec<[isize; 4]>,
) {
    all.clear();
    for (image, row) in
        images.clone().flat_map(|image| rows.clone().step_by(2).map(move |row| (image, row)))
    {
        all.extend(columns.clone().step_by(2).map(|column| {
            let at = [[row, column], [row, column + 1], [row + 1, column], [row + 1, column + 1]];
            at.map(|[row, column]| {
                if row < rows.end && column < columns.end {
                    place([image, row, column])
                } else {
                    OUTSIDE
                }
            })
        }));
    }
}

/// Writes the whole output, or answers `None`. It does that too where a sum is not finite, since the
/// transforms make NaN of infinities, and can overflow where the plain sum does not.
///
/// # Safety
/// As for [`Layer::run`].
pub(super) unsafe fn run(layer: &Layer, machine: &Machine) -> Option<()> {
    let Layer { x, out, weights, window, .. } = layer;
    let (channels, [images, outputs, rows, columns]) = (x.shape[1], out.shape);
    let suits = [window.size, window.stride, window.dilation] == [[3; 2], [1; 2], [1; 2]]
        && (x.dtype, weights.dtype, layer.groups) == (F32, F32, 1)
        && channels.is_multiple_of(8)
        && channels.min(outputs) >= LEAST.0
        && rows.min(columns) >= LEAST.1;
    if !suits || !layer.is_in_panels() || layer.scales.is_some() {
        return None;
    }
    macro_rules! transforms {
        ($V:ty) => {
            [
                <$V as Vector>::Target::run::<Inputs<$V>>,
                <$V as Vector>::Target::run::<Filters<$V>>,
                <$V as Vector>::Target::run::<Results<$V>>,
            ]
        };
    }
    let transforms: [unsafe fn(&Transform); 3] =
        by_level!(machine.level; transforms!(vector::F32x4), transforms!(x86::F32x8));
    let (mut squares, tiler) = (*layer, tilers::for_floats(F32, outputs, machine.level));
    (squares.window.size, squares.window.stride) = ([4; 2], [2; 2]);
    squares.out.shape = [images, outputs, rows.div_ceil(2), columns.div_ceil(2)];
    let blocks = Blocks::new(&squares, channels, usize::MAX, 64..72, machine)?;
    let (unit, count) = (tiler.width.max(PANEL), blocks.count());
    let units = outputs.div_ceil(unit);
    // SAFETY: the caller vouches for the biases.
    let biases = unsafe { layer.in_rows(layer.biases, 1, units * unit, machine) };
    let plan = Plan {
        layer,
        machine,
        window: squares.window,
        blocks,
        tiler,
        unit,
        biases,
        transforms,
        is_spoilt: false.into(),
    };
    let tasks = machine.tasks(
        (squares.pixels() * outputs).saturating_mul(channels),
        POINTS * cost::TERM_BYTE * SIZE,
    );
    // SAFETY: the caller vouches for the layer, and each item falls to one thread.
    for_each_share(count * units, tasks, &|items| unsafe { plan.take(items, units) });
    (!plan.is_spoilt.into_inner()).then_some(())
}

/// What every thread needs to know.
struct Plan<'a> {
    layer: &'a Layer,
    machine: &'a Machine,
    /// The window of a square, and the squares in blocks.
    window: Window,
    blocks: Blocks,
    tiler: Tiler,
    /// The outputs that are computed together: a tile or a panel.
    unit: usize,
    biases: Vec<u64>,
    /// Of the inputs, the filters and the results.
    transforms: [unsafe fn(&Transform); 3],
    is_spoilt: AtomicBool,
}

impl Plan<'_> {
    /// Computes each of the `items`, which are numbered by block and then by one of so many `units`.
    ///
    /// # Safety
    /// No other thread has the same item.
    unsafe fn take(&self, items: &mut dyn Iterator<Item = usize>, units: usize) {
        let Self { layer: Layer { x, out, .. }, machine, unit, ref blocks, .. } = *self;
        let (channels, most) = (x.shape[1], blocks.size.iter().product::<usize>());
        let (depth, chunks) = (DEPTH.min(channels), channels.div_ceil(DEPTH));
        let planes = [most * depth, depth * unit, most * unit].map(|len| len + GAP);
        let lengths = [
            blocks.slab.iter().product(),
            chunks * POINTS * planes[0],
            POINTS * planes[1],
            POINTS * planes[2],
            4 * most * unit,
        ];
        let lengths = lengths.map(|len| len.next_multiple_of(GAP));
        let rows =
            [depth, unit].map(|pitch| Vec::from_iter((0..most).map(|row| (row * pitch) as isize)));
        let (zeros, mut places, mut ready) = (vec![0_f32; unit], [vec![], vec![], vec![]], None);

        // SAFETY: the scratch has those five parts, and each is written before it is read. The corners are those of
        // the block's squares, whose windows are in the slab. A unit goes straight to the output only if it is all there.
        with_scratch(lengths.iter().sum(), |slab: *mut f32| unsafe {
            let [inputs, filters, products, staged] =
                [1, 2, 3, 4].map(|at| slab.add(lengths[..at].iter().sum()));
            let slab = blocks.slab(slab.cast(), F32);
            let blank = Transform {
                from: null(),
                to: null_mut(),
                lanes: 0,
                plane: 0,
                pitch: 0,
                steps: [0; 2],
                squares: &[],
                biases: null(),
                is_spoilt: &self.is_spoilt,
            };
            for item in items {
                let (squares, first) = (blocks.get(item / units), item % units * unit);
                let doubled = |axis: usize| {
                    2 * squares[axis].start..out.shape[axis + 1].min(2 * squares[axis].end)
                };
                let block = [squares[0].clone(), doubled(1), doubled(2)];
                if ready.replace(item / units) != Some(item / units) {
                    let within =
                        |at: [usize; 3]| [0, 1, 2].map(|axis| at[axis] - block[axis].start);
                    let in_slab =
                        |[image, row, column]: [usize; 3]| slab.offset([image, 0, row, column]);
                    let in_stage = |[image, row, column]: [usize; 3]| {
                        (((image * block[1].len() + row) * block[2].len() + column) * unit) as isize
                    };
                    corners(&block, |at| in_slab(within(at)), &mut places[0]);
                    corners(
                        &block,
                        |[image, row, column]| out.offset([image, 0, row, column]),
                        &mut places[1],
                    );
                    corners(&block, |at| in_stage(within(at)), &mut places[2]);
                    stage(x, 0, &self.window, &squares, &slab, machine);
                    for (chunk, channel) in (0..channels).step_by(DEPTH).enumerate() {
                        self.transforms[0](&Transform {
                            from: slab.at([0, channel, 0, 0]).cast(),
                            to: inputs.add(chunk * POINTS * planes[0]),
                            lanes: DEPTH.min(channels - channel),
                            plane: planes[0],
                            pitch: depth,
                            steps: [3, 2].map(|axis| slab.strides[axis] as usize),
                            squares: &places[0][..],
                            ..blank
                        });
                    }
                }

                let (count, height) = (unit.min(out.shape[1] - first), places[0].len());
                let weights = |output: usize, channel: usize| {
                    self.layer
                        .weights
                        .at(output, [0, 0])
                        .cast::<f32>()
                        .wrapping_add(channel * PANEL)
                };
                for (chunk, channel) in (0..channels).step_by(DEPTH).enumerate() {
                    let (len, tap) = (DEPTH.min(channels - channel), channels * PANEL);
                    for lane in (0..count).step_by(PANEL) {
                        let (from, to) =
                            (weights(first + lane, channel), filters.add(lane * depth));
                        self.transforms[1](&Transform {
                            from,
                            to,
                            lanes: len * PANEL,
                            plane: planes[1],
                            steps: [tap, 3 * tap],
                            ..blank
                        });
                    }
                    let next = if chunk + 1 < chunks {
                        weights(first, channel + DEPTH)
                    } else {
                        weights(first + unit, 0)
                    };
                    for (point, lane) in (0..POINTS).flat_map(|point| {
                        (0..unit).step_by(self.tiler.width).map(move |lane| (point, lane))
                    }) {
                        (self.tiler.cover)(&Column {
                            inputs: inputs.add((chunk * POINTS + point) * planes[0]).cast(),
                            rows: &rows[0][..height],
                            runs: &[Run { offset: 0, len }],
                            step: 1,
                            out: products.add(point * planes[2] + lane).cast(),
                            out_rows: rows[1].as_ptr(),
                            weights: filters.add(point * planes[1] + lane).cast(),
                            term_stride: PANEL,
                            panel_stride: depth * PANEL,
                            panels: count.div_ceil(PANEL),
                            start: if chunk == 0 { zeros.as_ptr().cast() } else { null() },
                            scales: null(),
                            ahead: (
                                next.wrapping_add(point.min(8) * tap).cast(),
                                LINE.div_ceil(height.div_ceil(ROWS)),
                            ),
                        });
                    }
                }

                let is_direct = count == unit && out.strides[1] == 1;
                self.transforms[2](&Transform {
                    from: products,
                    to: if is_direct { out.at([0, first, 0, 0]).cast() } else { staged },
                    lanes: unit,
                    plane: planes[2],
                    pitch: unit,
                    squares: &places[if is_direct { 1 } else { 2 }][..],
                    biases: self.biases.as_ptr().cast::<f32>().add(first),
                    ..blank
                });
                if !is_direct {
                    unstage(
                        Plane::dense(staged.cast(), unit),
                        out,
                        &block,
                        first..first + count,
                        machine,
                    );
                }
            }
        });
    }
}
