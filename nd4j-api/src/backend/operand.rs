//! Untyped handles to strided elements.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;

use nd4j_buffer::{DataType, Element, pool};

use super::engine::DeviceMemory;
use crate::{Error, ErrorKind, Layout, Result};

/// Elements that an operation reads: a place, a type and a [`Layout`].
///
/// Only the layout's own elements belong to it. Whatever lies between them may be in use on
/// another thread, which is why this is never a slice.
#[derive(Clone)]
pub struct Input<'a> {
    /// Position 0 of the layout on the host; otherwise a `DeviceMemory`.
    base: NonNull<u8>,
    layout: Layout,
    dtype: DataType,
    on_host: bool,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Input<'a> {
    /// # Safety
    /// `base` is aligned for `dtype`, and for `'a` each element of `layout` from it holds a valid
    /// value that is written only through an [`Output`] on this thread.
    #[inline]
    pub(crate) unsafe fn on_host(base: *mut u8, dtype: DataType, layout: Layout) -> Self {
        // SAFETY: an aligned pointer to valid elements is not null.
        let base = unsafe { NonNull::new_unchecked(base) };
        Self { base, layout, dtype, on_host: true, borrow: PhantomData }
    }

    pub(super) fn on_device(memory: &'a DeviceMemory, dtype: DataType, layout: Layout) -> Self {
        let base = NonNull::from(memory).cast();
        Self { base, layout, dtype, on_host: false, borrow: PhantomData }
    }

    /// # Safety
    /// The memory stays alive, and is not written by others, for as long as the result is used.
    #[inline]
    pub(crate) unsafe fn unbound<'b>(self) -> Input<'b> {
        let Self { base, layout, dtype, on_host, .. } = self;
        Input { base, layout, dtype, on_host, borrow: PhantomData }
    }

    /// The same memory under `layout`, which `Layout`'s methods must have derived from this one's.
    #[inline]
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        Self { layout, ..*self }
    }

    /// The real (0) or imaginary (1) parts of complex elements.
    pub(crate) fn component(&self, part: usize) -> Self {
        assert!(self.dtype.is_complex() && part < 2);
        Self { layout: self.layout.component(part), dtype: self.dtype.real(), ..*self }
    }

    /// The element type.
    #[inline]
    pub fn dtype(&self) -> DataType {
        self.dtype
    }

    /// Where the elements lie.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// Whether the elements are in host memory.
    #[inline]
    pub fn is_on_host(&self) -> bool {
        self.on_host
    }

    /// Whether both name the same elements in the same order.
    #[inline]
    pub fn is_same(&self, other: &Input<'_>) -> bool {
        self.base == other.base && self.identity() == other.identity()
    }

    #[inline]
    pub(crate) fn identity(&self) -> (NonNull<u8>, DataType, &Layout) {
        (self.base, self.dtype, &self.layout)
    }

    /// The address of element `[0, 0, …]`, with the layout's offset applied, aligned for the
    /// element type.
    ///
    /// # Panics
    /// The elements are not in host memory.
    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.host_base().wrapping_add(self.layout.offset() * self.dtype.size())
    }

    /// Position 0 of the layout.
    #[inline]
    pub(crate) fn host_base(&self) -> *mut u8 {
        assert!(self.on_host, "the elements are not in host memory");
        self.base.as_ptr()
    }

    /// [`as_ptr`](Self::as_ptr) where the type is known.
    #[inline]
    pub(crate) fn first<T: Element>(&self) -> *mut T {
        debug_assert_eq!(self.dtype, T::DTYPE);
        self.host_base().cast::<T>().wrapping_add(self.layout.offset())
    }

    /// The opaque memory from which the layout counts, if it is an `M`. Host operands have none.
    pub fn memory<M: Any>(&self) -> Option<&'a M> {
        self.device_memory()?.downcast_ref()
    }

    pub(crate) fn device_memory(&self) -> Option<&'a dyn Any> {
        // SAFETY: off the host, `base` came from a reference that lives for `'a`.
        (!self.on_host).then(|| unsafe { self.base.cast::<DeviceMemory>().as_ref() }.as_any())
    }

    /// Copies host elements out, in row-major order.
    ///
    /// # Errors
    /// They are not of type `T` or not in host memory, or memory ran out.
    pub fn read<T: Element>(&self) -> Result<Vec<T>> {
        self.checked_base::<T>("read")?;
        let mut values = pool::vec_with_capacity::<T>(self.layout.len())?;
        if !self.layout.is_empty() {
            // SAFETY: the elements are valid values of `T` on the host, and the vector has room for all.
            unsafe {
                super::gather(self, self.shape(), values.as_mut_ptr().cast());
                values.set_len(self.layout.len());
            }
        }
        Ok(values)
    }

    fn checked_base<T: Element>(&self, op: &'static str) -> Result<*mut T> {
        if self.dtype != T::DTYPE {
            return Err(Error::new(
                op,
                ErrorKind::DataType { expected: T::DTYPE, found: self.dtype },
            ));
        }
        match self.on_host {
            true => Ok(self.base.as_ptr().cast()),
            false => Err(Error::argument(op, "the elements are not in host memory")),
        }
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {:?}", self.dtype, self.layout)
    }
}

