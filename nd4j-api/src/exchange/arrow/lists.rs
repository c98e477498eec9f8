//! Axes as levels of fixed-size lists, and the nulls of each level.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, FixedSizeListArray};
use arrow_buffer::NullBuffer;
use arrow_schema::Field;
use nd4j_buffer::DataType;

use super::{from_arrow, values};
use crate::backend::Engine;
use crate::untyped::{Graph, Owned};
use crate::{Error, ErrorKind, Layout, Order, Result};

/// An Arrow array's values in their shape.
pub(super) struct Raw {
    values: Owned,
    /// One bit for each element, if any is null.
    nulls: Option<NullBuffer>,
}

/// Those values, with what is still to be done to them.
pub(super) struct Column {
    values: Owned,
    dtype: DataType,
    /// Which are valid, and what stands for the rest.
    gaps: Option<(Owned, Graph<'static>)>,
}

pub(super) fn read(array: &dyn Array) -> Result<Raw> {
    let mut shape = vec![array.len()];
    let (mut level, mut nulls) = (array, array.nulls().cloned());
    while let Some(list) = level.as_fixed_size_list_opt() {
        let size = list.value_length() as usize;
        shape.push(size);
        level = list.values();
        nulls = NullBuffer::union(nulls.map(|outer| outer.expand(size)).as_ref(), level.nulls());
    }
    let values = Owned::from_buffer(values::read(level)?, Layout::row_major(&shape)?)?;
    Ok(Raw { values, nulls: nulls.filter(|nulls| nulls.null_count() > 0) })
}

impl Raw {
    pub(super) fn exactly(
        self,
        expected: DataType,
        fill: Option<Graph<'static>>,
    ) -> Result<Column> {
        match self.values.input().dtype() {
            found if found == expected => self.cast(expected, fill),
            found => Err(Error::new("arrow", ErrorKind::DataType { expected, found })),
        }
    }

    pub(super) fn cast(self, dtype: DataType, fill: Option<Graph<'static>>) -> Result<Column> {
        let layout = self.values.layout();
        let gaps = match (self.nulls, fill) {
            (None, _) => None,
            (Some(nulls), Some(fill)) => {
                Some((Owned::from_buffer(values::unpack(nulls.inner())?, layout.clone())?, fill))
            }
            (Some(nulls), None) => {
                let first = nulls.iter().take_while(|&is_valid| is_valid).count();
                let row = first / (layout.len() / layout.shape()[0]);
                let text = format!("row {row} has a null: give `Nulls::Fill` a value for it");
                return Err(Error::argument("arrow", text));
            }
        };
        Ok(Column { values: self.values, dtype, gaps })
    }
}

impl Column {
    pub(super) fn values(&self) -> Graph<'_> {
        let values = Graph::from(self.values.input()).cast(self.dtype);
        match &self.gaps {
            Some((valid, fill)) => Graph::from(valid.input()).select(values, fill.clone()),
            None => values,
        }
    }

    /// Row-major, and Arrow's own memory if nothing is to be done.
    pub(super) fn into_owned(self, engine: &dyn Engine) -> Result<Owned> {
        match self.gaps.is_none() && self.dtype == self.values.input().dtype() {
            true => Ok(self.values),
            false => self.values().eval_row_major(engine),
        }
    }
}

pub(super) fn write(engine: &dyn Engine, array: &Owned) -> Result<ArrayRef> {
    let shape = array.layout().shape();
    if shape.is_empty() {
        return Err(Error::shape("arrow", shape, "has no axis for the rows"));
    }
    if shape[1..].iter().any(|&len| i32::try_from(len).is_err()) {
        return Err(Error::shape("arrow", shape, format!("a list holds at most {}", i32::MAX)));
    }
    let mut level = match array.layout().is_contiguous(Order::RowMajor) {
        true => values::write(array)?,
        false => values::write(&Graph::from(array.input()).eval_row_major(engine)?)?,
    };
    for axis in (1..shape.len()).rev() {
        let item = Arc::new(Field::new_list_field(level.data_type().clone(), false));
        let (size, len) = (shape[axis] as i32, shape[..axis].iter().product());
        let lists = FixedSizeListArray::try_new_with_length(item, size, level, None, len);
        level = Arc::new(lists.map_err(from_arrow)?);
    }
    Ok(level)
}
