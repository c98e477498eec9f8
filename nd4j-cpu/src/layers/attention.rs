//! Attention on blocks of queries and keys, with a running maximum and sum for each query.
//!
//! Vectors run along the queries. So the scores come out in the order in which the second product takes
//! its weights, and the softmax needs no sum across a vector.

use std::marker::PhantomData;
use std::ptr::{null, slice_from_raw_parts_mut};
use std::slice;

use nd4j_api::backend::kernel::Kernel;
use nd4j_api::backend::{MapOp, Op, PANEL, StepKind};
use nd4j_api::{DataType, Float};

use super::column::{Column, Run};
use super::tilers::{self, Tiler};
use crate::kernels::{Plane, Transfer};
use crate::machine::{Machine, cost};
use crate::scratch::with_scratch;
use crate::target::{self, Routine, array_of, end_group};
use crate::threads::for_each_share;
use crate::walk::{Operand, for_each_index};

/// The keys in a block. It orders sums.
const KEYS: usize = 132;

/// The queries that share one copy of a block of keys and values.
const QUERIES: usize = 256;

/// With fewer queries most lanes would idle, and the lowering's products with vectors are quicker.
const FEWEST: usize = 4;

/// With a longer query or value, a block would leave the cache.
const LONGEST: usize = 1024;

