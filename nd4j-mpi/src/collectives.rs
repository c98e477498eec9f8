//! Moving arrays between ranks: whole, or by their rows.

use std::ops::Range;
use std::ptr;

use mpi::traits::CommunicatorCollectives;
use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::Communicator;
use crate::wire::{self, Room, Route};

impl Communicator {
    /// Overwrites every other rank's `array` with that of `root`.
    ///
    /// # Errors
    /// The ranks [disagree](Self), or `root` is none of them.
    #[doc(alias = "bcast")]
    pub fn broadcast<T: Element>(
        &self,
        root: usize,
        array: &mut impl CpuArrayMut<T>,
    ) -> Result<()> {
        let terms = self
            .check_root(root)
            .map(|()| format!("{} {:?} from rank {root}", T::DTYPE, array.shape()));
        let send = |first: *const T, len| {
            // SAFETY: each caller gives the elements that were agreed on, and may write them unless it is the root.
            unsafe {
                wire::broadcast(self, root, first.cast_mut().cast(), 0..len * size_of::<T>())
            };
        };
        if self.rank() == root {
            let own = self
                .agree_on("broadcast", terms.and_then(|terms| Ok((wire::packed(array)?, terms))))?;
            send(own.as_ptr(), own.len());
        } else if let Some(own) = array.as_mut_slice() {
            self.agree_on("broadcast", terms.map(|terms| ((), terms)))?;
            send(own.as_mut_ptr(), own.len());
        } else {
            let staged = terms.and_then(|terms| Ok((Array::<T>::zeros(array.shape())?, terms)));
            let mut staged = self.agree_on("broadcast", staged)?;
            send(staged.as_mut_ptr(), staged.len());
            array.assign(staged)?;
        }
        Ok(())
    }

    /// The ranks' arrays, joined in their order along the first axis, on `root` alone. Each has any number of rows.
    ///
    /// # Errors
    /// The ranks [disagree](Self) on the other axes, the arrays have no axes, or `root` is no rank.
    pub fn gather<T: Element>(
        &self,
        root: usize,
        rows: &impl CpuArray<T>,
    ) -> Result<Option<Array<T>>> {
        self.join("gather", Some(root), rows)
    }

    /// [`gather`](Self::gather), on every rank.
    ///
    /// # Errors
    /// As there.
    #[doc(alias = "allgather")]
    pub fn all_gather<T: Element>(&self, rows: &impl CpuArray<T>) -> Result<Array<T>> {
        Ok(self.join("all_gather", None, rows)?.expect("every rank is a root"))
    }

    fn join<T: Element>(
        &self,
        op: &'static str,
        root: Option<usize>,
        rows: &impl CpuArray<T>,
    ) -> Result<Option<Array<T>>> {
        let starts = self.starts(op, T::DTYPE, rows.shape())?;
        let prepare = || {
            root.map(|root| self.check_root(root)).transpose()?;
            let (shape, receives) = (
                with_rows(rows.shape(), starts[self.size()]),
                root.is_none_or(|root| root == self.rank()),
            );
            let room = receives.then(|| Room::<T>::new(&shape)).transpose()?;
            Ok((
                (wire::packed(rows)?, room),
                root.map_or(String::new(), |root| format!("to rank {root}")),
            ))
        };
        let (own, mut room) = self.agree_on(op, prepare())?;
        let (route, whole) = (
            root.map_or(Route::ToAll, Route::To),
            room.as_mut().map_or(ptr::null_mut(), Room::as_mut_ptr),
        );
        // SAFETY: the parts are as each rank told, are only read, and together fill the room.
        unsafe {
            wire::transfer(
                self,
                route,
                own.as_ptr().cast_mut().cast(),
                whole,
                &in_bytes::<T>(&starts, own.shape()),
            );
            room.map(|room| room.filled()).transpose()
        }
    }

