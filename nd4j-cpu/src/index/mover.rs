//! The innermost loops of gathers and scatters.

use std::marker::PhantomData;
use std::slice;

use nd4j_api::{DataType, Number};

use crate::kernels::prefetch;
use crate::types::with_number;
use crate::walk::Lane;

/// Rows of at least this many elements are worth a loop that is set up to vectorise.
const LONG_ROW: usize = 8;

/// How many picks ahead indices and values are fetched. It saved a quarter of `add_at` and of `spmv`.
const AHEAD: usize = 512;

/// An axis of the table that is indexed. It is not empty.
#[derive(Clone, Copy, Debug)]
pub(super) struct Indexed {
    pub len: usize,
    pub stride: isize,
}

impl Indexed {
    /// How far `index` lies from the start of the axis. Whatever its value, that is on the axis.
    #[inline(always)]
    pub(super) fn offset(self, index: i64) -> isize {
        let position = (index as usize).wrapping_add(self.len & (index >> 63) as usize);
        position.min(self.len - 1) as isize * self.stride
    }

    /// The least of the offsets.
    pub(super) fn lowest(self) -> isize {
        self.offset(-1).min(0)
    }
}

/// An axis along which both sides move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Steps {
    pub len: usize,
    pub table: isize,
    pub plain: isize,
}

/// Picks that lie evenly on the plain side, each of them a row of one or more elements.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub table: *mut u8,
    pub plain: *mut u8,
    pub indices: Lane<i64>,
    pub indexed: Indexed,
    pub picks: Steps,
    pub row: Steps,
}

/// Moves the elements of a [`Run`] in order. They must be valid, and writable where it writes.
pub(super) type Mover = unsafe fn(&Run);

/// What is done with each pair of elements.
trait Action {
    type Item: Copy;

    /// # Safety
    /// Both are valid and distinct, though perhaps less aligned than `Item`.
    unsafe fn apply(table: *mut Self::Item, plain: *mut Self::Item);

    /// # Safety
    /// As for [`apply`](Self::apply), for `len` neighbours on each side.
    #[inline(always)]
    unsafe fn apply_to_row(table: *mut Self::Item, plain: *mut Self::Item, len: usize) {
        // SAFETY: the caller vouches for each pair.
        (0..len).for_each(|j| unsafe { Self::apply(table.add(j), plain.add(j)) });
    }
}

macro_rules! actions {
    ($($action:ident<T: $bound:ident> |$table:ident, $plain:ident| $to:ident <- $value:expr $(, copying $from:ident)?;)*) => {$(
        struct $action<T>(PhantomData<T>);

        impl<T: $bound> Action for $action<T> {
            type Item = T;

            #[inline(always)]
            unsafe fn apply($table: *mut T, $plain: *mut T) {
                // SAFETY: the caller vouches for both.
                unsafe { $to.write_unaligned($value) }
            }

            $(
                #[inline(always)]
                unsafe fn apply_to_row($table: *mut T, $plain: *mut T, len: usize) {
                    // SAFETY: the caller vouches for both rows.
                    unsafe { $to.cast::<u8>().copy_from_nonoverlapping($from.cast(), len * size_of::<T>()) }
                }
            )?
        }
    )*};
}
actions! {
    Load<T: Copy> |table, plain| plain <- table.read_unaligned(), copying table;
    Store<T: Copy> |table, plain| table <- plain.read_unaligned(), copying plain;
    Add<T: Number> |table, plain| table <- table.read_unaligned().plus(plain.read_unaligned());
}

macro_rules! by_size {
    ($action:ident, $dtype:expr) => {
        match $dtype.size() {
            1 => run::<$action<u8>>,
            2 => run::<$action<u16>>,
            4 => run::<$action<u32>>,
            8 => run::<$action<u64>>,
            16 => run::<$action<u128>>,
            size => unreachable!("no element has {size} bytes"),
        }
    };
}

pub(super) fn load(dtype: DataType) -> Mover {
    by_size!(Load, dtype)
}

pub(super) fn store(dtype: DataType) -> Mover {
    by_size!(Store, dtype)
}

pub(super) fn add(dtype: DataType) -> Option<Mover> {
    with_number!(dtype, T => run::<Add<T>>)
}

unsafe fn run<A: Action>(run: &Run) {
    let Run { indices, indexed, picks, row, .. } = *run;
    let table = Lane::<A::Item> { first: run.table.cast(), step: picks.table };
    let plain = Lane::<A::Item> { first: run.plain.cast(), step: picks.plain };
    // SAFETY: each offset is on the indexed axis, and the rest are the run's own steps.
    unsafe {
        let rows = (0..picks.len).map(move |i| {
            let first = table.at(i).wrapping_offset(indexed.offset(*indices.at(i)));
            (Lane { first, step: row.table }, Lane { first: plain.at(i), step: row.plain })
        });
        let short = |len: usize| {
            for (table, plain) in rows.clone() {
                // The constant bound lets this unroll instead of vectorising.
                (0..LONG_ROW - 1)
                    .filter(|&j| j < len)
                    .for_each(|j| A::apply(table.at(j), plain.at(j)));
            }
        };
        match row.len {
            1 if (table.step, plain.step, indices.step, indexed.stride) == (0, 1, 1, 1) => {
                let dense = Indexed { stride: 1, ..indexed };
                let (groups, rest) =
                    slice::from_raw_parts(indices.first, picks.len).as_chunks::<4>();
                let (values, mut plain) = (plain.first, plain.first);
                let mut next = |offset: isize| {
                    A::apply(table.first.offset(offset), plain);
                    plain = plain.add(1);
                };
                for (number, &group) in groups.iter().enumerate() {
                    prefetch::<1>(indices.first.wrapping_add(4 * number + AHEAD));
                    prefetch::<1>(values.wrapping_add(4 * number + AHEAD));
                    // Most indices count from the start, and need only this comparison.
                    match group.iter().all(|&index| (index as u64) < dense.len as u64) {
                        true => group.into_iter().for_each(|index| next(index as isize)),
                        false => group.into_iter().for_each(|index| next(dense.offset(index))),
                    }
                }
                rest.iter().for_each(|&index| next(dense.offset(index)));
            }
            1 => rows.for_each(|(table, plain)| A::apply(table.first, plain.first)),
            len @ ..LONG_ROW => short(len),
            len if (row.table, row.plain) == (1, 1) => {
                rows.for_each(|(table, plain)| A::apply_to_row(table.first, plain.first, len))
            }
            len => rows.for_each(|(table, plain)| {
                (0..len).for_each(|j| A::apply(table.at(j), plain.at(j)))
            }),
        }
    }
}
