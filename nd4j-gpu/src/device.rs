//! One open device: its driver, its pool of memory and its cache of kernels.

use std::collections::HashMap;

use nd4j_api::buffer;

use crate::driver::{Argument, Driver, Properties, RawHandle};
use crate::error::{GpuError, GpuResult};
use crate::source::Kernel;

/// Counts of what a [`Gpu`](crate::Gpu) has done since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stats {
    /// Copies from the host.
    pub uploads: u64,
    /// Copies to the host.
    pub downloads: u64,
    /// Kernels compiled.
    pub compilations: u64,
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
    /// Free blocks by their size.
    idle: HashMap<usize, Vec<RawHandle>>,
}

/// The size of the block that serves a request: at most an eighth more, so that near sizes share blocks.
fn block_size(bytes: usize) -> Option<usize> {
    let bytes = bytes.max(256);
    bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 3))
}

impl Device {
    pub(crate) fn new(driver: Box<dyn Driver>, properties: Properties) -> Self {
        Self {
            driver,
            properties,
            stats: Stats::default(),
            kernels: HashMap::new(),
            idle: HashMap::new(),
        }
    }

    /// A block of at least `bytes`, and its real size.
    pub(crate) fn take(&mut self, bytes: usize) -> buffer::Result<(RawHandle, usize)> {
        let exhausted = || buffer::Error::out_of_memory(bytes);
        let size = block_size(bytes).ok_or_else(exhausted)?;
        if let Some(block) = self.idle.get_mut(&size).and_then(Vec::pop) {
            self.stats.idle_bytes -= size;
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

    /// Keeps a block for reuse, as long as idle blocks are under a quarter of the device's memory.
    ///
    /// # Safety
    /// The block and its size came from [`take`](Self::take), and it is not used again.
    pub(crate) unsafe fn give(&mut self, block: RawHandle, size: usize) {
        if self.stats.idle_bytes + size <= self.properties.memory / 4 {
            self.idle.entry(size).or_default().push(block);
            self.stats.idle_bytes += size;
        } else {
            // SAFETY: the caller gives the block up.
            unsafe { self.driver.free(block) };
            self.stats.held_bytes -= size;
        }
    }

    pub(crate) fn trim(&mut self) {
        for block in self.idle.drain().flat_map(|(_, blocks)| blocks) {
            // SAFETY: an idle block has no user, and has just left the pool.
            unsafe { self.driver.free(block) };
        }
        self.stats.held_bytes -= std::mem::take(&mut self.stats.idle_bytes);
    }

    /// Enqueues `kernel`, compiling it if it is new.
    ///
    /// # Safety
    /// The arguments are those that it declares, and keep it within live blocks of this device.
    pub(crate) unsafe fn launch(
        &mut self,
        kernel: Kernel,
        groups: usize,
        arguments: &[Argument],
    ) -> GpuResult<()> {
        let (number, parameters) = match self.kernels.get(&kernel) {
            Some(&compiled) => compiled,
            None => {
                if kernel.uses_f64() && !self.properties.has_f64 {
                    return Err(GpuError::NoF64 { device: self.properties.name.clone() });
                }
                let source = kernel.source(self.properties.api, self.properties.has_f64);
                let compiled = (self.driver.compile(&source.text)?, source.parameters);
                self.stats.compilations += 1;
                self.kernels.insert(kernel, compiled);
                compiled
            }
        };
        assert_eq!(arguments.len(), parameters);
        self.stats.launches += 1;
        // SAFETY: this is the caller's promise.
        unsafe { self.driver.launch(number, groups, arguments) }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // A driver may crash if it is unloaded while it works. Nobody is left to hear of a failure.
        let _ = self.driver.synchronize();
        self.trim();
    }
}
