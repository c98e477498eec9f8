//! Moving bytes with MPI, whose counts are of 32 bits.
//!
//! Each function is called by every rank, after an agreement on its sizes. An error within MPI ends the job, so
//! no status is read.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;

use mpi::ffi;
use mpi::raw::AsRaw;
use nd4j_cpu::Layout;
use nd4j_cpu::buffer::{Block, DataBuffer};
use nd4j_cpu::prelude::*;

use crate::Communicator;

/// The most bytes in one message.
const MESSAGE: usize = 1 << 30;

/// `bytes` in messages: where each starts, and its length.
pub(crate) fn messages(bytes: Range<usize>) -> impl Iterator<Item = (usize, i32)> {
    bytes.clone().step_by(MESSAGE).map(move |start| (start, MESSAGE.min(bytes.end - start) as i32))
}

/// An array's elements in row-major order, copied only if they are not.
pub(crate) fn packed<T: Element>(array: &impl CpuArray<T>) -> Result<ArrayView<'_, T>> {
    if array.as_slice().is_some() {
        return Ok(array.view());
    }
    let mut copy = Array::zeros(array.shape())?;
    copy.assign(array.view())?;
    Ok(copy.into_guarded_view(()))
}

/// Room for an array that is about to arrive. Zeroing it would cost as much as a fifth of the transfer.
pub(crate) struct Room<T> {
    block: Block,
    layout: Layout,
    element: PhantomData<T>,
}

impl<T: Element> Room<T> {
    pub(crate) fn new(shape: &[usize]) -> Result<Self> {
        let layout = Layout::dense(shape, Order::RowMajor)?;
        Ok(Self {
            block: Block::uninit(T::DTYPE.byte_len(layout.len())?)?,
            layout,
            element: PhantomData,
        })
    }

    pub(crate) fn as_mut_ptr(&mut self) -> *mut u8 {
        self.block.as_ptr()
    }

    /// # Safety
    /// Every element has been written, with a value of `T`.
    pub(crate) unsafe fn filled(self) -> Result<Array<T>> {
        // SAFETY: the block is aligned, has no other handle, and the caller vouches for its values.
        let buffer = unsafe { DataBuffer::from_block(self.block, T::DTYPE) };
        Array::from_buffer(buffer.into_typed()?, self.layout)
    }
}

/// # Safety
/// The range `bytes` from `base` may be read on `root`, and written elsewhere.
pub(crate) unsafe fn broadcast(
    ranks: &Communicator,
    root: usize,
    base: *mut u8,
    bytes: Range<usize>,
) {
    for (start, count) in messages(bytes) {
        // SAFETY: the message lies within the range.
        unsafe {
            ffi::MPI_Bcast(
                base.add(start).cast(),
                count,
                ffi::RSMPI_UINT8_T,
                root as i32,
                ranks.mpi().as_raw(),
            )
        };
    }
}

/// Which way the ranks' parts move.
#[derive(Clone, Copy)]
pub(crate) enum Route {
    ToAll,
    To(usize),
    From(usize),
}

/// Moves between each rank's `part` and a `whole`, in which rank `r`'s is `bounds[r]..bounds[r + 1]`.
///
/// # Safety
/// Both are of those sizes and apart, and the one that receives may be written. `whole` is needed only on the
/// ranks that the route names.
pub(crate) unsafe fn transfer(
    ranks: &Communicator,
    route: Route,
    part: *mut u8,
    whole: *mut u8,
    bounds: &[usize],
) {
    if i32::try_from(bounds[ranks.size()]).is_err() {
        // SAFETY: the caller makes the same promise.
        return unsafe { transfer_in_turn(ranks, route, part, whole, bounds) };
    }
    let starts: Vec<_> = bounds.iter().map(|&start| start as i32).collect();
    let counts: Vec<_> = starts.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let (own, raw) = (counts[ranks.rank()], ranks.mpi().as_raw());
    // MPI's calls for equal parts are up to half as quick again.
    let is_even = counts.iter().all(|&count| count == own);
    let (part, whole, counts, starts) =
        (part.cast::<c_void>(), whole.cast::<c_void>(), counts.as_ptr(), starts.as_ptr());
    // SAFETY: the lists have a number for each rank, and describe the caller's memory.
    unsafe {
        let byte = ffi::RSMPI_UINT8_T;
        match route {
            Route::ToAll if is_even => ffi::MPI_Allgather(part, own, byte, whole, own, byte, raw),
            Route::To(root) if is_even => {
                ffi::MPI_Gather(part, own, byte, whole, own, byte, root as i32, raw)
            }
            Route::From(root) if is_even => {
                ffi::MPI_Scatter(whole, own, byte, part, own, byte, root as i32, raw)
            }
            Route::ToAll => ffi::MPI_Allgatherv(part, own, byte, whole, counts, starts, byte, raw),
            Route::To(root) => {
                ffi::MPI_Gatherv(part, own, byte, whole, counts, starts, byte, root as i32, raw)
            }
            Route::From(root) => {
                ffi::MPI_Scatterv(whole, counts, starts, byte, part, own, byte, root as i32, raw)
            }
        };
    }
}

/// [`transfer`] for a whole that MPI's offsets cannot span: one rank after another.
unsafe fn transfer_in_turn(
    ranks: &Communicator,
    route: Route,
    part: *mut u8,
    whole: *mut u8,
    bounds: &[usize],
) {
    let (me, raw) = (ranks.rank(), ranks.mpi().as_raw());
    for (rank, &[start, end]) in bounds.array_windows().enumerate() {
        let place = whole.wrapping_add(start);
        let ((sender, from), (receiver, to)) = match route {
            Route::ToAll => ((rank, part), (rank, place)),
            Route::To(root) => ((rank, part), (root, place)),
            Route::From(root) => ((root, place), (rank, part)),
        };
        // SAFETY: each rank touches only its own part, and that part's place in a whole that it has.
        unsafe {
            for (at, count) in messages(0..end - start) {
                let (from, to, byte) =
                    (from.wrapping_add(at), to.wrapping_add(at), ffi::RSMPI_UINT8_T);
                match (me == sender, me == receiver) {
                    (true, true) => to.copy_from_nonoverlapping(from, count as usize),
                    (true, false) => {
                        _ = ffi::MPI_Send(from.cast(), count, byte, receiver as i32, 0, raw)
                    }
                    (false, true) => {
                        _ = ffi::MPI_Recv(
                            to.cast(),
                            count,
                            byte,
                            sender as i32,
                            0,
                            raw,
                            ffi::RSMPI_STATUS_IGNORE,
                        )
                    }
                    (false, false) => {}
                }
            }
            if let Route::ToAll = route {
                broadcast(ranks, rank, whole, start..end);
            }
        }
    }
}
