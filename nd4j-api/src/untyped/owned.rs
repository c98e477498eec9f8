//! An untyped array that keeps its memory alive: what planned operations return.

use nd4j_buffer::{Block, DataBuffer, DataType, MemoryWorkspace};
use smallvec::SmallVec;

use crate::backend::{Engine, Input, Output, Storage, Written};
use crate::untyped::Graph;
use crate::{Error, Layout, Result};

/// Its elements are valid, lie within `storage`, and do not overlap.
#[derive(Clone)]
#[allow(missing_debug_implementations)]
pub struct Owned {
    input: Input<'static>,
    storage: Storage,
}

// SAFETY: the storage is `Send` and `Sync`, and is written only through `&mut` to its sole share.
unsafe impl Send for Owned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Owned {}

impl Owned {
    /// Allocates a dense `layout`, and has `fill` write it.
    #[inline]
    pub(crate) fn build(
        engine: &dyn Engine,
        dtype: DataType,
        layout: Layout,
        fill: impl FnOnce(Output<'_>) -> Result<Written>,
    ) -> Result<Self> {
        let storage = engine.allocate(dtype, layout.len())?;
        // SAFETY: the new memory fits a dense layout and is ours alone, and it is not read before
        // `fill` has proved that it wrote every element.
        unsafe {
            let input = storage.handle(dtype, layout);
            fill(Output::new(input.clone(), false))?;
            Ok(Self { input, storage })
        }
    }

    /// [`build`](Self::build), for several arrays that are written together.
    pub(crate) fn build_all(
        engine: &dyn Engine,
        forms: impl Iterator<Item = (DataType, Layout)>,
        fill: impl FnOnce(&[Output<'_>]) -> Result<Written>,
    ) -> Result<SmallVec<[Self; 4]>> {
        let (mut all, mut outputs) = (SmallVec::new(), SmallVec::<[_; 4]>::new());
        for (dtype, layout) in forms {
            let storage = engine.allocate(dtype, layout.len())?;
            // SAFETY: as in `build`.
            unsafe {
                let input = storage.handle(dtype, layout);
                outputs.push(Output::new(input.clone(), false));
                all.push(Self { input, storage });
            }
        }
        fill(&outputs).map(|_| all)
    }

    /// # Safety
    /// The elements of `layout` lie within `block`, are aligned and valid, and do not overlap.
    #[inline]
    pub(crate) unsafe fn from_block(block: Block, dtype: DataType, layout: Layout) -> Self {
        // SAFETY: the caller vouches for the elements, and the block is kept beside the handle.
        let input = unsafe { Input::on_host(block.as_ptr(), dtype, layout) };
        Self { input, storage: Storage::Host(block) }
    }

    /// Shares a buffer's memory, unless the elements of `layout` may overlap and must be copied.
    pub(crate) fn from_buffer(buffer: DataBuffer, layout: Layout) -> Result<Self> {
        layout.check_within(buffer.len())?;
        let dtype = buffer.dtype();
        // SAFETY: a buffer's elements are aligned and valid, and the layout is within them. If it
        // overlaps itself, it is only read, below.
        let owned = unsafe { Self::from_block(buffer.into_block(), dtype, layout) };
        match owned.layout().may_overlap() {
            true => Graph::from(owned.input()).eval_row_major(&crate::backend::Reference),
            false => Ok(owned),
        }
    }

    /// # Safety
    /// `input` and `storage` came from [`into_parts`](Self::into_parts).
    pub(crate) unsafe fn from_parts(input: Input<'_>, storage: Storage) -> Self {
        // SAFETY: the storage that keeps the memory alive is kept beside the handle.
        Self { input: unsafe { input.unbound() }, storage }
    }

    /// # Safety
    /// The handle is not used once the storage has been dropped.
    pub(crate) unsafe fn into_parts<'a>(self) -> (Input<'a>, Storage) {
        (self.input, self.storage)
    }

    #[inline]
    pub(crate) fn input(&self) -> &Input<'_> {
        &self.input
    }

    #[inline]
    pub(crate) fn layout(&self) -> &Layout {
        self.input.layout()
    }

    #[inline]
    pub(crate) fn storage(&self) -> &Storage {
        &self.storage
    }

    /// See [`Input::with_layout`]. The layout must not be a broadcast.
    pub(crate) fn with_layout(self, layout: Layout) -> Self {
        Self { input: self.input.with_layout(layout), storage: self.storage }
    }

    /// These elements under a checked `shape` of equal size, copied only if strides cannot do it.
    pub(crate) fn reshaped(self, engine: &dyn Engine, shape: &[usize]) -> Result<Self> {
        match self.layout().reshaped(shape) {
            Some(layout) => Ok(self.with_layout(layout)),
            None => Graph::from(self.input()).eval_row_major(engine)?.reshaped(engine, shape),
        }
    }

    /// Makes the memory this array's alone, by copying it if it is shared or read-only.
    #[inline]
    pub(crate) fn make_exclusive(&mut self, engine: &dyn Engine) -> Result<()> {
        if self.storage.is_exclusive() { Ok(()) } else { self.unshare(engine) }
    }

    /// The elements as the destination of a plan. Unless they are new, their layout may change.
    pub(crate) fn output(&mut self, engine: &dyn Engine) -> Result<Output<'_>> {
        self.make_exclusive(engine)?;
        // SAFETY: the elements are valid and distinct, in memory that only this borrow reaches.
        Ok(unsafe { Output::new(self.input.clone(), true) })
    }

    #[cold]
    #[inline(never)]
    fn unshare(&mut self, engine: &dyn Engine) -> Result<()> {
        if self.storage.writes_through() {
            let text = "the array shares writable mapped or foreign memory with a clone, and a \
                        write to a copy would never reach it: drop the clone, or `dup` the array";
            return Err(Error::argument("write", text));
        }
        let copy = || Graph::from(self.input()).eval(engine);
        // An array made outside any workspace must not move into one by being written.
        *self = match &self.storage {
            Storage::Host(block) if block.is_attached() => copy()?,
            _ => MemoryWorkspace::outside(copy)?,
        };
        Ok(())
    }

    /// The block, if the elements fill it in row-major order.
    #[allow(clippy::result_large_err)] // The array is handed back, not reported.
    pub(crate) fn into_whole_buffer(self) -> Result<DataBuffer, Self> {
        let (dtype, layout) = (self.input.dtype(), self.input.layout());
        let bytes = layout.len() * dtype.size();
        match self.storage {
            Storage::Host(block)
                if block.len() == bytes && layout.is_contiguous(crate::Order::RowMajor) =>
            {
                // SAFETY: the elements, which are valid and aligned, are all of the block.
                Ok(unsafe { DataBuffer::from_block(block, dtype) })
            }
            _ => Err(self),
        }
    }
}
