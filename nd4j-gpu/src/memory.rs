//! Blocks of a device's memory, and copies to and from them.

use std::fmt;

use nd4j_api::backend::{MemoryStrategy, Sharing};
use nd4j_api::buffer;

use crate::{Gpu, GpuError, RawHandle};

/// A block of a [`Gpu`]'s memory, which goes back to its pool when dropped.
///
/// [`INDArray::device_memory`](nd4j_api::INDArray::device_memory) gives that of an array.
///
/// ```no_run
/// use nd4j_gpu::prelude::*;
/// # fn enqueue_my_kernel(_queue: u64, _block: u64, _offset: usize, _len: usize) {}
///
/// let gpu = Gpu::new()?;
/// let mut x = gpu.zeros::<f32>(1024)?;
/// let view = x.view_mut();
/// let block = view.device_memory().expect("it is on a device").as_raw();
/// enqueue_my_kernel(gpu.raw_queue(), block, view.layout().offset(), view.len());
/// # Ok::<(), nd4j_gpu::Error>(())
/// ```
pub struct GpuMemory {
    gpu: Gpu,
    block: RawHandle,
    size: usize,
    /// Present if the block is an array's.
    pub(crate) sharing: Option<Sharing>,
}

impl GpuMemory {
    /// The block's `CUdeviceptr` or `cl_mem`, from which an array's layout counts.
    ///
    /// Enqueue foreign kernels on [`Gpu::raw_queue`]. To write an array, take this from its
    /// `view_mut()`, so that no clone shares the block.
    pub fn as_raw(&self) -> RawHandle {
        self.block
    }

    /// The block, if it belongs to `gpu` and has `len` bytes from `offset`.
    pub(crate) fn range_on(
        &self,
        gpu: &Gpu,
        op: &'static str,
        offset: usize,
        len: usize,
    ) -> buffer::Result<RawHandle> {
        match offset.checked_add(len) {
            _ if self.gpu != *gpu => Err(GpuError::ForeignMemory.into()),
            Some(end) if end <= self.size => Ok(self.block),
            _ => Err(buffer::Error::out_of_bounds(op, offset, len, self.size)),
        }
    }
}

impl Drop for GpuMemory {
    fn drop(&mut self) {
        // SAFETY: the block came from this device's `take`, and this was its only owner.
        unsafe { self.gpu.device().give(self.block, self.size) };
    }
}

impl fmt::Debug for GpuMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes on {:?}", self.size, self.gpu)
    }
}

impl MemoryStrategy for Gpu {
    type Memory = GpuMemory;

    fn alloc(&self, bytes: usize) -> buffer::Result<GpuMemory> {
        let (block, size) = self.device().take(bytes)?;
        Ok(GpuMemory { gpu: self.clone(), block, size, sharing: None })
    }

    fn copy_from_host(&self, to: &GpuMemory, offset: usize, bytes: &[u8]) -> buffer::Result<()> {
        let block = to.range_on(self, "copy_from_host", offset, bytes.len())?;
        if to.sharing.as_ref().is_some_and(Sharing::is_shared) {
            return Err(GpuError::SharedMemory.into());
        }
        let mut device = self.device();
        if !bytes.is_empty() {
            device.stats.uploads += 1;
            // SAFETY: the range is within a live block of this device.
            unsafe { device.driver.upload(block, offset, bytes) }?;
        }
        Ok(())
    }

    fn copy_to_host(
        &self,
        from: &GpuMemory,
        offset: usize,
        bytes: &mut [u8],
    ) -> buffer::Result<()> {
        let block = from.range_on(self, "copy_to_host", offset, bytes.len())?;
        let mut device = self.device();
        if !bytes.is_empty() {
            device.stats.downloads += 1;
            // SAFETY: the range is within a live block of this device.
            unsafe { device.driver.download(block, offset, bytes) }?;
        }
        Ok(())
    }
}