/// Elements that an operation writes. As with an [`Input`], the gaps are not its own.
///
/// A new array on the host starts uninitialised. It counts as written after [`write`](Self::write)
/// or [`assume_written`](Self::assume_written), and answering `Done` without either is an error.
#[derive(Debug)]
pub struct Output<'a> {
    /// Not to be read while `initialised` is false.
    target: Input<'a>,
    initialised: Cell<bool>,
}

impl<'a> Output<'a> {
    /// # Safety
    /// For `'a`, nothing else uses the elements of `target`, which may be written and do not
    /// overlap. They hold valid values if `initialised`.
    #[inline]
    pub(crate) unsafe fn new(target: Input<'a>, initialised: bool) -> Self {
        Self { target, initialised: Cell::new(initialised) }
    }

    /// The same elements, which are valid only if [`is_initialised`](Self::is_initialised).
    #[inline]
    pub(crate) fn as_input(&self) -> &Input<'a> {
        &self.target
    }

    /// Some of these elements, under a layout that `Layout`'s methods derived from this one's.
    #[inline]
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        Self { target: self.target.with_layout(layout), initialised: self.initialised.clone() }
    }

    /// Another handle to all these elements.
    #[inline]
    pub(crate) fn whole(&self) -> Self {
        self.with_layout(self.layout().clone())
    }

    /// The element type.
    #[inline]
    pub fn dtype(&self) -> DataType {
        self.target.dtype
    }

    /// Where the elements lie.
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.target.layout
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.target.shape()
    }

    /// Whether the elements hold values: those of an existing array, or ones just written.
    #[inline]
    pub fn is_initialised(&self) -> bool {
        self.initialised.get()
    }

    /// Whether `input` is these very elements, as in an operation in place.
    pub fn is_same(&self, input: &Input<'_>) -> bool {
        self.target.is_same(input)
    }

    /// As [`Input::as_ptr`], for writing.
    ///
    /// # Panics
    /// The elements are not in host memory.
    #[inline]
    pub fn as_mut_ptr(&self) -> *mut u8 {
        self.target.as_ptr().cast_mut()
    }

    /// As [`Input::memory`].
    pub fn memory<M: Any>(&self) -> Option<&'a M> {
        self.target.memory()
    }

    /// As [`Input::read`].
    ///
    /// # Errors
    /// The elements are uninitialised, not of type `T`, or not in host memory.
    pub fn read<T: Element>(&self) -> Result<Vec<T>> {
        match self.is_initialised() {
            true => self.target.read(),
            false => Err(Error::argument("read", "the output has not been written")),
        }
    }

    /// Writes every host element, from `values` in row-major order.
    ///
    /// # Errors
    /// The elements are not of type `T`, not in host memory, or not as many as `values`.
    pub fn write<T: Element>(&self, values: &[T]) -> Result<()> {
        let base = self.target.checked_base::<T>("write")?;
        if values.len() != self.layout().len() {
            return Err(Error::shape(
                "write",
                self.shape(),
                format!("got {} values", values.len()),
            ));
        }
        for (position, &value) in self.layout().offsets().zip(values) {
            // SAFETY: the element is this output's own, and of type `T`.
            unsafe { base.add(position).write(value) };
        }
        self.initialised.set(true);
        Ok(())
    }

    /// Declares that the output was written through its pointer.
    ///
    /// # Safety
    /// Every element now holds a valid value of its type.
    #[inline]
    pub unsafe fn assume_written(&self) {
        self.initialised.set(true);
    }
}

/// `collect`, with an error where that would abort for lack of memory.
pub(crate) fn collected<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = pool::vec_with_capacity(values.len())?;
    all.extend(values);
    Ok(all)
}