struct Plan<'a, T> {
    /// The queries, the keys, the values and the output.
    parts: [Operand<'a>; 4],
    mask: Option<(Operand<'a>, DataType)>,
    batch: &'a [usize],
    /// How many queries and keys there are, and the lengths of a key and of a value.
    sizes: [usize; 4],
    scale: T,
    causal: Option<usize>,
    tiler: Tiler,
    weigh: unsafe fn(&Scores<T>),
    exp: Kernel,
    machine: &'a Machine,
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is an attention of `T`, on the host.
pub(super) unsafe fn run<T: Float>(
    op: &Op<'_>,
    scale: f64,
    causal: Option<usize>,
    machine: &Machine,
) -> Option<()> {
    let (inputs, (batch, &[queries, value_len])) =
        (op.inputs(), op.output().shape().split_last_chunk()?);
    let &[keys, key_len] = inputs[1].shape().last_chunk()?;
    if queries < FEWEST || key_len.max(value_len) > LONGEST {
        return None;
    }
    let tiler = tilers::for_floats(T::DTYPE, queries, machine.level);
    let weigh = match tiler.width {
        4 => target::routine::<Weighing<T, 4>>(machine.level),
        8 => target::routine::<Weighing<T, 8>>(machine.level),
        _ => target::routine::<Weighing<T, 16>>(machine.level),
    };
    let plan = Plan {
        parts: [
            Operand::reading(&inputs[0]),
            Operand::reading(&inputs[1]),
            Operand::reading(&inputs[2]),
            Operand::writing(op.output()),
        ],
        mask: inputs.get(3).map(|mask| (Operand::reading(mask), mask.dtype())),
        batch,
        sizes: [queries, keys, key_len, value_len],
        scale: T::of(scale),
        causal,
        tiler,
        weigh,
        exp: machine.kernels.step(StepKind::Apply(MapOp::Exp), T::DTYPE, T::DTYPE)?.kernel,
        machine,
    };
    let (heads, blocks) = (batch.iter().product::<usize>(), queries.div_ceil(QUERIES));
    let tasks = machine.tasks(
        (heads * queries).saturating_mul(keys),
        (key_len + value_len + 32) * cost::TERM_BYTE * size_of::<T>(),
    );
    // SAFETY: the caller vouches for the operands, and each block of each head falls to one thread.
    for_each_share(heads * blocks, tasks, &|items| unsafe { plan.take(items, blocks) });
    Some(())
}

impl<T: Float> Plan<'_, T> {
    /// # Safety
    /// No other thread has the same item: one of a head's so many `blocks` of queries.
    unsafe fn take(&self, items: &mut dyn Iterator<Item = usize>, blocks: usize) {
        let ([queries, keys, key_len, value_len], width, size) =
            (self.sizes, self.tiler.width, size_of::<T>());
        let (copy, axis, most) =
            (self.machine.kernels.copier(size), self.batch.len(), KEYS.min(keys));
        // A tile's state is its queries, its results, its maxima and its sums, all in rows of its width.
        let (state, tiles) =
            ((key_len + value_len + 2) * width, QUERIES.min(queries).div_ceil(width));
        let lengths =
            [tiles * state, (most + 1) * width, most * width, most * key_len, most * value_len];
        let places =
            |count: usize, step: usize| Vec::from_iter((0..count).map(|row| (row * step) as isize));
        let (key_rows, value_rows, out_rows) =
            (places(most, key_len), places(value_len, 1), places(most.max(value_len), width));
        let (zeros, scales) = (vec![T::ZERO; width], vec![self.scale; width]);

        // SAFETY: the scratch has those five parts. The states and the mask start as zeros, and the rest is written
        // before it is read. Each copy and each column keeps within the sizes of the operation.
        with_scratch(lengths.iter().sum(), |states: *mut T| unsafe {
            let [scores, mask, dense_keys, dense_values] =
                [1, 2, 3, 4].map(|at| states.add(lengths[..at].iter().sum()));
            mask.write_bytes(0, lengths[2]);
            let attend = |head: &[usize], first: usize| {
                let matrix = |of: &Operand<'_>, row: usize, col: usize| {
                    Plane {
                        ptr: of.at(head),
                        row_stride: of.stride(axis),
                        col_stride: of.stride(axis + 1),
                    }
                    .from(row, col, of.size)
                };
                let across = |ptr: *mut T| Plane::dense(ptr.cast(), width).transposed();
                let end = queries.min(first + QUERIES);
                let tiles =
                    (first..end).step_by(width).zip((0..).map(|tile| states.add(tile * state)));
                let tiles = tiles.map(|(query, state)| {
                    (query, width.min(end - query), state, state.add(key_len * width))
                });
                for (query, height, own, results) in tiles.clone() {
                    own.write_bytes(0, state);
                    slice::from_raw_parts_mut(results.add(value_len * width), width)
                        .fill(-T::INFINITY);
                    copy(&Transfer {
                        to: across(own),
                        from: matrix(&self.parts[0], query, 0),
                        height,
                        width: key_len,
                    });
                }
                let seen =
                    |queries: usize| self.causal.map_or(keys, |past| keys.min(past + queries));
                for key in (0..seen(end)).step_by(KEYS) {
                    let dense = |of: &Operand<'_>, spare: *mut T, width: usize| {
                        let from = matrix(of, key, 0);
                        if (from.row_stride, from.col_stride) == (width as isize, 1) {
                            return from.ptr;
                        }
                        copy(&Transfer {
                            to: Plane::dense(spare.cast(), width),
                            from,
                            height: KEYS.min(seen(end) - key),
                            width,
                        });
                        spare.cast()
                    };
                    let (keys, values) = (
                        dense(&self.parts[1], dense_keys, key_len),
                        dense(&self.parts[2], dense_values, value_len),
                    );
                    for (query, height, own, results) in
                        tiles.clone().filter(|tile| seen(tile.0 + tile.1) > key)
                    {
                        let count = KEYS.min(seen(query + height) - key);
                        let runs = [key_len, count].map(|len| [Run { offset: 0, len }]);
                        let mut column = Column {
                            inputs: keys,
                            rows: &key_rows[..count],
                            runs: &runs[0],
                            step: 1,
                            out: scores.cast(),
                            out_rows: out_rows.as_ptr(),
                            weights: own.cast(),
                            term_stride: width,
                            panel_stride: PANEL,
                            panels: usize::MAX,
                            start: zeros.as_ptr().cast(),
                            scales: scales.as_ptr().cast(),
                            ahead: (values, 0),
                        };
                        (self.tiler.cover)(&column);

                        if let Some((given, _)) = &self.mask {
                            let transfer = Transfer {
                                to: across(mask),
                                from: matrix(given, query, key),
                                height,
                                width: count,
                            };
                            self.machine.kernels.copier(given.size)(&transfer);
                        }
                        (self.weigh)(&Scores {
                            all: slice_from_raw_parts_mut(scores, (count + 1) * width),
                            state: slice_from_raw_parts_mut(results, (value_len + 2) * width),
                            width,
                            mask: self.mask.map(|(_, dtype)| (mask.cast_const(), dtype)),
                            lead: self
                                .causal
                                .map_or(isize::MAX, |past| (past + query) as isize - key as isize),
                            exp: self.exp,
                        });

                        (column.inputs, column.rows, column.runs, column.step) =
                            (values, &value_rows[..], &runs[1], value_len as isize);
                        (column.weights, column.out, column.start, column.scales) =
                            (scores.cast(), results.cast(), null(), null());
                        (self.tiler.cover)(&column);
                    }
                }
                for (query, height, _, results) in tiles {
                    let (rows, rest) = slice::from_raw_parts_mut(results, (value_len + 2) * width)
                        .split_at_mut(value_len * width);
                    let sums = &mut rest[width..];
                    sums.iter_mut().for_each(|sum| {
                        *sum = if *sum == T::ZERO { T::ZERO } else { T::ONE / *sum }
                    });
                    rows.chunks_mut(width).for_each(|row| {
                        row.iter_mut().zip(&*sums).for_each(|(value, &by)| *value = *value * by)
                    });
                    copy(&Transfer {
                        to: matrix(&self.parts[3], query, 0),
                        from: across(results),
                        height,
                        width: value_len,
                    });
                }
            };
            // The last queries see the most keys, so they go first.
            items.for_each(|item| {
                for_each_index(self.batch, item / blocks..item / blocks + 1, |head| {
                    attend(head, (blocks - 1 - item % blocks) * QUERIES)
                })
            });
        });
    }
}

