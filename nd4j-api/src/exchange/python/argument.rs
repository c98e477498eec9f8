//! Finding the elements of a Python object.

use nd4j_buffer::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;

use super::{buffer, capsule};
use crate::exchange::dlpack::import::Lists;
use crate::exchange::foreign::Foreign;

pub(super) struct Argument<'l> {
    pub(super) foreign: Foreign<'l>,
    /// What keeps the elements alive, if the object alone does not. PyO3 puts off its release until the
    /// interpreter is held, so dropping it blocks no thread.
    pub(super) owner: Option<Py<PyAny>>,
}

/// Room for an argument's shape and strides.
pub(super) struct Room<'py>(buffer::Slot<'py>, Option<Lists>);

impl<'py> Room<'py> {
    #[inline]
    pub(super) fn new() -> Self {
        Self(buffer::Slot::new(), None)
    }

    #[inline(always)]
    pub(super) fn read(
        &mut self,
        object: Borrowed<'_, 'py, PyAny>,
        wanted: Option<DataType>,
    ) -> PyResult<Argument<'_>> {
        // The buffer protocol is quicker, and allows any strides, but has no `bf16`.
        let argument = match buffer::is_offered(object).then(|| buffer::import(object, &mut self.0))
        {
            Some(Ok(argument)) => argument,
            refused => through_dlpack(object, &mut self.1, refused.and_then(Result::err))?,
        };
        match (argument.foreign.dtype, wanted) {
            (found, Some(wanted)) if found != wanted => {
                Err(PyTypeError::new_err(format!("the elements are {found}, not {wanted}")))
            }
            _ => Ok(argument),
        }
    }
}

fn through_dlpack<'l>(
    object: Borrowed<'_, '_, PyAny>,
    lists: &'l mut Option<Lists>,
    refusal: Option<PyErr>,
) -> PyResult<Argument<'l>> {
    if object.hasattr(intern!(object.py(), "__dlpack__"))? {
        return capsule::import(&object, lists).map_err(|other| refusal.unwrap_or(other));
    }
    let name = object.get_type().name()?;
    let text = format!("'{name}' is not an array: it has neither a buffer nor __dlpack__");
    Err(refusal.unwrap_or_else(|| PyTypeError::new_err(text)))
}
