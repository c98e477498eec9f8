//! Reading and writing the elements that indices or a mask name, without types.

use nd4j_buffer::DataType;

use super::index_array::{as_i64, check_range, first_outside};
use super::stored::{Stored, zeros};
use crate::args::{AxisSet, PerAxis, resolve_axis};
use crate::backend::{Engine, Input, OpKind, Output};
use crate::dispatch::execute;
use crate::lowering::reducer;
use crate::plan::Picks;
use crate::untyped::{Graph, Owned, Term, transfer};
use crate::{Error, Layout, Order, Result};

/// Which elements of an array are meant. Nothing in it has been checked.
pub(crate) enum Selection<'a> {
    /// One index array for each of the axes from the given one on.
    Axes(isize, Vec<Stored<'a>>),
    /// A lane of indices for each lane along the axis.
    Along(isize, Stored<'a>),
    /// A mask over the axes from the given one on.
    Mask(isize, Graph<'a>),
}

impl Selection<'_> {
    /// A row-major copy of the elements.
    pub(crate) fn read(self, engine: &dyn Engine, table: &Input<'_>) -> Result<Owned> {
        self.resolve(engine, table.layout(), &mut |picks| gathered(engine, table, picks))
    }

    /// Overwrites the elements with `values`, or adds those to them.
    pub(crate) fn write(
        self,
        engine: &dyn Engine,
        table: Output<'_>,
        values: Graph<'_>,
        add: bool,
    ) -> Result<()> {
        if add && table.dtype().is_half() {
            let mut wide = Graph::from(table.as_input()).widened().eval(engine)?;
            self.write(engine, wide.output(engine)?, values.widened(), add)?;
            return Graph::new(wide).cast(table.dtype()).eval_into(engine, table).map(drop);
        }
        let values = Stored::new(engine, values)?;
        self.resolve(engine, table.layout(), &mut |picks| {
            picks.scatter(engine, add, values.input(), &table)
        })
    }

    /// Checks the selection against `table`, and hands it to `then`.
    fn resolve<R>(
        self,
        engine: &dyn Engine,
        table: &Layout,
        then: &mut dyn FnMut(&Picks<'_>) -> Result<R>,
    ) -> Result<R> {
        match self {
            Self::Axes(first, indices) => {
                let first = resolve_axis(first, table.rank())?;
                let axes = first..first + indices.len();
                if axes.is_empty() || axes.end > table.rank() {
                    let rule =
                        format!("takes 1 to {} index arrays, not {}", table.rank(), axes.len());
                    return Err(Error::shape("index", table.shape(), rule));
                }
                let indices: PerAxis<_> = indices.iter().map(|each| each.input().clone()).collect();
                let picks = Picks::on_axes(table, axes.clone(), &indices)?;
                for (axis, indices) in axes.zip(&indices) {
                    check_range(engine, indices, axis, table.shape()[axis])?;
                }
                then(&picks)
            }
            Self::Along(axis, indices) => {
                let axis = resolve_axis(axis, table.rank())?;
                let picks = Picks::along_axis(table, axis, indices.input())?;
                check_range(engine, indices.input(), axis, table.shape()[axis])?;
                then(&picks)
            }
            Self::Mask(first, mask) => {
                let first = if first == 0 { 0 } else { resolve_axis(first, table.rank())? };
                let (table, mask) = masked_axes(engine, table, first, mask)?;
                let found = nonzero(engine, mask.input())?;
                let rank = mask.input().shape().len();
                let row = |axis| Ok(found.input().with_layout(found.layout().indexed(0, axis)?));
                let indices: PerAxis<_> = (0..rank as isize).map(row).collect::<Result<_>>()?;
                then(&Picks::on_axes(&table, first..first + rank, &indices)?)
            }
        }
    }
}

/// The table and its mask, with the masked axes made one where strides allow it.
fn masked_axes<'a>(
    engine: &dyn Engine,
    table: &Layout,
    first: usize,
    mask: Graph<'a>,
) -> Result<(Layout, Stored<'a>)> {
    let covered = mask.shape()?;
    let (before, rest) = table.shape().split_at(first);
    let Some(after) = rest.strip_prefix(&covered[..]) else {
        let rule = format!("the mask must match the array's axes from {first} on");
        return Err(Error::mismatch("mask", table.shape(), &covered, rule));
    };
    let len = [covered.iter().product()];
    let flat_shape = [before, &len, after].concat();
    crate::layout::check_shape(&flat_shape)?;
    let mask = Stored::new(engine, mask)?;
    let Some(flat_table) = table.reshaped(&flat_shape) else {
        return Ok((table.clone(), mask));
    };
    Ok((flat_table, mask.reshaped(engine, &len)?))
}

fn gathered(engine: &dyn Engine, table: &Input<'_>, picks: &Picks<'_>) -> Result<Owned> {
    let layout = Layout::row_major(picks.shape())?;
    Owned::build(engine, table.dtype(), layout, |output| picks.gather(engine, table, output))
}

/// The elements at `indices` on `axis`, which are known to be in range.
pub(crate) fn take(
    engine: &dyn Engine,
    table: &Input<'_>,
    axis: usize,
    indices: &Input<'_>,
) -> Result<Owned> {
    let picks = Picks::on_axes(table.layout(), axis..axis + 1, std::slice::from_ref(indices))?;
    gathered(engine, table, &picks)
}

/// The `[rank, count]` indices of the `true` elements of a mask of rank 1 or more.
pub(crate) fn nonzero(engine: &dyn Engine, mask: &Input<'_>) -> Result<Owned> {
    if !mask.layout().is_contiguous(Order::RowMajor) {
        return nonzero(engine, Graph::from(mask).eval_row_major(engine)?.input());
    }
    let layout = Layout::row_major(&[mask.shape().len(), count_true(engine, mask)?])?;
    Owned::build(engine, DataType::I64, layout, |output| {
        execute(engine, OpKind::Nonzero {}, std::slice::from_ref(mask), output)
    })
}

fn count_true(engine: &dyn Engine, mask: &Input<'_>) -> Result<usize> {
    let count =
        reducer::run(engine, mask.into(), &AxisSet::ALL, DataType::I64, &|all, it| all.count(it))?;
    let count = transfer::element::<i64>(engine, count.input(), 0)?;
    Ok(usize::try_from(count).unwrap_or(0).min(mask.layout().len()))
}

/// A vector with `values` at the positions of a permutation, `order`.
pub(super) fn unpermuted(
    engine: &dyn Engine,
    values: &Input<'_>,
    order: &Input<'_>,
) -> Result<Owned> {
    let mut result = zeros(engine, values.dtype(), values.shape())?;
    let picks = Picks::on_axes(result.layout(), 0..1, std::slice::from_ref(order))?;
    picks.scatter(engine, false, values, &result.output(engine)?)?;
    Ok(result)
}

pub(super) fn one_hot(
    engine: &dyn Engine,
    labels: &Input<'_>,
    classes: usize,
    dtype: DataType,
) -> Result<Owned> {
    let layout = Layout::row_major(&[labels.shape(), &[classes]].concat())?;
    let labels = as_i64(engine, Graph::from(labels))?;
    let labels = labels.input();
    if let Some(label) = first_outside(engine, labels, 0, classes as i64)? {
        return Err(Error::argument("one_hot", format!("label {label} is not in 0..{classes}")));
    }
    let mut result = zeros(engine, dtype, layout.shape())?;
    let column = labels.with_layout(labels.layout().expanded(-1)?);
    let one = Stored::new(engine, Term::number(1.0, dtype))?;
    let picks = Picks::along_axis(&layout, layout.rank() - 1, &column)?;
    picks.scatter(engine, false, one.input(), &result.output(engine)?)?;
    Ok(result)
}