/// One tile's scores against a block of keys. Everything is in rows of the tile's `width`, and apart.
struct Scores<T> {
    /// A row for each key, and one more that need not be initialised.
    all: *mut [T],
    /// The results so far, then the maxima, then the sums.
    state: *mut [T],
    width: usize,
    /// A row for each key: of `T`, or of bytes for `bool`.
    mask: Option<(*const T, DataType)>,
    /// The last of these keys that the first query may see.
    lead: isize,
    exp: Kernel,
}

/// Turns scores into weights, and rescales the state to their maxima. It works on `N` queries at a time.
struct Weighing<T, const N: usize>(PhantomData<T>);

impl<T: Float, const N: usize> Routine for Weighing<T, N> {
    type Args = Scores<T>;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Scores { all, state, width, mask, lead, exp }: &Scores<T>) {
        let (hidden, len, each) = (-T::INFINITY, all.len() - width, width / N);
        // SAFETY: the caller vouches for the three, and the last row of scores is written before it is borrowed.
        let (all, state) = unsafe {
            all.cast::<T>().add(len).write_bytes(0, width);
            let scores = &mut (&mut *all)[..len];
            match mask {
                Some((flags, DataType::Bool)) => {
                    let flags = slice::from_raw_parts(flags.cast::<u8>(), len);
                    scores.iter_mut().zip(flags).for_each(|(score, &flag)| {
                        *score = if flag == 0 { hidden } else { *score }
                    });
                }
                Some((terms, _)) => scores
                    .iter_mut()
                    .zip(slice::from_raw_parts(terms, len))
                    .for_each(|(score, &term)| *score = *score + term),
                None => {}
            }
            (&mut *all, &mut *state)
        };
        for (key, row) in
            all[..len].chunks_mut(width).enumerate().skip(lead.saturating_add(1).max(0) as usize)
        {
            row[..width.min((key as isize - lead) as usize)].fill(hidden);
        }
        let state = state.as_chunks_mut::<N>().0;
        let (results, rest) = state.split_at_mut(state.len() - 2 * each);
        let (maxima, sums) = rest.split_at_mut(each);
        let rows = all.as_chunks_mut::<N>().0;
        let last = rows.len() - each;
        for part in 0..each {
            rows[last + part] = maxima[part];
            let larger = |most: [T; N], row: &[T; N]| {
                array_of(|lane| if row[lane] > most[lane] { row[lane] } else { most[lane] })
            };
            let mut most = maxima[part];
            for row in rows[part..last].iter().step_by(each) {
                most = larger(most, row);
                end_group();
            }
            let shift = most.map(|it| if it == hidden { T::ZERO } else { it });
            for row in rows[part..].iter_mut().step_by(each) {
                *row = array_of(|lane| row[lane] - shift[lane]);
                end_group();
            }
            maxima[part] = most;
        }
        let ptr = rows.as_mut_ptr().cast::<u8>();
        // SAFETY: a kernel may write over its operand.
        unsafe { exp(rows.len() * N, ptr, ptr, null(), null()) };
        for part in 0..each {
            let (factor, mut total) = (rows[last + part], [T::ZERO; N]);
            for row in rows[part..last].iter().step_by(each) {
                total = array_of(|lane| total[lane] + row[lane]);
                end_group();
            }
            sums[part] = array_of(|lane| sums[part][lane] * factor[lane] + total[lane]);
            for row in results[part..].iter_mut().step_by(each) {
                *row = array_of(|lane| row[lane] * factor[lane]);
                end_group();
            }
        }
    }
}
