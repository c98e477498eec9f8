//! The suites for index arrays and masks.

use nd4j_buffer::DataType;

use super::maps::shapes;
use super::sample::{LARGE_SHAPES, SMALL_SHAPES, Sample, Values};
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::Result;
use crate::backend::{Engine, Input, Written};
use crate::ops::selection::{Selection, nonzero};
use crate::ops::stored::Stored;
use crate::untyped::Graph;

/// Random indices into a table: a lane for each lane along an axis, or a list for each of one or two axes.
struct Picks {
    axis: usize,
    along: bool,
    indices: Vec<Sample>,
    /// The shape of what they pick.
    picked: Vec<usize>,
}

impl Picks {
    fn new(trial: &mut Trial<'_>, table: &[usize], along: bool) -> Result<Self> {
        let axis = trial.rng.usize(..table.len());
        let end =
            if along { axis + 1 } else { trial.rng.usize(axis + 1..=table.len().min(axis + 2)) };
        let count = [trial.rng.usize(1..=2 * table[axis])];
        let picked = [&table[..axis], &count, &table[end..]].concat();
        let shape = if along { &picked[..] } else { &count };
        let indices = table[axis..end]
            .iter()
            .map(|&len| trial.operand(DataType::I64, shape, Values::Indices(len)));
        Ok(Self { axis, along, indices: indices.collect::<Result<_>>()?, picked })
    }

    fn name(&self, verb: &str) -> String {
        format!("{verb} {} axis {}", if self.along { "along" } else { "from" }, self.axis)
    }

    fn selection<'a>(&self, engine: &dyn Engine, indices: &[Input<'a>]) -> Result<Selection<'a>> {
        let mut stored =
            indices.iter().map(|each| Stored::new(engine, each)).collect::<Result<Vec<_>>>()?;
        Ok(match self.along {
            true => Selection::Along(self.axis as isize, stored.remove(0)),
            false => Selection::Axes(self.axis as isize, stored),
        })
    }
}

/// Each shape that has an element to index, once for each way of picking.
fn tables(dtype: DataType) -> impl Iterator<Item = (&'static [usize], bool)> {
    let usable = shapes(dtype).filter(|shape| !shape.is_empty() && !shape.contains(&0));
    usable.flat_map(|shape| [(shape, false), (shape, true)])
}

pub(super) fn gathers(trial: &mut Trial<'_>) -> Result<()> {
    for &dtype in trial.types {
        for (shape, along) in tables(dtype) {
            let picks = Picks::new(trial, shape, along)?;
            let operands =
                [&[trial.operand(dtype, shape, Values::Wild)?], &picks.indices[..]].concat();
            trial.check(
                &picks.name("a gather"),
                &operands,
                Tolerance::Identical,
                &|engine, inputs| picks.selection(engine, &inputs[1..])?.read(engine, &inputs[0]),
            )?;
        }
    }
    Ok(())
}

pub(super) fn scatters(trial: &mut Trial<'_>) -> Result<()> {
    for &dtype in trial.types {
        for (shape, along) in tables(dtype) {
            let (picks, add) =
                (Picks::new(trial, shape, along)?, dtype != DataType::Bool && trial.rng.bool());
            let table_and_values = [
                trial.destination(dtype, shape)?,
                trial.operand(dtype, &picks.picked, Values::Moderate)?,
            ];
            let (name, operands) = (
                picks.name(if add { "an adding scatter" } else { "a scatter" }),
                [&table_and_values, &picks.indices[..]].concat(),
            );
            trial.check_in_place(
                &name,
                &operands,
                Tolerance::Equal,
                &|engine, inputs, table| {
                    picks.selection(engine, &inputs[2..])?.write(
                        engine,
                        table,
                        Graph::from(&inputs[1]),
                        add,
                    )?;
                    // SAFETY: the table held values from the start.
                    Ok(unsafe { Written::promise() })
                },
            )?;
        }
    }
    for shape in SMALL_SHAPES[1..].iter().chain(LARGE_SHAPES) {
        let mask = [trial.operand(DataType::Bool, shape, Values::Wild)?];
        trial.check("nonzero", &mask, Tolerance::Equal, &|engine, inputs| {
            nonzero(engine, &inputs[0])
        })?;
    }
    Ok(())
}
