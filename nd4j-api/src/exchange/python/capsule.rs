//! DLPack tensors in Python's capsules, both ways.
//!
//! A capsule deletes its tensor unless a consumer has renamed it. We never do: the capsule is the owner.

use std::ffi::CStr;
use std::ptr::NonNull;

use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule};
use pyo3::{ffi, intern};

use super::argument::Argument;
use crate::exchange::dlpack::import::{Lists, describe};
use crate::exchange::dlpack::{Abi, ManagedTensor, VERSION};

const BOTH: [Abi; 2] = [Abi::Versioned, Abi::Legacy];

fn name_of(abi: Abi) -> &'static CStr {
    match abi {
        Abi::Versioned => c"dltensor_versioned",
        Abi::Legacy => c"dltensor",
    }
}

pub(super) fn import<'l>(
    object: &Bound<'_, PyAny>,
    lists: &'l mut Option<Lists>,
) -> PyResult<Argument<'l>> {
    let (py, mut object) = (object.py(), object.clone());
    // PyTorch negates and conjugates lazily, and its export loses the first without a word.
    for resolve in [intern!(py, "resolve_conj"), intern!(py, "resolve_neg")] {
        if let Some(resolve) = object.getattr_opt(resolve)? {
            object = resolve.call0()?;
        }
    }
    let options = [(intern!(py, "max_version"), <(_, _)>::from(VERSION))].into_py_dict(py)?;
    let capsule = match object.call_method(intern!(py, "__dlpack__"), (), Some(&options)) {
        // The protocol's way to meet a producer from before versions.
        Err(error) if error.is_instance_of::<PyTypeError>(py) => object.call_method0("__dlpack__"),
        capsule => capsule,
    };
    let capsule = capsule?.cast_into::<PyCapsule>()?;
    let abi = BOTH.into_iter().find(|&abi| capsule.is_valid_checked(Some(name_of(abi))));
    let abi = abi.ok_or_else(|| PyBufferError::new_err("__dlpack__ gave no unused tensor"))?;
    // SAFETY: the capsule's name says what it holds.
    let described = unsafe { describe(capsule.pointer_checked(Some(name_of(abi)))?, abi, lists) };
    let (foreign, _) = described.map_err(|error| PyTypeError::new_err(error.kind().to_string()))?;
    Ok(Argument { foreign, owner: Some(capsule.into_any().unbind()) })
}

pub(super) fn export(py: Python<'_>, tensor: ManagedTensor) -> PyResult<Bound<'_, PyCapsule>> {
    let (abi, pointer) = (tensor.abi(), tensor.into_raw());
    // SAFETY: the capsule owns the tensor if it is made, and otherwise nothing does.
    unsafe {
        PyCapsule::new_with_pointer_and_destructor(py, pointer, name_of(abi), Some(delete_unused))
            .inspect_err(|_| drop(ManagedTensor::from_raw(pointer, abi)))
    }
}

/// # Safety
/// `capsule` is one of [`export`]'s, and is being destroyed.
unsafe extern "C" fn delete_unused(capsule: *mut ffi::PyObject) {
    for abi in BOTH {
        let name = name_of(abi).as_ptr();
        // SAFETY: under its first name the capsule still owns its tensor. Neither call sets an exception.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, name) != 0
                && let Some(pointer) = NonNull::new(ffi::PyCapsule_GetPointer(capsule, name))
            {
                drop(ManagedTensor::from_raw(pointer, abi));
            }
        }
    }
}
