//! Chooses how to compute a product, from its shape and strides alone.

use super::block::Block;
use super::element::Kernels;
use super::vector::MAX_LANES;
use super::{Product, dots, span};
use crate::machine::Machine;

/// The sizes that fix the order of each sum, and so are the same on every machine. They are values so
/// that tests can reach every edge with small matrices. "Cycles" are those of [`Plan::cycles`].
pub(super) struct Tuning {
    /// How many terms a tile adds up before it goes back to memory.
    pub depth: usize,
    /// The bytes that the choice of a method takes a packed block of `b` to have.
    pub block_bytes: usize,
    /// The bytes that can be counted on to stay in L1.
    pub near_bytes: usize,
    /// Up to this many rows of `a`, packing `b` costs more than it saves.
    pub stream_rows: usize,
    /// How many rows of an unpacked `b` are read side by side.
    pub stream_depth: usize,
    /// Up to this many multiplications, a product is not cut into blocks.
    pub small_terms: usize,
    /// The least work in a slice of `k`.
    pub slice_cycles: f32,
}

impl Tuning {
    /// Timed on two cores of an AMD EPYC (Zen 3, AVX2). Shapes are `m` × `k` × `n`.
    pub(super) const MEASURED: Self = Self {
        // 1024³ in `f32` and `f64` was level from 256 to 512.
        depth: 256,
        block_bytes: 512 << 10,
        near_bytes: 16 << 10,
        // Streaming was twice as quick as packing on 6 × 2048 × 2048, and level at 12 rows.
        stream_rows: 12,
        // On 4 × 2048 × 2048, 16 was up to 35% slower: so many rows overflow a set of L1.
        stream_depth: 8,
        // Choosing blocks takes about 150 ns, a tenth of the time of 32³ in `f64`.
        small_terms: 32 << 10,
        // About as long as waking a helper takes.
        slice_cycles: 15_000.0,
    };
}

/// The longest side of a tiny product.
pub(super) const TINY: usize = 16;
const _: () = assert!(TINY.is_multiple_of(MAX_LANES));

/// Which way vectors lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    /// Along the rows of `out`.
    Tiles,
    /// The same, in tiles of one size, for a whole batch at once.
    Tiny,
    /// Along the terms of each sum.
    Dots,
}

impl Method {
    /// The method for a product that is small enough to be one block, and whether `b` needs packing.
    #[inline(always)]
    pub(super) fn of_small<T>(
        product: &Product<T>,
        lanes: usize,
        tuning: &Tuning,
    ) -> Option<(Self, bool)> {
        let &Product { m, n, k, .. } = product;
        let longest = m.max(n).max(k);
        let has_rows = n == 1 || (product.b.col_stride == 1 && product.out.col_stride == 1);
        let has_terms = product.a.col_stride == 1 && product.b.row_stride == 1;
        // Tiny tiles overlap, so they cannot add to `out`.
        let is_tiny = longest <= TINY && product.update.replaces();
        if is_tiny && has_rows && m * n > 1 {
            Some((Self::Tiny, false))
        } else if longest > 16 * tuning.depth || m * n * k > tuning.small_terms {
            None
        } else if has_terms && (m == 1 || n == 1) && (k >= lanes || longest <= TINY) {
            Some((Self::Dots, false))
        } else if is_tiny && (has_rows || product.out.col_stride == 1) {
            Some((Self::Tiny, !has_rows))
        } else {
            let is_worthwhile = n >= lanes || longest <= TINY;
            (has_rows && is_worthwhile && k <= tuning.depth).then_some((Self::Tiles, false))
        }
    }

    #[inline(always)]
    pub(super) fn kernel<T>(self, kernels: &Kernels<T>) -> unsafe fn(&Block<T>) {
        match self {
            Self::Tiles => kernels.tiles,
            Self::Tiny => kernels.tiny,
            Self::Dots => kernels.dots,
        }
    }
}

/// How to compute a product. It fixes the order of every sum, and knows nothing of threads.
pub(super) struct Plan<T: 'static> {
    /// The product, perhaps transposed.
    pub product: Product<T>,
    pub kernels: &'static Kernels<T>,
    pub method: Method,
    /// The routine that takes each block.
    pub kernel: unsafe fn(&Block<T>),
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
    /// Whether `b` streams by unpacked, which is quickest in whole rows.
    pub streams: bool,
    pub pack_a: bool,
    pub pack_b: bool,
    /// Whether each task works in scratch memory, and copies its results to `out` at the end.
    pub stage_out: bool,
}

/// Cycles to move one element between layouts: a load and a shuffle.
const GATHER_CYCLES: f32 = 0.8;

/// How fast operands arrive from L2. It decides when a matrix-vector product is worth sharing.
const BYTES_PER_CYCLE: f32 = 32.0;

/// Beyond this many columns, tiles waste too few lanes for dot products to win.
const MAX_DOT_COLS: usize = 16;

/// Bounds on the slices of `k`, and on the elements of all their partial results.
const MAX_SLICES: usize = 64;
const MAX_PARTIAL_ELEMENTS: usize = 128 << 10;

