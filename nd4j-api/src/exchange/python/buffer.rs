//! Python's buffer protocol, both ways.

use std::ffi::{CStr, c_int, c_long};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use nd4j_buffer::DataType;
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

use super::argument::Argument;
use super::result::PyArray;
use crate::Order;
use crate::exchange::foreign::Foreign;

/// A buffer that has been asked for. It may point into itself, so it is filled where it stays.
pub(super) struct Slot<'py>(MaybeUninit<ffi::Py_buffer>, Option<Python<'py>>);

impl<'py> Slot<'py> {
    #[inline]
    pub(super) fn new() -> Self {
        Self(MaybeUninit::uninit(), None)
    }

    #[inline]
    fn fill(&mut self, object: Borrowed<'_, 'py, PyAny>) -> PyResult<&ffi::Py_buffer> {
        self.release();
        // SAFETY: a call that succeeds fills the view.
        unsafe {
            if ffi::PyObject_GetBuffer(object.as_ptr(), self.0.as_mut_ptr(), ffi::PyBUF_RECORDS_RO)
                != 0
            {
                return Err(as_type_error(object.py(), PyErr::fetch(object.py())));
            }
            self.1 = Some(object.py());
            Ok(self.0.assume_init_ref())
        }
    }

    #[inline]
    fn release(&mut self) {
        if self.1.take().is_some() {
            // SAFETY: the view was filled, and the interpreter is held.
            unsafe { ffi::PyBuffer_Release(self.0.as_mut_ptr()) };
        }
    }
}

impl Drop for Slot<'_> {
    #[inline]
    fn drop(&mut self) {
        self.release();
    }
}

#[cold]
fn as_type_error(py: Python<'_>, cause: PyErr) -> PyErr {
    let error = PyTypeError::new_err(cause.value(py).to_string());
    error.set_cause(py, Some(cause));
    error
}

#[inline]
pub(super) fn is_offered(object: Borrowed<'_, '_, PyAny>) -> bool {
    // SAFETY: the object is alive, and the interpreter is held.
    unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) != 0 }
}

#[inline(always)]
pub(super) fn import<'l, 'py>(
    object: Borrowed<'_, 'py, PyAny>,
    slot: &'l mut Slot<'py>,
) -> PyResult<Argument<'l>> {
    // SAFETY: as above.
    let release =
        unsafe { ffi::PyType_GetSlot(ffi::Py_TYPE(object.as_ptr()), ffi::Py_bf_releasebuffer) };
    // With nothing to release, as in NumPy, the memory lasts as long as the exporter does.
    let mut owner = None;
    if !release.is_null() || slot.fill(object)?.obj != object.as_ptr() {
        let holder = PyMemoryView::from(&object)
            .map_err(|cause| as_type_error(object.py(), cause))?
            .into_any();
        slot.fill(holder.as_borrowed())?;
        owner = Some(holder.unbind());
    }
    // SAFETY: the view is filled, and its lists have `ndim` numbers or are null.
    unsafe {
        let view = slot.0.assume_init_ref();
        let format = if view.format.is_null() { c"B" } else { CStr::from_ptr(view.format) };
        let (dtype, swapped) = parse(format, view.itemsize as usize)?;
        let rank = if view.shape.is_null() { 0 } else { view.ndim as usize };
        let shape = if rank == 0 { &[] } else { slice::from_raw_parts(view.shape.cast(), rank) };
        let strides = (!view.strides.is_null()).then(|| slice::from_raw_parts(view.strides, rank));
        Ok(Argument {
            foreign: Foreign { first: view.buf.cast(), dtype, shape, strides, swapped },
            owner,
        })
    }
}

