//! Cuts a product into tasks, and each task into the blocks that kernels take.
//!
//! A task is a rectangle of `out`, and packs for itself what it needs. So tasks share nothing that is
//! written, and never wait for one another.

use std::ops::Range;

use nd4j_api::Number;

use super::block::Block;
use super::element::Kernels;
use super::pack::Packing;
use super::plan::{Method, Plan, TINY, Tuning};
use super::{Matrix, Product, dots};
use crate::machine::{Machine, cost};
use crate::scratch::with_scratch;
use crate::threads::{for_each_task, threads_at_hand};

/// Updates `out` with `a · b`. Integers wrap.
///
/// # Safety
/// `m`, `n`, `k` and `batch` are at least 1, and the kernels' instructions are available. Every element
/// of `a` and `b` is readable. Every element of `out` is writable, is initialised if it is to be added
/// to, and overlaps no other element of the three.
#[inline(always)]
pub(super) unsafe fn run<T: Number>(
    product: &Product<T>,
    kernels: &'static Kernels<T>,
    tuning: &Tuning,
    machine: &Machine,
) {
    let block = Block::of(product);
    // SAFETY: the caller vouches for the product, and the method was chosen for its layout.
    unsafe {
        match Method::of_small(product, kernels.lanes, tuning) {
            // All that `execute` would come to is this call.
            Some((method, false)) if product.batch == 1 => method.kernel(kernels)(&block),
            _ => execute(&block.product, kernels, tuning, machine),
        }
    }
}

/// What a product of a batch costs beyond its arithmetic: each of 100,000 3 × 3 × 1 took about 10 ns.
const ITEM_CYCLES: f32 = 30.0;

/// Plans, cuts the batch into runs or each product into cells, and shares those among threads.
///
/// # Safety
/// As for [`run`].
#[inline(never)]
unsafe fn execute<T: Number>(
    product: &Product<T>,
    kernels: &'static Kernels<T>,
    tuning: &Tuning,
    machine: &Machine,
) {
    let product @ Product { batch, .. } = product.simplified();
    let plan = Plan::new(&[product, product.transposed()], kernels, tuning, machine);
    let tasks = task_count((plan.cycles + ITEM_CYCLES) * batch as f32, machine);
    // Threads share out the batch if it is long enough, and otherwise each product in turn.
    let (runs, tasks_each) = if batch >= tasks { (tasks, 1) } else { (1, tasks) };
    let slices_suffice = plan.streams && tasks_each > 1 && plan.slices >= threads_at_hand();
    let cells =
        if slices_suffice || tasks_each == 1 { 1 } else { tasks_each.div_ceil(plan.slices) };
    let grid = Grid::new(&plan, cells, tuning, machine);
    share(runs, runs > 1, |run| {
        let items = share_of(batch, 1, runs, run);
        // SAFETY: each product of the batch is valid, and falls to one run.
        unsafe {
            if plan.method == Method::Tiny && !plan.pack_b {
                let product = Product { batch: items.len(), ..plan.product.item(items.start) };
                return (plan.kernel)(&Block::of(&product));
            }
            items.for_each(|index| {
                run_item(&plan, &plan.product.item(index), &grid, tasks_each > 1)
            });
        }
    });
}

/// How many tasks so many `cycles` are worth.
fn task_count(cycles: f32, machine: &Machine) -> usize {
    let work = (cycles * cost::CYCLE as f32) as usize;
    let affordable = match work / machine.grain {
        ..2 if machine.shares_little(work) => 2,
        wakings => wakings,
    };
    if affordable < 2 {
        return 1;
    }
    match threads_at_hand() {
        1 => 1,
        threads if affordable <= threads => affordable,
        // Several tasks each even out a late or slow thread, but each repeats some packing. From 128³
        // to 1024³, half or twice as many timed the same.
        threads => threads * (affordable / threads / 4).isqrt().clamp(1, 8),
    }
}

#[inline]
fn share(tasks: usize, threaded: bool, body: impl Fn(usize) + Sync) {
    if threaded { for_each_task(tasks, &body) } else { (0..tasks).for_each(body) }
}

