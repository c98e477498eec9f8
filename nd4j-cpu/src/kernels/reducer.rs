//! The kernels of each reduction, for each element type.

use std::ops::RangeInclusive;

use nd4j_api::backend::ReduceOp;
use nd4j_api::backend::kernel::Kernel;
use nd4j_api::{DataType, Element};

use super::Plane;
use super::fold::{Along, Combine, Count, Down, Max, Merging, Min, Narrow, Product, Squares, Sum};
use super::position::{Extreme, Find, FindDown, MergeFound};
use super::runs::EachRun;
use crate::level::VectorLevel;
use crate::target::{Baseline, Target, kernel, routine};
use crate::types::{with_number, with_ordered};

/// The results so far for several outputs. Only a search for positions uses `positions`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Partial {
    pub values: *mut u8,
    pub positions: *mut i64,
}

/// A reduction of each column of a tile. `from` must be `height` readable, dense rows, at most 256,
/// of `width` values, and `to` must have room for `width` results apart from them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Columns {
    pub to: Partial,
    pub from: Plane,
    pub height: usize,
    pub width: usize,
    /// The position of the first row among the reduced elements.
    pub first: i64,
    /// How much later each next row is.
    pub step: i64,
}

/// A reduction of each of `height` rows of a few values, which follow each other without gaps.
/// `from` must be readable, and `to` must have room for `height` results apart from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rows {
    pub to: *mut u8,
    pub from: *const u8,
    pub height: usize,
    /// One of [`WIDTHS`](Self::WIDTHS).
    pub width: usize,
}

impl Rows {
    pub(crate) const WIDTHS: RangeInclusive<usize> = 2..=4;
}

/// A reduction of each of some runs that follow each other. `from` must hold the values from the first
/// offset to the last, which ascend, and `to` must have room for the results apart from it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Runs {
    pub to: *mut u8,
    pub from: *const u8,
    pub offsets: *const [i64],
    /// The result for an empty run.
    pub empty: *const u8,
    /// The [`Reducer::along`] that long runs are given to.
    pub along: Kernel,
}

/// A merging of partial results. Both must hold `len` of them, and be apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Merge {
    pub into: Partial,
    pub from: Partial,
    pub len: usize,
}

/// The loops of one reduction on one type.
#[derive(Clone, Copy)]
pub(crate) struct Reducer {
    /// Writes the one result of a run: a value, or a position within the run.
    pub along: Kernel,
    pub down: unsafe fn(&Columns),
    pub merge: unsafe fn(&Merge),
    /// Only floats have it, which keeps builds short.
    pub narrow: Option<unsafe fn(&Rows)>,
    /// A search for positions lacks it.
    pub runs: Option<unsafe fn(&Runs)>,
}

impl Reducer {
    pub(crate) fn new(op: ReduceOp, dtype: DataType, level: VectorLevel) -> Option<Self> {
        macro_rules! each {
            ($with:ident, $make:ident, $way:ident) => {
                $with!(dtype, T => Self::$make::<$way<T>, { 32 / size_of::<T>() }>(level))
            };
        }
        match op {
            ReduceOp::Sum => each!(with_number, of_values, Sum),
            ReduceOp::Product => each!(with_number, of_values, Product),
            ReduceOp::Min => each!(with_ordered, of_values, Min),
            ReduceOp::Max => each!(with_ordered, of_values, Max),
            ReduceOp::ArgMin => each!(with_ordered, of_positions, Min),
            ReduceOp::ArgMax => each!(with_ordered, of_positions, Max),
            _ => None,
        }
    }

    /// The sum of the squares of the values, where there are loops for that.
    pub(crate) fn of_squares(dtype: DataType, level: VectorLevel) -> Option<Self> {
        match dtype {
            DataType::F32 => Some(Self::of_values::<Squares<f32>, 8>(level)),
            DataType::F64 => Some(Self::of_values::<Squares<f64>, 4>(level)),
            _ => None,
        }
    }

    /// The number of `true` values, as an `i64`.
    pub(crate) fn of_count(level: VectorLevel) -> Self {
        let (along, down) = (kernel::<Count>(level), routine::<Count>(level));
        Self { along, down, runs: None, ..Self::of_values::<Sum<u64>, 4>(level) }
    }

    fn of_values<C: Combine, const N: usize>(level: VectorLevel) -> Self {
        Self {
            along: kernel::<Along<C, N>>(level),
            down: routine::<Down<C>>(level),
            merge: routine::<Merging<C>>(level),
            runs: Some(if const { C::Value::DTYPE.is_float() } {
                routine::<EachRun<C, N>>(level)
            } else {
                Baseline::run::<EachRun<C, N>>
            }),
            narrow: if const { C::Value::DTYPE.is_float() } {
                Some(routine::<Narrow<C>>(level))
            } else {
                None
            },
        }
    }

    fn of_positions<E: Extreme, const N: usize>(level: VectorLevel) -> Self {
        Self {
            along: kernel::<Find<E, N>>(level),
            down: routine::<FindDown<E>>(level),
            merge: routine::<MergeFound<E>>(level),
            narrow: None,
            runs: None,
        }
    }
}
