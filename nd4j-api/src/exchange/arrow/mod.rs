//! Arrow's arrays, fixed-shape tensors and record batches.
//!
//! ```
//! # use nd4j_api::doctest::*;
//! use nd4j_api::exchange::arrow::{Nulls, arrow_array::Float64Array};
//!
//! let column = Float64Array::from(vec![Some(1.0), None, Some(3.0)]);
//! assert!(Array::<f64>::from_arrow(&column, Nulls::Refuse).is_err());
//! assert_eq!(Array::from_arrow(&column, Nulls::Fill(0.0))?, array![1.0, 0.0, 3.0]);
//!
//! let batch = array![[1.0, 2.0], [3.0, 4.0]].to_record_batch(["x", "y"])?;
//! let (matrix, names) = Array::<f64>::from_record_batch(&batch, Nulls::Refuse)?;
//! assert_eq!((matrix.sum(), names.join(" ")), (10.0, "x y".into()));
//! # Ok::<(), Error>(())
//! ```
//!
//! Memory that is shared with Arrow is never written: an array copies itself first. Bools are always copied,
//! since Arrow keeps them as bits. It has no `bf16` and no complex numbers.

mod batch;
mod lists;
mod tensor;
mod values;

pub use arrow_array;
use arrow_array::{Array, ArrayRef, RecordBatch};
pub use arrow_schema;
use arrow_schema::Field;
use nd4j_buffer::Element;

use crate::error::ResultExt;
use crate::untyped::{Graph, Term};
use crate::{Error, HostBackend, INDArray, NdArray, Result};

/// What becomes of a null.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Nulls<T> {
    /// It is an error, which names its row.
    Refuse,
    /// This takes its place, in a copy. A null list is a list of these.
    Fill(T),
}

impl<T: Element> Nulls<T> {
    fn fill(self) -> Option<Graph<'static>> {
        match self {
            Self::Refuse => None,
            Self::Fill(value) => Some(Graph::new(Term::constant(value))),
        }
    }
}

impl<T: Element, B: HostBackend + Default> NdArray<T, B> {
    /// A vector over a primitive array. Each level of fixed-size lists is one more axis.
    ///
    /// # Errors
    /// It is of another kind, its elements are not of type `T`, or a null is refused.
    pub fn from_arrow(array: &dyn Array, nulls: Nulls<T>) -> Result<Self> {
        let backend = B::default();
        let column = lists::read(array).and_then(|column| column.exactly(T::DTYPE, nulls.fill()));
        let owned = column.and_then(|column| column.into_owned(&backend));
        Ok(Self::new(owned.within("from_arrow")?, backend))
    }

    /// [`from_arrow`](Self::from_arrow) for a column, which may also be of fixed-shape tensors. Their axes
    /// then follow that of the rows, in their logical order.
    ///
    /// # Errors
    /// As there, or the tensor's metadata is wrong.
    pub fn from_arrow_column(field: &Field, array: &dyn Array, nulls: Nulls<T>) -> Result<Self> {
        let shaped = Self::from_arrow(array, nulls).and_then(|flat| {
            let (owned, backend) = flat.into_owned();
            Ok(Self::new(tensor::read(field, owned)?, backend))
        });
        shaped.map_err(|error| in_column(error, field).within("from_arrow_column"))
    }

    /// A column-major copy of the numeric columns, and their names. Text, dates, bools and lists are left out.
    ///
    /// If `T` is a float or complex, any column is cast to it. A lone column of type `T` is not copied.
    ///
    /// # Errors
    /// No column is numeric, one is of decimals or cannot become `T`, or a null is refused.
    pub fn from_record_batch(batch: &RecordBatch, nulls: Nulls<T>) -> Result<(Self, Vec<String>)> {
        let backend = B::default();
        let read = batch::read(&backend, batch, T::DTYPE, nulls.fill());
        let (matrix, names) = read.within("from_record_batch")?;
        Ok((Self::new(matrix, backend), names))
    }
}

impl<T: Element, B: HostBackend> NdArray<T, B> {
    /// A vector as a primitive array, with a level of fixed-size lists for each further axis. It is copied
    /// unless it is row-major.
    ///
    /// # Errors
    /// The rank is 0, Arrow lacks the type, or a list would be longer than `i32::MAX`.
    pub fn to_arrow(&self) -> Result<ArrayRef> {
        lists::write(self.backend(), self.owned()).within("to_arrow")
    }

    /// A column of fixed-shape tensors, one for each index of the first axis. It is copied unless the tensors
    /// follow each other without gaps; pairs of their own axes may be swapped.
    ///
    /// # Errors
    /// As for [`to_arrow`](Self::to_arrow), or the rank is 1.
    pub fn to_arrow_tensor(&self, name: impl Into<String>) -> Result<(Field, ArrayRef)> {
        tensor::write(self.backend(), self.owned(), name.into()).within("to_arrow_tensor")
    }

    /// The columns of a matrix, under `names`. They are copied unless each is contiguous.
    ///
    /// # Errors
    /// It is not a matrix with a name for each column, or Arrow lacks the type.
    pub fn to_record_batch(
        &self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<RecordBatch> {
        let names = names.into_iter().map(Into::into).collect();
        batch::write(self.backend(), self.owned(), names).within("to_record_batch")
    }
}

fn in_column(error: Error, field: &Field) -> Error {
    error.at(format_args!("column {:?}", field.name()))
}

fn from_arrow(error: arrow_schema::ArrowError) -> Error {
    Error::other("arrow", error)
}