/// The `index`th of `parts` nearly equal pieces of `0..len`, cut at multiples of `unit`.
#[inline]
fn share_of(len: usize, unit: usize, parts: usize, index: usize) -> Range<usize> {
    if parts == 1 {
        return 0..len;
    }
    let units = len.div_ceil(unit);
    let edge = |index: usize| len.min((index * (units / parts) + index.min(units % parts)) * unit);
    edge(index)..edge(index + 1)
}

/// `0..len` in steps of `size`.
fn chunks(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let from = move |start: usize| (start < len).then(|| start..len.min(start + size));
    std::iter::successors(from(0), move |chunk| from(chunk.end))
}

/// How `out` is divided into rectangles, none of them empty.
struct Grid {
    rows: usize,
    cols: usize,
    /// Rows are cut at multiples of this.
    row_unit: usize,
}

impl Grid {
    fn new<T>(plan: &Plan<T>, tasks: usize, tuning: &Tuning, machine: &Machine) -> Self {
        let Product { m, n, .. } = &plan.product;
        let Kernels { tile_rows, tile_cols, .. } = *plan.kernels;
        if plan.method == Method::Dots {
            return Self { rows: tasks.min(m.div_ceil(dots::ROWS)), cols: 1, row_unit: dots::ROWS };
        }
        let block = machine.panel() / size_of::<T>();
        if plan.method == Method::Tiny || tasks == 1 && *n <= plan.width && m * n <= block {
            return Self { rows: 1, cols: 1, row_unit: tile_rows };
        }
        // Cutting rows repeats the packing of `b`, and cutting columns the reading of `a`, which costs
        // about a quarter as much unless it is packed too. The best shape balances the two. With few
        // terms neither matters beside the writing of `out`, which goes fastest in whole rows.
        let panels = n.div_ceil(tile_cols);
        let fewest_cols = panels.div_ceil((plan.width / tile_cols).max(1));
        let weight = if plan.pack_a { 1 } else { 4 };
        let balanced = if plan.pack_b && plan.depth > tuning.depth / 8 {
            (tasks * weight * n / m).isqrt()
        } else {
            1
        };
        let cols = (1 << balanced.clamp(1, tasks).ilog2()).max(fewest_cols);
        let rows = tasks.div_ceil(cols).min(m.div_ceil(4 * tile_rows));
        let cols = cols.max(tasks.div_ceil(rows)).min(panels);
        // This bounds the scratch memory of a staged rectangle.
        let fewest_rows = if plan.stage_out { (m * n.div_ceil(cols)).div_ceil(block) } else { 1 };
        Self { rows: rows.max(fewest_rows).min(m.div_ceil(tile_rows)), cols, row_unit: tile_rows }
    }
}

/// Computes one product of the batch.
unsafe fn run_item<T: Number>(plan: &Plan<T>, item: &Product<T>, grid: &Grid, threaded: bool) {
    let Product { m, n, k, .. } = *item;
    let cells = grid.rows * grid.cols;
    let cell = |product: &Product<T>, index: usize, terms: Range<usize>| {
        let rows = share_of(m, grid.row_unit, grid.rows, index % grid.rows);
        let cols = share_of(n, plan.kernels.tile_cols, grid.cols, index / grid.rows);
        // SAFETY: the cells partition `product.out`, and each falls to one task.
        unsafe { run_cell(plan, &product.part(rows, cols, terms)) }
    };
    if plan.slices == 1 {
        return share(cells, threaded, |index| cell(item, index, 0..k));
    }
    let size = m * n;
    with_scratch(plan.slices * size, |partials: *mut T| {
        let slices = Product { batch_strides: [0, 0, size as isize], ..item.staged(partials) };
        share(plan.slices * cells, threaded, |task| {
            let slice = task / cells;
            cell(&slices.item(slice), task % cells, share_of(k, 1, plan.slices, slice));
        });
        // SAFETY: the tasks have ended, and between them wrote every partial result.
        let mut sums = unsafe { std::slice::from_raw_parts_mut(partials, plan.slices * size) };
        while sums.len() > size {
            let (low, high) = sums.split_at_mut(sums.len() / 2);
            low.iter_mut().zip(high).for_each(|(sum, other)| *sum = sum.plus(*other));
            sums = low;
        }
        // SAFETY: `sums` now holds the `m` × `n` results.
        unsafe { scatter(sums.as_ptr(), item) };
    });
}

