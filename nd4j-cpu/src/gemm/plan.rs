//! Chooses how to compute a product, from its shape and strides alone.

use super::element::Kernels;
use super::{Product, dots, span};

/// Block sizes and thresholds. They are values so that tests can reach every edge with small
/// matrices. "Cycles" are those of [`Plan::cycles`].
pub(super) struct Tuning {
    /// How many terms a tile adds up before it goes back to memory.
    pub depth: usize,
    /// The bytes in a packed block of `b`, which stays in L2.
    pub block_bytes: usize,
    /// The bytes that can be counted on to stay in L1.
    pub near_bytes: usize,
    /// Up to this many rows of `a`, packing `b` costs more than it saves.
    pub stream_rows: usize,
    /// How many rows of an unpacked `b` are read side by side.
    pub stream_depth: usize,
    /// The least work worth handing to another thread, in cycles.
    pub task_cycles: f32,
}

impl Tuning {
    pub(super) const MEASURED: Self = Self {
        depth: 256,
        block_bytes: 256 << 10,
        near_bytes: 16 << 10,
        stream_rows: 12,
        stream_depth: 8,
        task_cycles: 15_000.0,
    };
}

/// Which kernel does the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Tiles,
    Dots,
}

/// How to compute a product. It fixes the order of every sum, and knows nothing of threads.
pub(super) struct Plan<T: 'static> {
    /// The product, perhaps transposed.
    pub product: Product<T>,
    pub kernels: &'static Kernels<T>,
    pub method: Method,
    /// A rough time for one product of the batch, on one core.
    pub cycles: f32,
    /// How many terms a kernel adds up at a time.
    pub depth: usize,
    /// How many rows a kernel takes at a time.
    pub height: usize,
    /// The most columns in one task.
    pub width: usize,
    /// How many slices of `k` are summed apart. A power of two.
    pub slices: usize,
    pub pack_a: bool,
    pub pack_b: bool,
}

/// Cycles to move one element between layouts, as `pack` takes on a transposed block in L2.
const GATHER_CYCLES: f32 = 0.8;

/// Beyond this many columns, tiles waste too few lanes for dot products to win.
const MAX_DOT_COLS: usize = 16;

/// Bounds on the slices of `k`, and on the elements of all their partial results.
const MAX_SLICES: usize = 64;
const MAX_PARTIAL_ELEMENTS: usize = 128 << 10;

impl<T: Copy> Product<T> {
    /// Whether tiles can run on the operands as they lie, and planning would take longer than that.
    #[inline]
    pub(super) fn is_tiny(&self) -> bool {
        self.m.max(self.n).max(self.k) <= 16
            && (self.n == 1 || self.b.col_stride == 1 && self.out.col_stride == 1)
    }

    /// The same work, with a batch that shares `b` stacked into one tall product where `a` and `out`
    /// allow it, and with axes of length 1 called contiguous.
    pub(super) fn simplified(mut self) -> Self {
        let [a_step, b_step, out_step] = self.batch_strides;
        if self.batch > 1 && b_step == 0 {
            if self.m == 1 {
                (self.a.row_stride, self.out.row_stride) = (a_step, out_step);
            }
            if a_step == span(self.m, self.a.row_stride)
                && out_step == span(self.m, self.out.row_stride)
            {
                (self.m, self.batch) = (self.m * self.batch, 1);
            }
        }
        if self.m == 1 {
            (self.a.row_stride, self.out.row_stride) = (1, 1);
        }
        if self.n == 1 {
            (self.b.col_stride, self.out.col_stride) = (1, 1);
        }
        if self.k == 1 {
            (self.a.col_stride, self.b.row_stride) = (1, 1);
        }
        self
    }

    /// Whether a strip of `a` is spread over so many cache lines that they evict each other.
    fn has_scattered_strips(&self, tuning: &Tuning) -> bool {
        let step = self.a.col_stride.unsigned_abs().saturating_mul(size_of::<T>());
        step > 64 && step.saturating_mul(self.k.min(tuning.depth)) > 4 * tuning.near_bytes
    }

