//! Arrays as the arguments and results of Python functions, through PyO3.
//!
//! | In a signature | Python gives or gets | Copies |
//! | --- | --- | --- |
//! | An [`NdView`] argument | Any object with the buffer protocol or `__dlpack__` | Only what is misaligned or in a foreign byte order |
//! | An [`NdArray`] or [`AnyArray`] argument | The same | Always, since it may outlive the call |
//! | An [`NdArray`] or [`AnyArray`] result | An `nd4j.Array`, which has both protocols | Nothing |
//! | An [`Error`] | `ValueError`, `TypeError`, `IndexError`, `MemoryError` or `OSError` | |
//!
//! Python code must not write to an argument while the call runs, just as during a function of NumPy's.
//! Under the stable ABI this needs `abi3-py311` or later.

mod argument;
mod buffer;
mod capsule;
mod result;

use nd4j_buffer::{DataType, Element};
pub use pyo3;
use pyo3::exceptions::{
    PyIndexError, PyMemoryError, PyNotImplementedError, PyRuntimeError, PyTypeError, PyValueError,
};
use pyo3::prelude::*;

use self::argument::{Argument, Room};
use self::result::PyArray;
use crate::backend::Storage;
use crate::error::ResultExt;
use crate::exchange::foreign::Elements;
use crate::untyped::Graph;
use crate::{AnyArray, Error, ErrorKind, HostBackend, NdArray, NdView};

/// The element type of a Python array, for a function that takes several.
///
/// # Errors
/// The object is not an array on the CPU, or no array has its type.
pub fn dtype_of(object: &Bound<'_, PyAny>) -> PyResult<DataType> {
    Ok(Room::new().read(object.as_borrowed(), None)?.foreign.dtype)
}

impl<'a, 'py, T: Element, B: HostBackend + Default> FromPyObject<'a, 'py> for NdView<'a, T, B> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let (backend, mut room) = (B::default(), Room::new());
        let Argument { foreign, owner } = room.read(object, Some(T::DTYPE))?;
        // SAFETY: the exporter vouches for the memory, which the object keeps for `'a`, or else the owner does.
        // Python is trusted, as any foreign code must be, not to write to an argument during the call.
        let elements = unsafe {
            if owner.is_none()
                && let Some(input) = foreign.packed()
            {
                return Ok(Self::new(input, backend));
            }
            foreign.elements(&backend).within("argument")?
        };
        Ok(match (elements, owner) {
            (Elements::InPlace(input), None) => Self::new(input, backend),
            (Elements::InPlace(input), Some(it)) => {
                Self::keeping(input, Storage::holding(it), backend)
            }
            (Elements::Copied(copy, _), _) => Self::of_copy(copy, backend),
        })
    }
}

impl<'a, 'py, T: Element, B: HostBackend + Default> FromPyObject<'a, 'py> for NdArray<T, B> {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        Ok(copy(object, Some(T::DTYPE))?.into_typed()?)
    }
}

impl<'a, 'py, B: HostBackend + Default> FromPyObject<'a, 'py> for AnyArray<B> {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        copy(object, None)
    }
}

fn copy<B: HostBackend + Default>(
    object: Borrowed<'_, '_, PyAny>,
    wanted: Option<DataType>,
) -> PyResult<AnyArray<B>> {
    let (backend, mut room) = (B::default(), Room::new());
    let argument = room.read(object, wanted)?;
    // SAFETY: as for a view, which is copied while the argument lives.
    let copy = match unsafe { argument.foreign.elements(&backend) }.within("argument")? {
        Elements::InPlace(input) => Graph::from(&input).eval_row_major(&backend)?,
        Elements::Copied(copy, _) => copy,
    };
    Ok(AnyArray::new(copy, backend))
}

impl<'py, T: Element, B: HostBackend> IntoPyObject<'py> for NdArray<T, B> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        AnyArray::from(self).into_pyobject(py)
    }
}

impl<'py, B: HostBackend> IntoPyObject<'py> for AnyArray<B> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let (owned, backend) = self.into_owned();
        PyArray::wrap(py, owned, Box::new(backend))
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        use nd4j_buffer::Error::{OutOfMemory, SizeOverflow};

        let text = error.to_string();
        match error.kind() {
            ErrorKind::Axis { .. } | ErrorKind::Index { .. } => PyIndexError::new_err(text),
            ErrorKind::DataType { .. } => PyTypeError::new_err(text),
            ErrorKind::Memory(OutOfMemory { .. } | SizeOverflow { .. }) => {
                PyMemoryError::new_err(text)
            }
            ErrorKind::Io(cause) => std::io::Error::new(cause.kind(), text).into(),
            ErrorKind::Unsupported { .. } => PyNotImplementedError::new_err(text),
            ErrorKind::FaultyBackend(_) => PyRuntimeError::new_err(text),
            _ => PyValueError::new_err(text),
        }
    }
}
