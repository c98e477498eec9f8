//! Sorting and searching.
//!
//! A lane is sorted as integer keys, in scratch memory. Equal keys cannot be told apart, and a key
//! for an argsort ends in its position, so a quick, unstable sort of keys gives a stable result.

mod key;
mod lane;
mod quick;
pub(crate) mod search;
mod select;
#[cfg(target_arch = "x86_64")]
mod vector;

use std::sync::OnceLock;

use nd4j_api::Result;
use nd4j_api::backend::{HostMemoryStrategy, MemoryStrategy, Op};
use nd4j_api::buffer::MemoryWorkspace;

use crate::machine::{Machine, cost};
use crate::threads::{for_each_range, thread_count};
use crate::types::with_ordered;
use crate::walk::{Lane, Operand, for_each_index};
use key::Sortable;
use lane::Sort;
use select::Select;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Errors
/// There is no memory for the keys.
///
/// # Safety
/// `op` is a sort, on the host.
pub(crate) unsafe fn sort(
    op: &Op<'_>,
    descending: bool,
    positions: bool,
    machine: &Machine,
) -> Result<Option<()>> {
    let last = op.output().shape().len() - 1;
    let sort = Sort {
        len: op.inputs()[0].shape()[last],
        keep: op.output().shape()[last],
        descending,
        machine: *machine,
    };
    let Some(kernel) = with_ordered!(op.inputs()[0].dtype(), T => kernel::<T>(positions)) else {
        return Ok(None);
    };
    let size = op.inputs()[0].dtype().size();
    let can_share = !if positions { sort.keeps_few() } else { sort.is_counted(size) };
    // SAFETY: the kernel is for these types, and is given one lane of each and the scratch that it asks for.
    for_each_lane(
        op,
        machine,
        can_share,
        sort.scratch_bytes(positions, size),
        &|from, to, scratch| unsafe { kernel(&sort, from, to, scratch) },
    )
}

/// As [`sort`], for a partition.
///
/// # Safety
/// `op` is a partition at these `ranks`, on the host.
pub(crate) unsafe fn partition(
    op: &Op<'_>,
    ranks: &[usize],
    whole: bool,
    machine: &Machine,
) -> Result<Option<()>> {
    let (values, last) = (&op.inputs()[0], op.output().shape().len() - 1);
    let select = Select { len: values.shape()[last], ranks, whole, machine };
    let Some(kernel) =
        with_ordered!(values.dtype(), T => Select::run::<T> as unsafe fn(&_, _, _, _))
    else {
        return Ok(None);
    };
    let bytes = select.len.saturating_mul(values.dtype().size().max(size_of::<i32>()));
    // SAFETY: the kernel is for this type, and is given one lane of each and room for a key for each element.
    for_each_lane(op, machine, true, bytes, &|from, to, scratch| unsafe {
        kernel(&select, from, to, scratch)
    })
}

/// Calls `each` with a lane of the input, its lane of the output, and so many `bytes` of its own. If it
/// `can_share` one lane among threads, a few long lanes are given to it one at a time.
fn for_each_lane(
    op: &Op<'_>,
    machine: &Machine,
    can_share: bool,
    bytes: usize,
    each: &(dyn Fn(Lane<u8>, Lane<u8>, *mut u8) + Sync),
) -> Result<Option<()>> {
    let (from, to) = (Operand::reading(&op.inputs()[0]), Operand::writing(op.output()));
    let (&len, batch) = op.inputs()[0].shape().split_last().expect("there are lanes");
    let lanes: usize = batch.iter().product();
    let alone = can_share && lanes < 2 * thread_count() && machine.shares_sort(len);
    let tasks = if alone { 1 } else { machine.tasks(lanes * len, cost::SORT) };
    let failure = OnceLock::new();
    for_each_range(lanes, tasks, &|range| match MemoryWorkspace::outside(|| {
        HostMemoryStrategy.alloc(bytes)
    })
    .map(|memory| memory.into_block())
    {
        Ok(scratch) => for_each_index(batch, range, |index| {
            let [from, to] = [&from, &to].map(|side| Lane::of(side, index, batch.len()));
            each(from, to, scratch.as_ptr());
        }),
        Err(error) => _ = failure.set(error),
    });
    failure.into_inner().map_or(Ok(Some(())), |error| Err(error.into()))
}

/// Sorts one lane into another, whose steps count their own elements, with room for the keys.
type Kernel = unsafe fn(&Sort, Lane<u8>, Lane<u8>, *mut u8);

fn kernel<T: Sortable>(positions: bool) -> Kernel {
    // SAFETY: a kernel's caller promises lanes of these types, and the room that the sort asks for.
    unsafe {
        match positions {
            true => |sort, from, to, scratch| {
                sort.positions::<T>(from.cast(), to.cast(), scratch.cast())
            },
            false => {
                |sort, from, to, scratch| sort.values::<T>(from.cast(), to.cast(), scratch.cast())
            }
        }
    }
}
