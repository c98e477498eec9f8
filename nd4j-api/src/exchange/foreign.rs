//! Another library's elements: used where they lie if they can be, and otherwise copied.

use std::ptr::NonNull;

use nd4j_buffer::{Access, DataBuffer, DataType};

use super::from_lowest;
use crate::args::PerAxis;
use crate::backend::{Engine, Input, ReduceOp, Storage};
use crate::untyped::{Graph, Lazy, Owned, transfer};
use crate::{Error, Layout, MAX_RANK, Result};

/// What a producer says of its array.
pub(super) struct Foreign<'l> {
    /// The element `[0, 0, …]`.
    pub(super) first: *mut u8,
    pub(super) dtype: DataType,
    pub(super) shape: &'l [usize],
    /// In bytes. None means row-major.
    pub(super) strides: Option<&'l [isize]>,
    /// Whether the byte order is not this machine's.
    pub(super) swapped: bool,
}

pub(super) enum Elements<'a> {
    /// Aligned and valid, though they may overlap.
    InPlace(Input<'a>),
    /// With the reason, unless there is no element to share.
    Copied(Owned, Option<&'static str>),
}

impl Foreign<'_> {
    /// The commonest case of [`elements`](Self::elements): aligned numbers in row-major order. Inlined, it writes
    /// the layout once, where the general case's copies of it would double the cost of a small call.
    ///
    /// # Safety
    /// As there.
    #[inline(always)]
    pub(super) unsafe fn packed<'a>(&self) -> Option<Input<'a>> {
        let mut bytes = self.dtype.size();
        for (axis, &len) in self.shape.iter().enumerate().rev() {
            if len != 1 && self.strides.is_some_and(|strides| strides[axis] as usize != bytes) {
                return None;
            }
            bytes = bytes.checked_mul(len)?;
        }
        let is_plain =
            !self.swapped && self.dtype != DataType::Bool && self.shape.len() <= MAX_RANK;
        let is_placed = !self.first.is_null() && self.first.addr() & (self.dtype.align() - 1) == 0;
        // SAFETY: the elements are aligned, and any bytes are a number.
        let input =
            || unsafe { Input::on_host(self.first, self.dtype, Layout::packed_rows(self.shape)) };
        (is_plain && is_placed && bytes as isize > 0).then(input)
    }

    /// # Safety
    /// The elements lie in one allocation, and are initialised and not written during `'a`.
    pub(super) unsafe fn elements<'a>(&self, engine: &dyn Engine) -> Result<Elements<'a>> {
        // SAFETY: the caller makes the same promise.
        if let Some(input) = unsafe { self.packed() } {
            return Ok(Elements::InPlace(input));
        }
        let (dtype, size) = (self.dtype, self.dtype.size() as isize);
        let packed = Layout::row_major(self.shape)?;
        if packed.is_empty() {
            let none = Owned::from_buffer(DataBuffer::zeros(dtype, 0)?, packed)?;
            return Ok(Elements::Copied(none, None));
        }
        if self.first.is_null() {
            return Err(Error::shape("import", self.shape, "the address of the data is null"));
        }
        let is_whole = |(&len, stride): (&usize, &isize)| len == 1 || stride & (size - 1) == 0;
        let is_aligned = self.first.addr().is_multiple_of(dtype.align())
            && self.shape.iter().zip(self.strides.unwrap_or_default()).all(is_whole);
        if !is_aligned || self.swapped {
            let why = if is_aligned { "its byte order is foreign" } else { "it is not aligned" };
            // SAFETY: the caller makes the same promise.
            return Ok(Elements::Copied(unsafe { self.copy_bytes(engine, packed)? }, Some(why)));
        }
        let layout = match &self.strides {
            Some(bytes) => {
                let steps = bytes.iter().map(|stride| stride >> size.trailing_zeros());
                from_lowest(self.shape, &steps.collect::<PerAxis<_>>())?
            }
            None => packed,
        };
        dtype.byte_len(layout.span().end)?;
        let base = self.first.wrapping_sub(layout.offset() * dtype.size());
        if dtype == DataType::Bool {
            // SAFETY: the caller vouches for the bytes.
            let bytes = unsafe { Input::on_host(base, DataType::U8, layout.clone()) };
            if greatest(engine, &bytes)? > 1 {
                let copy = Graph::from(&bytes).cast(dtype).eval(engine)?;
                return Ok(Elements::Copied(copy, Some("it has bools that are neither 0 nor 1")));
            }
        }
        // SAFETY: the elements are aligned, any bytes are a number, and bools have been checked.
        Ok(Elements::InPlace(unsafe { Input::on_host(base, dtype, layout) }))
    }

    /// Gathers the elements as bytes, which become two more axes: a number's parts, and a part's bytes.
    ///
    /// # Safety
    /// As for [`elements`](Self::elements).
    #[cold]
    unsafe fn copy_bytes(&self, engine: &dyn Engine, packed: Layout) -> Result<Owned> {
        let (size, part) = (self.dtype.size(), self.dtype.real().size());
        self.dtype.byte_len(packed.len())?;
        let dense = || packed.strides().iter().map(|stride| stride * size as isize).collect();
        let (step, start) = if self.swapped { (-1, part - 1) } else { (1, 0) };
        let axes = self.shape.iter().copied().zip(self.strides.map_or_else(dense, <[_]>::to_vec));
        let axes = axes.chain([(size / part, part as isize), (part, step)]);
        let (shape, strides): (Vec<_>, Vec<_>) = axes.filter(|&(len, _)| len > 1).unzip();
        let layout = from_lowest(&shape, &strides)?;
        let base = self.first.wrapping_add(start).wrapping_sub(layout.offset());
        // SAFETY: these are the bytes of the elements.
        let bytes = unsafe { Input::on_host(base, DataType::U8, layout) };
        let copy = Graph::from(&bytes).eval_row_major(engine)?;
        let Storage::Host(block) = copy.storage() else { unreachable!("the backend is a host's") };
        assert!(block.as_ptr().addr().is_multiple_of(self.dtype.align()));
        // SAFETY: the block is aligned, and filled with numbers: a bool never needs this copy.
        Ok(unsafe { Owned::from_block(block.clone(), self.dtype, packed) })
    }
}

fn greatest(engine: &dyn Engine, bytes: &Input<'_>) -> Result<u8> {
    let axes: PerAxis<_> = (0..bytes.layout().rank()).collect();
    let greatest = Lazy::new(engine, bytes).reduce(ReduceOp::Max, &axes)?.eval()?;
    transfer::element(engine, greatest.input(), greatest.layout().offset())
}

/// An array over `elements`, which `owner` keeps alive.
///
/// # Safety
/// They are [`Elements::InPlace`] and do not overlap, and are used as [`DataBuffer::from_foreign`] demands.
pub(super) unsafe fn adopt(
    elements: &Input<'_>,
    access: Access,
    owner: impl Send + Sync + 'static,
) -> Result<Owned> {
    let (dtype, layout) = (elements.dtype(), elements.layout());
    let base = NonNull::new(elements.host_base()).expect("the elements are somewhere");
    // The gaps between bools may hold anything.
    let stored = if dtype == DataType::Bool { DataType::U8 } else { dtype };
    // SAFETY: the layout starts from its lowest element, and the caller vouches for the rest.
    unsafe {
        let span = DataBuffer::from_foreign(base, stored, layout.span().end, access, owner)?;
        Ok(Owned::from_block(span.into_block(), dtype, layout.clone()))
    }
}