/// Computes one rectangle of `out`.
unsafe fn run_cell<T: Number>(plan: &Plan<T>, cell: &Product<T>) {
    let kernels = plan.kernels;
    let dots = plan.method == Method::Dots;
    let staged = plan.stage_out;

    // Vector sizes are powers of two. The extra vector keeps rows out of each other's cache sets.
    let pitch = (plan.depth + 2 * kernels.lanes - 1) & !(kernels.lanes - 1);
    let panel_stride = plan.depth * kernels.tile_cols;
    let a_len = if plan.pack_a { plan.height.min(cell.m) * pitch } else { 0 };
    let b_len = match (plan.pack_b, dots) {
        (false, _) => 0,
        _ if plan.method == Method::Tiny => TINY * TINY,
        (true, true) => cell.n * pitch,
        (true, false) => cell.n.div_ceil(kernels.tile_cols) * panel_stride,
    };
    let out_len = if staged { cell.m * cell.n } else { 0 };

    // SAFETY: the chunks partition the cell's rows and terms, and the first terms initialise `out`.
    // The scratch has the three parts measured above, which are the most that any chunk needs.
    with_scratch(b_len + a_len + out_len, |packed_b: *mut T| unsafe {
        let (packed_a, stage) = (packed_b.add(b_len), packed_b.add(b_len + a_len));
        let pack = |from, rows, cols, to: *mut T, row_stride, panel_stride| {
            Packing { from, rows, cols, to, row_stride, panel_stride }.run(kernels)
        };
        let target = if staged { cell.staged(stage) } else { *cell };
        for terms in chunks(cell.k, plan.depth) {
            let mut b = Matrix { ptr: cell.b.at(terms.start, 0), ..cell.b };
            if plan.pack_b && dots {
                b = pack(b.transposed(), cell.n, terms.len(), packed_b, pitch, kernels.tile_cols)
                    .transposed();
            } else if plan.pack_b {
                // The panels of a tiny `b` lie side by side, and so make whole rows.
                let (down, across) = match plan.method {
                    Method::Tiny => (TINY, kernels.tile_cols),
                    _ => (kernels.tile_cols, panel_stride),
                };
                b = pack(b, terms.len(), cell.n, packed_b, down, across);
            }
            for rows in chunks(cell.m, plan.height) {
                let mut product = Product { b, ..target.part(rows, 0..cell.n, terms.clone()) };
                if plan.pack_a {
                    product.a =
                        pack(product.a, product.m, product.k, packed_a, pitch, kernels.tile_cols);
                }
                product.update.accumulate |= terms.start > 0;
                let panel_stride = plan.pack_b.then_some(panel_stride);
                (plan.kernel)(&Block { product, panel_stride });
            }
        }
        if staged {
            scatter(stage, cell);
        }
    });
}

/// Copies or adds a row-major result to `product.out`, along whichever axis is the closer knit there.
unsafe fn scatter<T: Number>(results: *const T, product: &Product<T>) {
    let Product { mut m, mut n, mut out, .. } = *product;
    let mut from = Matrix::row_major(results, n);
    if out.col_stride != 1
        && out.row_stride.unsigned_abs() < out.col_stride.unsigned_abs()
        && m >= n.min(8)
    {
        (m, n, from, out) = (n, m, from.transposed(), out.transposed());
    }
    for row in 0..m {
        // SAFETY: the caller vouches for `m` × `n` elements on both sides, which are apart.
        unsafe {
            let (to, results) = (out.at(row, 0), from.at(row, 0));
            let add = |to: *mut T, result: *const T| to.write((*to).plus(*result));
            match (from.col_stride == 1 && out.col_stride == 1, product.update.accumulate) {
                (true, false) => to.copy_from_nonoverlapping(results, n),
                (true, true) => (0..n).for_each(|col| add(to.add(col), results.add(col))),
                (false, false) => (0..n).for_each(|col| out.at(row, col).write(*from.at(row, col))),
                (false, true) => (0..n).for_each(|col| add(out.at(row, col), from.at(row, col))),
            }
        }
    }
}