    /// A rough time by `method`, good enough to rank the choices and to size tasks.
    fn cycles(&self, method: Method, kernels: &Kernels<T>, tuning: &Tuning) -> f32 {
        let [m, n, k] = [self.m, self.n, self.k].map(|len| len as f32);
        let vectors =
            |len: usize| ((len + kernels.lanes - 1) >> kernels.lanes.trailing_zeros()) as f32;
        let gather =
            |needed: bool, elements: f32| if needed { GATHER_CYCLES * elements } else { 0.0 };
        match method {
            Method::Tiles => {
                // However few the sums, each step waits four cycles for the one before.
                let step = (m * vectors(self.n).max(1.3) * kernels.cycles).max(4.0)
                    + 0.5 * vectors(self.n);
                k * step
                    + 2.0 * m * vectors(self.n)
                    + gather(self.has_scattered_strips(tuning), m * k)
                    + gather(self.b.col_stride != 1, k * n)
                    + gather(self.out.col_stride != 1, 2.0 * m * n)
            }
            Method::Dots if self.n > MAX_DOT_COLS => f32::INFINITY,
            // Each element ends with a sum across lanes.
            Method::Dots => {
                m * n * (vectors(self.k) * (kernels.cycles + 0.25) + 8.0)
                    + gather(self.a.col_stride != 1, m * k)
                    + gather(self.b.row_stride != 1, k * n)
            }
        }
    }
}

impl<T: Copy> Plan<T> {
    pub(super) fn new(product: &Product<T>, kernels: &'static Kernels<T>, tuning: &Tuning) -> Self {
        let sides = [*product, product.transposed()];
        let mut best = (f32::INFINITY, product, Method::Tiles);
        for side in &sides {
            for method in [Method::Tiles, Method::Dots] {
                let cycles = side.cycles(method, kernels, tuning);
                if cycles < best.0 {
                    best = (cycles, side, method);
                }
            }
        }
        let (cycles, &product, method) = best;
        let Product { m, n, k, a, b, .. } = product;
        let near = tuning.near_bytes / size_of::<T>();

        // A small result with long sums gives threads nothing to share but `k`. Slicing it also adds
        // a level to the sums, which keeps long ones accurate.
        let slices = if k < 2 * tuning.depth {
            1
        } else {
            let by_shape = (k / tuning.depth.max(4 * m.max(n))).min(MAX_PARTIAL_ELEMENTS / (m * n));
            1 << by_shape.min((cycles / tuning.task_cycles) as usize).clamp(1, MAX_SLICES).ilog2()
        };

        let (pack_a, pack_b, depth, height, width);
        if method == Method::Dots {
            (pack_a, pack_b) = (a.col_stride != 1, b.row_stride != 1);
            // A group of rows stays in L1 if it is packed, or is to be read for several columns.
            depth = k.min(if pack_a || n > 1 { near / dots::ROWS } else { near });
            height = if pack_a { dots::ROWS * (near / dots::ROWS / depth) } else { m };
            width = n;
        } else {
            let is_near = b.row_stride.unsigned_abs().max(n).saturating_mul(k) <= near;
            pack_b =
                b.col_stride != 1 || (m > tuning.stream_rows && !is_near && n > kernels.tile_cols);
            pack_a = n > 2 * kernels.tile_cols && product.has_scattered_strips(tuning);
            if pack_b || m > tuning.stream_rows {
                // Equal blocks, so that the last is not a sliver.
                depth = k.div_ceil(k.div_ceil(tuning.depth));
                width = tuning.block_bytes / size_of::<T>() / depth.max(tuning.depth / 8);
            } else {
                // `b` streams by, a few rows at a time, while `out` stays in L1.
                depth = (near / n).clamp(tuning.stream_depth, tuning.depth).min(k);
                width = (near / m).max(near / 4);
            }
            height =
                kernels.tile_rows * (8 * tuning.depth / depth).min(if pack_a { 8 } else { 64 });
        }
        Self { product, kernels, method, cycles, depth, height, width, slices, pack_a, pack_b }
    }
}
