//! Sorting and searching.
//!
//! A lane is sorted as integer keys, in scratch memory. Equal keys cannot be told apart, and a key
//! for an argsort ends in its position, so a quick, unstable sort of keys gives a stable result.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod key;
mod lane;
mod quick;
pub(crate) mod search;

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
    let (from, to) = (Operand::reading(&op.inputs()[0]), Operand::writing(op.output()));
    let batch = &op.output().shape()[..last];
    let lanes: usize = batch.iter().product();
    // A few long lanes share out better one at a time.
    let alone = lanes < 2 * thread_count()
        && machine.shares_sort(sort.len)
        && !if positions { sort.keeps_few() } else { sort.is_counted(from.size) };
    let tasks = if alone { 1 } else { machine.tasks(lanes * sort.len, cost::SORT) };
    let failure = OnceLock::new();
    for_each_range(lanes, tasks, &|range| {
        let bytes = sort.scratch_bytes(positions, from.size);
        match MemoryWorkspace::outside(|| HostMemoryStrategy.alloc(bytes))
            .map(|memory| memory.into_block())
        {
            Ok(scratch) => for_each_index(batch, range, |index| {
                let [from, to] = [&from, &to].map(|side| Lane::of(side, index, last));
                // SAFETY: the kernel is for these types, and the lane and the scratch are this task's.
                unsafe { kernel(&sort, from, to, scratch.as_ptr()) };
            }),
            Err(error) => _ = failure.set(error),
        }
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