impl<T: Copy> Product<T> {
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
        let [m, n, k] = [self.m, self.n, self.k].map(|len| len as isize as f32);
        let vectors = |len: usize| {
            ((len + kernels.lanes - 1) >> kernels.lanes.trailing_zeros()) as isize as f32
        };
        let gather =
            |needed: bool, elements: f32| if needed { GATHER_CYCLES * elements } else { 0.0 };
        match method {
            Method::Tiles | Method::Tiny => {
                // `a` is packed again by each task, which is about half a block wide.
                let packings = (2.0 * n * (tuning.depth * size_of::<T>()) as f32
                    / tuning.block_bytes as f32)
                    .max(1.0);
                // A lone vector is limited by its loads, and however few the sums, each step waits four
                // cycles for the one before.
                let step = (m * vectors(self.n).max(1.3) * kernels.cycles).max(4.0)
                    + 0.5 * vectors(self.n);
                k * step
                    + 2.0 * m * vectors(self.n)
                    + gather(self.has_scattered_strips(tuning), m * k * packings)
                    + gather(self.b.col_stride != 1, k * n)
                    + gather(self.out.col_stride != 1, 2.0 * m * n)
            }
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
    /// Plans whichever of `sides`, a product and its transpose, is the quicker.
    pub(super) fn new(
        sides: &[Product<T>; 2],
        kernels: &'static Kernels<T>,
        tuning: &Tuning,
        machine: &Machine,
    ) -> Self {
        let small =
            sides.iter().find_map(|it| Some((it, Method::of_small(it, kernels.lanes, tuning)?)));
        let timed = |side, method| (Product::cycles(side, method, kernels, tuning), side, method);
        let (cycles, &product, method) = match small {
            Some((side, (method, _))) => timed(side, method),
            None => {
                let all =
                    sides.iter().flat_map(|it| [timed(it, Method::Tiles), timed(it, Method::Dots)]);
                let all = all
                    .filter(|&(_, side, method)| method != Method::Dots || side.n <= MAX_DOT_COLS);
                all.reduce(|best, next| if next.0 < best.0 { next } else { best })
                    .expect("there are sides")
            }
        };
        let Product { m, n, k, .. } = product;
        let elements = m as f32 * n as f32 + (m + n) as f32 * k as f32;
        let cycles = cycles + elements * size_of::<T>() as f32 / BYTES_PER_CYCLE;
        let streams = small.is_none()
            && method == Method::Tiles
            && m <= tuning.stream_rows
            && product.b.col_stride == 1;

        let mut plan = Self {
            product,
            kernels,
            method,
            kernel: method.kernel(kernels),
            cycles,
            depth: k,
            height: m,
            width: n,
            slices: 1,
            streams,
            pack_a: false,
            pack_b: small.is_some_and(|(_, (_, packs))| packs),
            stage_out: false,
        };
        match method {
            _ if small.is_some() => return plan,
            Method::Dots => plan.block_for_dots(tuning),
            _ if streams => plan.block_for_streaming(tuning, machine),
            _ => plan.block_for_tiles(tuning, machine),
        }

        // A small result with long sums gives threads little to share but `k`, and a streamed `b` is
        // best read in whole rows. Slicing also adds a level to long sums, which keeps them accurate.
        if k >= 2 * tuning.depth {
            let shortest = tuning.depth.max(if streams { 64 * m } else { 4 * m.max(n) });
            let most = (k / shortest)
                .min(MAX_PARTIAL_ELEMENTS / (m * n))
                .min((cycles / tuning.slice_cycles) as usize);
            plan.slices = 1 << most.clamp(1, MAX_SLICES).ilog2();
        }
        plan
    }

    fn block_for_dots(&mut self, tuning: &Tuning) {
        let Product { n, k, a, b, .. } = self.product;
        let near = tuning.near_bytes / size_of::<T>();
        (self.pack_a, self.pack_b) = (a.col_stride != 1, b.row_stride != 1);
        // A group of rows stays in L1 if it is packed, or is to be read for several columns.
        self.depth = k.min(if self.pack_a || n > 1 { near / dots::ROWS } else { near });
        if self.pack_a {
            self.height = dots::ROWS * (near / dots::ROWS / self.depth);
        }
    }

    /// `b` streams by, a few rows at a time, while `out` stays in L1.
    fn block_for_streaming(&mut self, tuning: &Tuning, machine: &Machine) {
        let Product { m, n, k, out, .. } = self.product;
        let near = machine.near() / size_of::<T>();
        self.width = (near / m).max(near / 4);
        if m == 1 && k >= 2 * tuning.stream_depth && n >= 4 * self.kernels.tile_cols {
            // Its one row of `out` may as well be in L2. Halving rows of 2500 cost an eighth in `f64`.
            (self.kernel, self.width) = (self.kernels.sweep, 4 * near);
        } else {
            self.depth = (tuning.near_bytes / size_of::<T>() / n)
                .clamp(tuning.stream_depth, tuning.depth)
                .min(k);
        }
        // Neighbouring tasks would otherwise prefetch each other's part of `out` on every pass,
        // which made 1 × 2048 × 2048 up to four times slower.
        self.stage_out = out.col_stride != 1 || k > 4 * tuning.stream_depth;
    }

    fn block_for_tiles(&mut self, tuning: &Tuning, machine: &Machine) {
        let Product { n, k, b, out, .. } = self.product;
        let Kernels { tile_rows, tile_cols, .. } = *self.kernels;
        let b_bytes =
            b.row_stride.unsigned_abs().max(n).saturating_mul(k).saturating_mul(size_of::<T>());
        // Leaving a `b` that fills L1 unpacked saved 7% on 64³ in `f64`.
        self.pack_b = b.col_stride != 1 || (b_bytes > 2 * machine.near() && n > tile_cols);
        self.pack_a = n > 2 * tile_cols && self.product.has_scattered_strips(tuning);
        self.stage_out = out.col_stride != 1;
        // Equal blocks, so that the last is not a sliver.
        self.depth = k.div_ceil(k.div_ceil(tuning.depth));
        self.width = machine.panel() / size_of::<T>() / self.depth.max(tuning.depth / 8);
        self.height =
            tile_rows * (8 * tuning.depth / self.depth).min(if self.pack_a { 8 } else { 64 });
    }
}