/// The element type of a format, and whether its bytes are in a foreign order.
#[inline]
fn parse(format: &CStr, size: usize) -> PyResult<(DataType, bool)> {
    use DataType::*;

    let is_little = cfg!(target_endian = "little");
    let (swapped, code) = match format.to_bytes() {
        [b'<', code @ ..] => (!is_little, code),
        [b'>' | b'!', code @ ..] => (is_little, code),
        [b'@' | b'=' | b'^', code @ ..] | code => (false, code),
    };
    let family: &[DataType] = match code {
        b"?" => &[Bool],
        [b'b' | b'h' | b'i' | b'l' | b'q' | b'n'] => &[I64, I32, I16, I8],
        [b'B' | b'H' | b'I' | b'L' | b'Q' | b'N'] => &[U64, U32, U16, U8],
        [b'd' | b'f' | b'e'] => &[F64, F32, F16],
        b"Zd" | b"Zf" | b"D" | b"F" => &[Complex64, Complex32],
        _ => &[],
    };
    match family.iter().find(|dtype| dtype.size() == size) {
        Some(&dtype) => Ok((dtype, swapped && size > 1)),
        None => Err(PyTypeError::new_err(format!("no element type has the format {format:?}"))),
    }
}

fn format_of(dtype: DataType) -> Option<&'static CStr> {
    use DataType::*;

    // NumPy's `int64` is C's `long` wherever that is long enough.
    let [i64, u64] = if size_of::<c_long>() == 8 { [c"l", c"L"] } else { [c"q", c"Q"] };
    let integers = [(I8, c"b"), (I16, c"h"), (I32, c"i"), (I64, i64)];
    let unsigned = [(Bool, c"?"), (U8, c"B"), (U16, c"H"), (U32, c"I"), (U64, u64)];
    let inexact = [(F16, c"e"), (F32, c"f"), (F64, c"d"), (Complex32, c"Zf"), (Complex64, c"Zd")];
    let mut formats = integers.into_iter().chain(unsigned).chain(inexact);
    formats.find(|&(it, _)| it == dtype).map(|(_, format)| format)
}

/// Fills `view` with what `flags` ask for.
pub(super) fn export(
    object: Bound<'_, PyArray>,
    view: &mut ffi::Py_buffer,
    flags: c_int,
) -> PyResult<()> {
    view.obj = ptr::null_mut();
    let array = object.get();
    let input = array.owned.input();
    let (dtype, layout, asks) = (input.dtype(), input.layout(), |flag| flags & flag == flag);
    let format = format_of(dtype).ok_or_else(|| {
        PyBufferError::new_err(format!("a buffer cannot hold {dtype}: use from_dlpack"))
    })?;
    if asks(ffi::PyBUF_WRITABLE) && !array.is_writable {
        return Err(PyBufferError::new_err("the memory is read-only or shared with a clone"));
    }
    let [by_rows, by_columns] =
        [Order::RowMajor, Order::ColumnMajor].map(|it| layout.is_contiguous(it));
    if (asks(ffi::PyBUF_C_CONTIGUOUS) || !asks(ffi::PyBUF_STRIDES)) && !by_rows
        || asks(ffi::PyBUF_F_CONTIGUOUS) && !by_columns
        || asks(ffi::PyBUF_ANY_CONTIGUOUS) && !by_rows && !by_columns
    {
        return Err(PyBufferError::new_err("the array is not contiguous in the order asked for"));
    }
    let size = dtype.size() as isize;
    let numbers = array.shape_and_strides.get_or_init(|| {
        let strides = layout.strides().iter().map(|stride| stride.saturating_mul(size));
        layout.shape().iter().map(|&len| len as isize).chain(strides).collect()
    });
    let list = |flag, start: usize| match asks(flag) && layout.rank() > 0 {
        true => numbers[start..].as_ptr().cast_mut(),
        false => ptr::null_mut(),
    };
    let offset = if layout.is_empty() { 0 } else { layout.offset() * dtype.size() };
    view.buf = input.host_base().wrapping_add(offset).cast();
    (view.len, view.itemsize) = (layout.len() as isize * size, size);
    view.readonly = (!array.is_writable).into();
    view.ndim = if asks(ffi::PyBUF_ND) { layout.rank() as c_int } else { 1 };
    view.format =
        if asks(ffi::PyBUF_FORMAT) { format.as_ptr().cast_mut() } else { ptr::null_mut() };
    (view.shape, view.strides) = (list(ffi::PyBUF_ND, 0), list(ffi::PyBUF_STRIDES, layout.rank()));
    (view.suboffsets, view.internal) = (ptr::null_mut(), ptr::null_mut());
    view.obj = object.into_ptr();
    Ok(())
}
