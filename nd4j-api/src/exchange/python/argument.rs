//! Finding the elements of a Python object.

use nd4j_buffer::DataType;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;

use super::{buffer, capsule};
use crate::backend::Engine;
use crate::exchange::foreign::{Elements, Foreign};

/// What keeps the elements alive, if the object alone does not. PyO3 puts off its release until the
/// interpreter is held, so dropping it blocks no thread.
type Owner = Option<Py<PyAny>>;

pub(super) struct Argument {
    pub(super) foreign: Foreign,
    pub(super) owner: Owner,
}

impl Argument {
    #[inline]
    pub(super) fn of(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // The buffer protocol is quicker, and allows any strides, but has no `bf16`.
        let refusal = match buffer::import(object) {
            Some(Ok(argument)) => return Ok(argument),
            Some(Err(refusal)) => Some(refusal),
            None => None,
        };
        if object.hasattr(intern!(object.py(), "__dlpack__"))? {
            return capsule::import(&object).map_err(|other| refusal.unwrap_or(other));
        }
        let name = object.get_type().name()?;
        let text = format!("'{name}' is not an array: it has neither a buffer nor __dlpack__");
        Err(refusal.unwrap_or_else(|| PyTypeError::new_err(text)))
    }
}

/// The object's elements, which last for `'a` or as long as the owner.
pub(super) fn lend<'a>(
    engine: &dyn Engine,
    object: Borrowed<'a, '_, PyAny>,
    wanted: Option<DataType>,
) -> PyResult<(Elements<'a>, Owner)> {
    let Argument { foreign, owner } = Argument::of(object)?;
    if let Some(wanted) = wanted.filter(|&wanted| wanted != foreign.dtype) {
        let text = format!("the elements are {}, not {wanted}", foreign.dtype);
        return Err(PyTypeError::new_err(text));
    }
    // SAFETY: the exporter vouches for the memory. Python is trusted, as any foreign code must be, not to
    // write to an argument during the call.
    let elements = unsafe { foreign.elements(engine) };
    Ok((elements.map_err(|error| error.within("argument"))?, owner))
}
