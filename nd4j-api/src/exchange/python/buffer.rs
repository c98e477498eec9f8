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

/// None if the object lacks the protocol.
pub(super) fn import(object: Borrowed<'_, '_, PyAny>) -> Option<PyResult<Argument>> {
    // SAFETY: the object is alive, and the interpreter is held.
    let (has_buffer, counts_exports) = unsafe {
        let release = ffi::PyType_GetSlot(ffi::Py_TYPE(object.as_ptr()), ffi::Py_bf_releasebuffer);
        (ffi::PyObject_CheckBuffer(object.as_ptr()) != 0, !release.is_null())
    };
    has_buffer.then(|| {
        // With nothing to release, as in NumPy, the memory lasts as long as the exporter does.
        if !counts_exports && let (foreign, true) = describe(object)? {
            return Ok(Argument { foreign, owner: None });
        }
        let holder = PyMemoryView::from(&object)?.into_any();
        let (foreign, _) = describe(holder.as_borrowed())?;
        Ok(Argument { foreign, owner: Some(holder.unbind()) })
    })
}

/// The object's buffer, and whether the object is itself the exporter.
#[inline]
fn describe(object: Borrowed<'_, '_, PyAny>) -> PyResult<(Foreign, bool)> {
    let mut view = MaybeUninit::<ffi::Py_buffer>::zeroed();
    // SAFETY: a call that succeeds fills the view, whose lists have `ndim` numbers or are null. It is
    // released once, after they have been copied.
    unsafe {
        if ffi::PyObject_GetBuffer(object.as_ptr(), view.as_mut_ptr(), ffi::PyBUF_RECORDS_RO) != 0 {
            let cause = PyErr::fetch(object.py());
            let error = PyTypeError::new_err(cause.value(object.py()).to_string());
            error.set_cause(object.py(), Some(cause));
            return Err(error);
        }
        let filled = view.assume_init_ref();
        let list = |it: *mut isize| {
            (!it.is_null()).then(|| slice::from_raw_parts(it, filled.ndim as usize))
        };
        let format = if filled.format.is_null() { c"B" } else { CStr::from_ptr(filled.format) };
        let described = parse(format, filled.itemsize as usize).map(|(dtype, swapped)| {
            let shape =
                list(filled.shape).unwrap_or_default().iter().map(|&len| len as usize).collect();
            let strides = list(filled.strides).map(Into::into);
            let foreign = Foreign { first: filled.buf.cast(), dtype, shape, strides, swapped };
            (foreign, filled.obj == object.as_ptr())
        });
        ffi::PyBuffer_Release(view.as_mut_ptr());
        described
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
