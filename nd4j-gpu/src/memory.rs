//! Blocks of a device's memory, and copies to and from them.

use std::fmt;

use nd4j_api::backend::MemoryStrategy;
use nd4j_api::buffer;

use crate::error::{GpuError, GpuResult};
use crate::{Gpu, RawHandle};

/// A block of a [`Gpu`]'s memory, which goes back to its pool when dropped.
///
/// [`INDArray::device_memory`](nd4j_api::INDArray::device_memory) gives that of an array.
pub struct GpuMemory {
    gpu: Gpu,
    block: RawHandle,
    size: usize,
}

impl GpuMemory {
    /// The block's `CUdeviceptr` or `cl_mem`, from which an array's layout counts.
    ///
    /// Enqueue foreign kernels on [`Gpu::raw_queue`]. To write an array, take this from its
    /// `view_mut()`, so that no clone shares the block.
    pub fn as_raw(&self) -> RawHandle {
        self.block
    }

    /// The block, if it belongs to `gpu`.
    pub(crate) fn on(&self, gpu: &Gpu) -> GpuResult<RawHandle> {
        if self.gpu == *gpu { Ok(self.block) } else { Err(GpuError::ForeignMemory) }
    }

    fn range_on(&self, gpu: &Gpu, offset: usize, len: usize) -> GpuResult<RawHandle> {
        match offset.checked_add(len) {
            Some(end) if end <= self.size => self.on(gpu),
            _ => Err(GpuError::OutOfRange { offset, len, size: self.size }),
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
        Ok(GpuMemory { gpu: self.clone(), block, size })
    }

    fn copy_from_host(&self, to: &GpuMemory, offset: usize, bytes: &[u8]) -> buffer::Result<()> {
        let (block, mut device) = (to.range_on(self, offset, bytes.len())?, self.device());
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
        let (block, mut device) = (from.range_on(self, offset, bytes.len())?, self.device());
        if !bytes.is_empty() {
            device.stats.downloads += 1;
            // SAFETY: the range is within a live block of this device.
            unsafe { device.driver.download(block, offset, bytes) }?;
        }
        Ok(())
    }
}
