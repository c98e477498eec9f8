//! The Python class of our arrays.

use std::ffi::c_int;
use std::sync::OnceLock;

use nd4j_buffer::DataType;
use pyo3::exceptions::{PyBufferError, PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyMemoryView, PyTuple};

use super::{buffer, capsule};
use crate::backend::{Engine, Reference};
use crate::exchange::dlpack::export::export;
use crate::exchange::dlpack::{Abi, CPU, Consumer};
use crate::untyped::Owned;
use crate::{AnyArray, ErrorKind};

/// An array made in Rust. `numpy.asarray`, `torch.from_dlpack` and `jax.numpy.from_dlpack` share its memory.
#[pyclass(name = "Array", module = "nd4j", frozen)]
pub(super) struct PyArray {
    /// On the host. If it is writable, Python has it, and it never becomes a Rust array again.
    pub(super) owned: Owned,
    pub(super) is_writable: bool,
    /// What buffers point to.
    pub(super) shape_and_strides: OnceLock<Box<[isize]>>,
    engine: Box<dyn Engine + Send + Sync>,
}

impl PyArray {
    pub(super) fn wrap(
        py: Python<'_>,
        owned: Owned,
        engine: Box<dyn Engine + Send + Sync>,
    ) -> PyResult<Bound<'_, PyAny>> {
        let is_writable = owned.storage().is_exclusive();
        let array = Self { owned, is_writable, shape_and_strides: OnceLock::new(), engine };
        Ok(Bound::new(py, array)?.into_any())
    }
}

#[pymethods]
impl PyArray {
    /// The length of each axis.
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.owned.layout().shape())
    }

    /// The number of axes.
    #[getter]
    fn ndim(&self) -> usize {
        self.owned.layout().rank()
    }

    /// NumPy's name for the element type.
    #[getter]
    fn dtype(&self) -> String {
        let dtype = self.owned.input().dtype();
        let family = match dtype {
            DataType::Bool => return "bool".into(),
            DataType::BF16 => "bfloat",
            _ if dtype.is_complex() => "complex",
            _ if dtype.is_float() => "float",
            _ if dtype.is_signed() => "int",
            _ => "uint",
        };
        format!("{family}{}", 8 * dtype.size())
    }

    fn __len__(&self) -> PyResult<usize> {
        let first = self.owned.layout().shape().first();
        first.copied().ok_or_else(|| PyTypeError::new_err("an array of rank 0 has no length"))
    }

    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        // NumPy may have put any byte in a bool, which the copy mends.
        let owned = &this.get().owned;
        Ok(match owned.input().dtype() {
            DataType::Bool => format!("{:?}", this.extract::<AnyArray<Reference>>()?),
            _ => format!("{:?}", AnyArray::new(owned.clone(), Reference)),
        })
    }

    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        // SAFETY: the view is the caller's to be filled, and any bytes are valid in it.
        let view = unsafe { view.as_mut().ok_or_else(|| PyBufferError::new_err("no view"))? };
        buffer::export(this, view, flags)
    }

    /// NumPy asks this when the buffer is refused, and would otherwise make an array of one object.
    #[pyo3(signature = (dtype = None, **options))]
    fn __array__<'py>(
        this: &Bound<'py, Self>,
        dtype: Option<Bound<'py, PyAny>>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        this.py().import("numpy")?.call_method(
            "asarray",
            (PyMemoryView::from(this)?, dtype),
            options,
        )
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        (CPU, 0)
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<i64>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        if stream.is_some_and(|stream| stream != -1) {
            return Err(PyValueError::new_err("an array on the CPU has no stream"));
        }
        if let Some(device) = dl_device.filter(|&device| device != (CPU, 0)) {
            return Err(PyBufferError::new_err(format!("the array cannot move to {device:?}")));
        }
        let is_versioned = max_version.is_some_and(|(major, _)| major >= 1);
        let abi = if is_versioned { Abi::Versioned } else { Abi::Legacy };
        // The consumer is not named, so it may be PyTorch.
        let mut consumer = Consumer::new(abi).require_writable().require_compact();
        consumer.copy = copy;
        // SAFETY: the array is on the host, and if it is writable no Rust array shares it.
        match unsafe { export(&*self.engine, self.owned.clone(), self.is_writable, consumer) } {
            Ok(tensor) => capsule::export(py, tensor),
            Err(error) if matches!(error.kind(), ErrorKind::Argument(_)) => {
                Err(PyBufferError::new_err(error.kind().to_string()))
            }
            Err(error) => Err(error.into()),
        }
    }
}
