//! Gathers and scatters: cutting the picked elements into runs, and sharing those among threads.

mod mover;
pub(crate) mod nonzero;

use std::mem::MaybeUninit;
use std::ops::Range;

use nd4j_api::backend::{Input, Op};

use crate::machine::{Machine, cost};
use crate::threads::{for_each_range, thread_count};
use crate::walk::{Lane, Operand, PerAxis, for_each_index};
use mover::{Indexed, Mover, Run, Steps};

/// The most picks in a run that is staged, or that crosses the rows.
const TILE: usize = 256;

/// A last axis shorter than this is not worth a run of its own.
const SHORT_AXIS: usize = 16;

/// The fewest bytes of each row that are worth a thread, which must read all the indices again.
const ROW_SHARE: usize = 512;

/// Writes the whole output.
///
/// # Safety
/// `op` is a gather, on the host.
pub(crate) unsafe fn gather(op: &Op<'_>, machine: &Machine) -> Option<()> {
    let (table, indices) = op.inputs().split_first()?;
    let (plain, mover) = (Operand::writing(op.output()), mover::load(table.dtype()));
    // SAFETY: the operands are a gather's, and the mover is for their type.
    unsafe {
        Picks::new(Operand::reading(table), table.shape(), plain, indices, mover, false)
            .run(machine)
    };
    Some(())
}

/// Updates the output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a scatter, on the host.
pub(crate) unsafe fn scatter(op: &Op<'_>, add: bool, machine: &Machine) -> Option<()> {
    let ((values, indices), table) = (op.inputs().split_first()?, op.output());
    let mover = if add { mover::add(table.dtype())? } else { mover::store(table.dtype()) };
    let (to, from) = (Operand::writing(table), Operand::reading(values));
    // SAFETY: the operands are a scatter's, and the mover is for their type.
    unsafe { Picks::new(to, table.shape(), from, indices, mover, true).run(machine) };
    Some(())
}

/// Elements of a table, each paired with one of a plain array.
struct Picks<'a> {
    shape: &'a [usize],
    table: Operand<'a>,
    plain: Operand<'a>,
    indices: PerAxis<(Operand<'a>, Indexed)>,
    mover: Mover,
    /// Whether the table is written, so that picks that may name one element must keep their order.
    writes: bool,
    /// Whether no index changes along the last axis, so that each names a whole row.
    by_rows: bool,
}

impl<'a> Picks<'a> {
    fn new(
        table: Operand<'a>,
        table_shape: &[usize],
        plain: Operand<'a>,
        indices: &'a [Input<'_>],
        mover: Mover,
        writes: bool,
    ) -> Self {
        let shape = indices[0].shape();
        let indexed = (shape.len()..)
            .map(|axis| Indexed { len: table_shape[axis], stride: table.stride(axis) });
        let indices: PerAxis<_> = indices.iter().map(Operand::reading).zip(indexed).collect();
        let by_rows = indices.iter().all(|(index, _)| index.stride(shape.len() - 1) == 0);
        Self { shape, table, plain, indices, mover, writes, by_rows }
    }

    /// Whether picks that differ on `axis` may run in any order.
    fn is_free(&self, axis: usize) -> bool {
        !self.writes || self.table.stride(axis) != 0
    }

    /// # Safety
    /// The operands are those of a checked plan, and the mover is for their type.
    unsafe fn run(&self, machine: &Machine) {
        let (rank, len) = (self.shape.len(), self.shape.iter().product::<usize>());
        let picks = if self.by_rows { len / self.shape[rank - 1] } else { len };
        let work = picks.saturating_mul(cost::PICK);
        let tasks = machine
            .tasks(work.saturating_add(len.saturating_mul(self.table.size * cost::PICKED_BYTE)), 1);
        let most = |axis: usize| match axis + 1 {
            _ if !self.is_free(axis) => 1,
            next if next < rank || rank == 1 => self.shape[axis],
            _ => (self.shape[axis] * self.table.size / ROW_SHARE).min(thread_count()),
        };
        let shares = (0..rank).rev().map(|axis| (axis, most(axis).min(tasks)));
        let (axis, tasks) = shares.max_by_key(|&(_, tasks)| tasks).expect("the rank is 1 or more");
        // SAFETY: the ranges are disjoint, and on a free axis they write different elements.
        for_each_range(self.shape[axis], tasks, &|range| unsafe { self.run_part(axis, range) });
    }

    /// Moves the picks whose index on `cut` is in `range`.
    ///
    /// # Safety
    /// As for `run`, and no other thread writes what these picks touch.
    unsafe fn run_part(&self, cut: usize, range: Range<usize>) {
        let mut shape = PerAxis::from_slice(self.shape);
        shape[cut] = range.len();
        let steps = |axis, len| Steps {
            len,
            table: self.table.stride(axis),
            plain: self.plain.stride(axis),
        };
        let last = shape.len() - 1;
        let row =
            steps(last, if self.by_rows { std::mem::replace(&mut shape[last], 1) } else { 1 });
        let inner = last.saturating_sub(self.by_rows.into());
        let crosses = inner > 0
            && shape[inner] < SHORT_AXIS.min(shape[inner - 1])
            && (self.is_free(inner) || self.is_free(inner - 1));
        let along = inner - usize::from(crosses);
        let (len, tile) =
            (shape[along], if crosses || self.indices.len() > 1 { TILE } else { shape[along] });
        shape[along] = len.div_ceil(tile);
        let mut first = shape.clone();
        let first = &mut first[..];
        for_each_index(&shape, 0..shape.iter().product(), |index| {
            first.iter_mut().zip(index).for_each(|(to, &from)| *to = from);
            first[along] *= tile;
            let picks = steps(along, tile.min(len - first[along]));
            first[cut] += range.start;
            // SAFETY: the run lies within the shape, and has at most `TILE` picks if it is staged.
            unsafe { self.run_along(first, along, picks, row) };
        });
    }

    /// # Safety
    /// As for `run_part`, for `picks` from `first` along `axis`, each of them the start of a `row`.
    #[inline]
    unsafe fn run_along(&self, first: &[usize], axis: usize, picks: Steps, row: Steps) {
        let (index, indexed) = &self.indices[0];
        let (table, plain) = (self.table.at(first), self.plain.at(first));
        let mut run = Run {
            table,
            plain,
            indices: Lane::of(index, first, axis),
            indexed: *indexed,
            picks,
            row,
        };
        let mut staged = [MaybeUninit::<i64>::uninit(); TILE];
        if self.indices.len() > 1 {
            // Several indices become one: the distance from the lowest element that they could name.
            let lowest: isize = self.indices.iter().map(|(_, indexed)| indexed.lowest()).sum();
            let staged = &mut staged[..picks.len];
            staged.fill(MaybeUninit::new(-lowest as i64));
            run.indices = Lane::from(staged.as_mut_ptr().cast::<i64>());
            for (index, indexed) in &self.indices {
                // SAFETY: both lanes hold a value for each pick.
                run.indices.zip(Lane::of(index, first, axis), picks.len, |_, sum, index| unsafe {
                    *sum += indexed.offset(*index) as i64;
                });
            }
            run.table = table.wrapping_offset(lowest * self.table.size as isize);
            run.indexed = Indexed { len: isize::MAX as usize, stride: 1 };
        }
        // SAFETY: any index of a single array stays within its axis, and staged ones are sums of such.
        unsafe { (self.mover)(&run) };
    }
}
