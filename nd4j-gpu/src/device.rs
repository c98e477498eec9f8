//! One open device: its driver, its pool of memory and its cache of kernels.

use std::collections::HashMap;

use nd4j_api::buffer;

use crate::cache::Cache;
use crate::driver::{Argument, Driver, Properties, RawHandle};
use crate::error::{GpuError, GpuResult};
use crate::pool::{Pool, block_size};
use crate::source::Kernel;

/// Counts of what a [`Gpu`](crate::Gpu) has done since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stats {
    /// Copies from the host.
    pub uploads: u64,
    /// Copies to the host.
    pub downloads: u64,
    /// Kernels compiled, by this process or an earlier one.
    pub compilations: u64,
    /// Those of them that came from the cache on disk.
    pub cache_hits: u64,
    /// Kernels and library products enqueued.
    pub launches: u64,
    /// Blocks that came from the driver, not from the pool.
    pub allocations: u64,
    /// The bytes that are held from the driver now, idle ones included.
    pub held_bytes: usize,
    /// The bytes that lie idle in the pool now.
    pub idle_bytes: usize,
}

pub(crate) struct Device {
    pub(crate) driver: Box<dyn Driver>,
    pub(crate) stats: Stats,
    /// Each kernel's number in the driver, and how many parameters it has.
    pub(crate) kernels: HashMap<Kernel, (usize, usize)>,
    properties: Properties,
    cache: Option<Cache>,
    idle: Pool,
}

impl Device {
    pub(crate) fn new(
        driver: Box<dyn Driver>,
        properties: Properties,
        cache: Option<Cache>,
    ) -> Self {
        Self {
            driver,
            properties,
            cache,
            stats: Stats::default(),
            kernels: HashMap::new(),
            idle: Pool::default(),
        }
    }

    /// A block of at least `bytes`, and its real size.
    pub(crate) fn take(&mut self, bytes: usize) -> buffer::Result<(RawHandle, usize)> {
        let exhausted = || buffer::Error::out_of_memory(bytes);
        let Properties { memory, largest_block: limit, .. } = self.properties;
        if limit < bytes && bytes <= memory {
            return Err(GpuError::BlockTooLarge { bytes, limit }.into());
        }
        let size = block_size(bytes).ok_or_else(exhausted)?.min(limit.max(bytes));
        if let Some(block) = self.idle.take(size) {
            self.stats.idle_bytes = self.idle.bytes;
            return Ok((block, size));
        }
        if let Some(fresh) = self.allocate(size)? {
            return Ok(fresh);
        }
        self.trim();
        self.allocate(bytes.max(1))?.ok_or_else(exhausted)
    }

    fn allocate(&mut self, bytes: usize) -> GpuResult<Option<(RawHandle, usize)>> {
        // OpenCL may promise memory that it lacks, and fail only when a kernel first uses it.
        if bytes > self.properties.memory - self.stats.held_bytes {
            return Ok(None);
        }
        let Some(block) = self.driver.alloc(bytes)? else { return Ok(None) };
        self.stats.allocations += 1;
        self.stats.held_bytes += bytes;
        Ok(Some((block, bytes)))
    }

    /// Keeps a block for reuse. The oldest make room for it, within a quarter of the device's memory.
    ///
    /// # Safety
    /// The block and its size came from [`take`](Self::take), and it is not used again.
    pub(crate) unsafe fn give(&mut self, block: RawHandle, size: usize) {
        let limit = self.properties.memory / 4;
        if size > limit {
            // SAFETY: the caller gives the block up.
            return unsafe { self.free(block, size) };
        }
        self.idle.give(block, size);
        self.trim_to(limit);
    }

    pub(crate) fn trim(&mut self) {
        self.trim_to(0);
    }

    fn trim_to(&mut self, limit: usize) {
        while let Some((block, size)) = self.idle.evict(limit) {
            // SAFETY: an idle block has no user, and has just left the pool.
            unsafe { self.free(block, size) };
        }
        self.stats.idle_bytes = self.idle.bytes;
    }

    unsafe fn free(&mut self, block: RawHandle, size: usize) {
        // SAFETY: the caller gives the block up.
        unsafe { self.driver.free(block) };
        self.stats.held_bytes -= size;
    }

    /// Enqueues `kernel`, compiling it if it is new, unless the device cannot run so many threads of it.
    ///
    /// # Safety
    /// The arguments are those that it declares, and keep it within live blocks of this device.
    pub(crate) unsafe fn launch(
        &mut self,
        kernel: Kernel,
        groups: usize,
        arguments: &[Argument],
    ) -> GpuResult<bool> {
        let (number, parameters) = match self.kernels.get(&kernel) {
            Some(&compiled) => compiled,
            None => {
                let source = kernel.source(self.properties.dialect());
                if source.uses_f64 && !self.properties.has_f64 {
                    return Err(GpuError::NoF64 { device: self.properties.name.clone() });
                }
                let compiled = (self.build(&source.text)?, source.parameters);
                self.stats.compilations += 1;
                self.kernels.insert(kernel, compiled);
                compiled
            }
        };
        assert_eq!(arguments.len(), parameters);
        // SAFETY: this is the caller's promise.
        let is_enqueued = unsafe { self.driver.launch(number, groups, arguments) }?;
        self.stats.launches += u64::from(is_enqueued);
        Ok(is_enqueued)
    }

    fn build(&mut self, text: &str) -> GpuResult<usize> {
        let key = format!("{}\n{}\n{text}", self.properties.name, self.properties.toolchain);
        let cached = self.cache.as_ref().and_then(|cache| cache.load(&key));
        // SAFETY: it is whole, and of this text, device and toolchain. The user's cache is trusted as their programs are.
        if let Some(Ok(number)) = cached.map(|binary| unsafe { self.driver.load(&binary) }) {
            self.stats.cache_hits += 1;
            return Ok(number);
        }
        let (number, binary) = self.driver.compile(text, self.cache.is_some())?;
        if let Some((cache, binary)) = self.cache.as_mut().zip(binary) {
            cache.store(&key, &binary);
        }
        Ok(number)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // A driver may crash if it is unloaded while it works. Nobody is left to hear of a failure.
        let _ = self.driver.synchronize();
        self.trim();
    }
}
