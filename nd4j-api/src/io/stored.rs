//! Arrays as formats see them: untyped, so that each format is compiled once.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use nd4j_buffer::{DataBuffer, DataType, DataView, Element};

use super::file::{buffered, write_atomically};
use crate::backend::{Engine, Input};
use crate::error::ResultExt;
use crate::untyped::{Graph, transfer};
use crate::{
    AnyArray, Backend, Error, ErrorKind, INDArray, Layout, NdArray, NdView, NdViewMut, Order,
    Result,
};

/// An array that has been read.
#[derive(Debug)]
pub struct Stored {
    pub(super) buffer: DataBuffer,
    pub(super) layout: Layout,
}

/// What can be read.
#[diagnostic::on_unimplemented(
    note = "name the array's type, as in `Array<f32>`, or `AnyArray<Cpu>`"
)]
pub trait Target: Sized {
    /// The element type that a file must have, if any.
    const DTYPE: Option<DataType>;
    /// The element type that text is read as.
    const TEXT_DTYPE: DataType;

    fn from_stored(stored: Stored) -> Result<Self>;

    /// The same, of any element type.
    fn cast_from(stored: Stored) -> Result<Self> {
        Self::from_stored(stored)
    }
}

impl<B: Backend + Default> Target for AnyArray<B> {
    const DTYPE: Option<DataType> = None;
    const TEXT_DTYPE: DataType = DataType::F64;

    fn from_stored(stored: Stored) -> Result<Self> {
        Self::from_buffer(stored.buffer, stored.layout)
    }
}

impl<T: Element, B: Backend + Default> Target for NdArray<T, B> {
    const DTYPE: Option<DataType> = Some(T::DTYPE);
    const TEXT_DTYPE: DataType = T::DTYPE;

    fn from_stored(stored: Stored) -> Result<Self> {
        AnyArray::from_stored(stored)?.into_typed()
    }

    fn cast_from(stored: Stored) -> Result<Self> {
        let array = AnyArray::<B>::from_stored(stored)?;
        if array.dtype() == T::DTYPE {
            return array.into_typed();
        }
        let values = Graph::from(array.owned().input()).cast(T::DTYPE).eval(array.backend())?;
        Ok(Self::new(values, array.backend().clone()))
    }
}

/// Refuses another element type from the header alone.
pub(super) fn check_dtype(wanted: Option<DataType>, found: DataType) -> Result<()> {
    match wanted.filter(|&wanted| wanted != found) {
        Some(expected) => Err(Error::new("read", ErrorKind::DataType { expected, found })),
        None => Ok(()),
    }
}

/// An array that is to be written.
#[derive(Clone, Copy, Debug)]
pub struct Elements<'a> {
    input: &'a Input<'a>,
    engine: &'a dyn Engine,
}

type Visit<'a> = &'a mut dyn FnMut(DataView<'_>) -> Result<()>;

impl<'a> Elements<'a> {
    pub(super) fn dtype(self) -> DataType {
        self.input.dtype()
    }

    pub(super) fn layout(self) -> &'a Layout {
        self.input.layout()
    }

    /// Column-major if that, and only that, needs no copy.
    pub(super) fn order(self) -> Order {
        let mut orders = [Order::RowMajor, Order::ColumnMajor].into_iter();
        orders.find(|&order| self.layout().is_contiguous(order)).unwrap_or_default()
    }

    /// Lends all the elements as one run in `order`.
    pub(super) fn in_order(self, order: Order, visit: Visit<'_>) -> Result<()> {
        match order {
            Order::RowMajor => transfer::lend_row_major(self.engine, self.input, visit)?,
            Order::ColumnMajor => self.rearranged(self.layout().transposed(), visit),
        }
    }

    /// Lends all the elements as one run, whose `axes` are given slowest first.
    pub(super) fn permuted(self, axes: &[usize], visit: Visit<'_>) -> Result<()> {
        self.rearranged(self.layout().select_axes(axes.iter().copied()), visit)
    }

    fn rearranged(self, layout: Layout, visit: Visit<'_>) -> Result<()> {
        transfer::lend_row_major(self.engine, &self.input.with_layout(layout), visit)?
    }
}

/// What can be written.
pub trait Source {
    fn to_elements(&self) -> Elements<'_>;
}

impl<A: INDArray> Source for A {
    fn to_elements(&self) -> Elements<'_> {
        Elements { input: self.raw_input(), engine: self.backend() }
    }
}

impl<B: Backend> Source for AnyArray<B> {
    fn to_elements(&self) -> Elements<'_> {
        Elements { input: self.owned().input(), engine: self.backend() }
    }
}

macro_rules! borrowed {
    ($([$($generics:tt)*] $array:ty,)*) => {$(
        impl<$($generics)* B: Backend> Source for &$array {
            fn to_elements(&self) -> Elements<'_> {
                <$array>::to_elements(self)
            }
        }
    )*};
}
borrowed! {
    [] AnyArray<B>,
    [T: Element,] NdArray<T, B>,
    [T: Element,] NdView<'_, T, B>,
    [T: Element,] NdViewMut<'_, T, B>,
    [T: Element,] crate::NdGuard<'_, T, B>,
}

/// Makes an array of what a parser gave, and names the operation in any error.
pub(super) fn finish<A: Target>(op: &'static str, stored: Result<Stored>) -> Result<A> {
    stored.and_then(A::from_stored).within(op)
}

/// Runs `read` on a file, and names the operation and the path in any error.
pub(super) fn read_path<R>(
    op: &'static str,
    path: &Path,
    read: impl FnOnce(File) -> Result<R>,
) -> Result<R> {
    let result = File::open(path).map_err(Error::from).and_then(read);
    result.map_err(|error| error.within(op).at(path.display()))
}

type Emit<'a> = &'a mut dyn FnMut(&mut dyn Write) -> Result<()>;

pub(super) fn write_path(op: &'static str, path: &Path, emit: Emit<'_>) -> Result<()> {
    write_atomically(path, emit).within(op)
}

pub(super) fn write_stream(op: &'static str, writer: &mut dyn Write, emit: Emit<'_>) -> Result<()> {
    buffered(writer, emit).within(op)
}