    /// This rank's share of the rows of an array, which `whole` makes or lends on `root` alone.
    ///
    /// The shares are in the ranks' order, and differ by one row at most.
    ///
    /// # Errors
    /// `whole` fails or has no axes, the ranks [disagree](Self), or `root` is none of them.
    pub fn scatter<T: Element, A: CpuArray<T>>(
        &self,
        root: usize,
        whole: impl FnOnce() -> Result<A>,
    ) -> Result<Array<T>> {
        const OP: &str = "scatter";
        let make = || {
            self.check_root(root)?;
            let whole = (self.rank() == root).then(whole).transpose()?;
            whole.as_ref().map(|whole| check_rows(whole.shape())).transpose()?;
            Ok((whole, format!("{} from rank {root}", T::DTYPE)))
        };
        let whole = self.agree_on(OP, make())?;
        let lengths = whole.iter().flat_map(INDArray::shape).flat_map(|len| len.to_ne_bytes());
        let told = self.announce(root, &lengths.collect::<Vec<_>>());
        let shape: Vec<_> =
            told.as_chunks().0.iter().map(|&len| usize::from_ne_bytes(len)).collect();

        let starts = self.even_starts(shape[0]);
        let prepare = || {
            let room = Room::<T>::new(&with_rows(&shape, self.own(&starts).len()))?;
            Ok(((whole.as_ref().map(wire::packed).transpose()?, room), String::new()))
        };
        let (whole, mut room) = self.agree_on(OP, prepare())?;
        let whole =
            whole.as_ref().map_or(ptr::null_mut(), |whole| whole.as_ptr().cast_mut().cast());
        // SAFETY: the whole is of the shape that the root told and is only read, and a share fills the room.
        unsafe {
            wire::transfer(
                self,
                Route::From(root),
                room.as_mut_ptr(),
                whole,
                &in_bytes::<T>(&starts, &shape),
            );
            room.filled()
        }
    }

    /// Where each rank's rows start among all, and then their number. The ranks agree on the other axes.
    pub(crate) fn starts(
        &self,
        op: &'static str,
        dtype: DataType,
        shape: &[usize],
    ) -> Result<Vec<usize>> {
        let terms = check_rows(shape).map(|()| ((), format!("rows of {dtype} {:?}", &shape[1..])));
        let rows = shape.first().copied().unwrap_or(0);
        let ((), is_even) = self.agree_and_compare(op, terms, rows)?;
        let mut starts = [vec![0], vec![rows; self.size()]].concat();
        if !is_even {
            self.mpi().all_gather_into(&rows, &mut starts[1..]);
        }
        (1..starts.len())
            .for_each(|rank| starts[rank] = usize::saturating_add(starts[rank], starts[rank - 1]));
        // Every rank has the same numbers, and so the same error.
        nd4j_cpu::Layout::dense(with_rows(shape, starts[self.size()]), Order::RowMajor)
            .map_err(|error| error.within(op))?;
        Ok(starts)
    }

    pub(crate) fn even_starts(&self, rows: usize) -> Vec<usize> {
        let (each, extra) = (rows / self.size(), rows % self.size());
        (0..=self.size()).map(|rank| rank * each + rank.min(extra)).collect()
    }

    pub(crate) fn own(&self, starts: &[usize]) -> Range<usize> {
        starts[self.rank()]..starts[self.rank() + 1]
    }

    fn check_root(&self, root: usize) -> Result<()> {
        match root < self.size() {
            true => Ok(()),
            false => Err(Error::argument(
                "root",
                format!("there is no rank {root} among {}", self.size()),
            )),
        }
    }
}

fn check_rows(shape: &[usize]) -> Result<()> {
    if shape.is_empty() {
        Err(Error::shape("rows", shape, "has no axis for the rows"))
    } else {
        Ok(())
    }
}

pub(crate) fn with_rows(shape: &[usize], rows: usize) -> Vec<usize> {
    [&[rows], &shape[1..]].concat()
}

fn in_bytes<T>(starts: &[usize], shape: &[usize]) -> Vec<usize> {
    let row: usize = shape[1..].iter().product();
    starts.iter().map(|start| start * row * size_of::<T>()).collect()
}
