//! Record batches as matrices.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema};
use nd4j_buffer::DataType;

use super::{from_arrow, in_column, lists};
use crate::backend::{Engine, Written};
use crate::untyped::{Graph, Owned};
use crate::{Error, Layout, Order, Result};

pub(super) fn read(
    engine: &dyn Engine,
    batch: &RecordBatch,
    dtype: DataType,
    fill: Option<Graph<'static>>,
) -> Result<(Owned, Vec<String>)> {
    let (mut columns, mut names) = (Vec::new(), Vec::new());
    let all = batch.schema_ref().fields().iter().zip(batch.columns());
    for (field, column) in all.filter(|(field, _)| field.data_type().is_numeric()) {
        let values = lists::read(column).and_then(|column| match dtype.real().is_float() {
            true => column.cast(dtype, fill.clone()),
            false => column.exactly(dtype, fill.clone()),
        });
        columns.push(values.map_err(|error| in_column(error, field))?);
        names.push(field.name().clone());
    }
    let layout = Layout::dense([batch.num_rows(), columns.len()], Order::ColumnMajor)?;
    let matrix = match columns.len() {
        0 => return Err(Error::argument("arrow", "no column is numeric")),
        1 => columns.remove(0).into_owned(engine)?.reshaped(engine, layout.shape())?,
        _ => Owned::build(engine, dtype, layout, |matrix| {
            for (index, column) in columns.iter().enumerate() {
                let place = matrix.with_layout(matrix.layout().indexed(1, index as isize)?);
                column.values().eval_into(engine, place)?;
            }
            // SAFETY: every column was written.
            Ok(unsafe { Written::promise() })
        })?,
    };
    Ok((matrix, names))
}

pub(super) fn write(
    engine: &dyn Engine,
    matrix: &Owned,
    names: Vec<String>,
) -> Result<RecordBatch> {
    let shape = matrix.layout().shape();
    if shape.len() != 2 || shape[1] != names.len() {
        return Err(Error::shape(
            "arrow",
            shape,
            format!("is not a matrix of {} columns", names.len()),
        ));
    }
    let mut by_columns = matrix.clone().with_layout(matrix.layout().transposed());
    if matrix.layout().strides()[0] != 1 {
        by_columns = Graph::from(by_columns.input()).eval_row_major(engine)?;
    }
    let column = |index| {
        let layout = by_columns.layout().indexed(0, index as isize)?;
        lists::write(engine, &by_columns.clone().with_layout(layout))
    };
    let columns = (0..names.len()).map(column).collect::<Result<Vec<_>>>()?;
    let field =
        |(name, column): (_, &ArrayRef)| Field::new(name, column.data_type().clone(), false);
    let schema = Schema::new(names.into_iter().zip(&columns).map(field).collect::<Vec<_>>());
    let options = RecordBatchOptions::new().with_row_count(Some(shape[0]));
    RecordBatch::try_new_with_options(Arc::new(schema), columns, &options).map_err(from_arrow)
}
