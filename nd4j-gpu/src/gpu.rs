//! The backend.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use nd4j_api::backend::{Backend, Op, Outcome, Sharing};
use nd4j_api::{Error, Result};

use crate::cache::Cache;
use crate::device::{Device, Stats};
use crate::driver::{Api, Dialect, Driver, Properties, RawHandle, cuda, opencl};
use crate::error::{GpuError, GpuResult};
use crate::{GpuMemory, launch};

/// An open device, with its queue, its pool of memory and its compiled kernels.
///
/// Clones share all of that, and are equal. Opening the same hardware again gives another `Gpu`,
/// whose arrays do not mix with this one's.
#[derive(Clone)]
pub struct Gpu(Arc<Shared>);

struct Shared {
    properties: Properties,
    index: usize,
    why_not_cuda: OnceLock<GpuError>,
    device: Mutex<Device>,
}

impl Gpu {
    /// The best device present: the first CUDA one, or else the first OpenCL one, which may be [a CPU](Self::is_cpu).
    ///
    /// Its `Display` says which it is and why CUDA was not taken. So does a `tracing` event of the target
    /// `nd4j::gpu`, which for a CPU is a warning.
    ///
    /// # Errors
    /// There is none; the text says what each interface lacks.
    pub fn new() -> Result<Self> {
        let gpu = Self::connect(Api::Cuda, 0).or_else(|cuda| match Self::connect(Api::OpenCl, 0) {
            Ok(gpu) => {
                gpu.0.why_not_cuda.get_or_init(|| cuda);
                Ok(gpu)
            }
            Err(opencl) => Err(GpuError::NoGpu { cuda: cuda.into(), opencl: opencl.into() }),
        });
        let gpu = gpu.map_err(|error| Error::other("Gpu::new", error))?;
        match gpu.is_cpu() {
            true => tracing::warn!(target: "nd4j::gpu", "took {gpu}"),
            false => tracing::info!(target: "nd4j::gpu", "took {gpu}"),
        }
        Ok(gpu)
    }

    /// The device at `index` among those of `api`. OpenCL numbers GPUs before other devices.
    ///
    /// # Errors
    /// The driver is missing, has no such device, or cannot run what the installed NVRTC makes.
    pub fn open(api: Api, index: usize) -> Result<Self> {
        Self::connect(api, index).map_err(|error| Error::other("Gpu::open", error))
    }

    fn connect(api: Api, index: usize) -> GpuResult<Self> {
        let (driver, properties) = match api {
            Api::Cuda => cuda::open(index)?,
            Api::OpenCl => opencl::open(index)?,
        };
        Ok(Self::from_driver(driver, properties, index, Cache::find()))
    }

    pub(crate) fn from_driver(
        driver: Box<dyn Driver>,
        properties: Properties,
        index: usize,
        cache: Option<Cache>,
    ) -> Self {
        let device = Mutex::new(Device::new(driver, properties.clone(), cache));
        Self(Arc::new(Shared { properties, index, why_not_cuda: OnceLock::new(), device }))
    }

    /// The interface through which the device is driven.
    pub fn api(&self) -> Api {
        self.0.properties.api
    }

    /// The device's own name for itself.
    pub fn name(&self) -> &str {
        &self.0.properties.name
    }

    /// Whether the device is a CPU, on which [`Cpu`](nd4j_cpu::Cpu) is far quicker.
    pub fn is_cpu(&self) -> bool {
        self.0.properties.is_cpu
    }

    /// Why [`new`](Self::new) took an OpenCL device, if it did.
    pub fn why_not_cuda(&self) -> Option<&GpuError> {
        self.0.why_not_cuda.get()
    }

    /// Whether the device computes in `f64`. If not, an operation on that type is an error.
    pub fn has_f64(&self) -> bool {
        self.0.properties.has_f64
    }

    /// Whether `f32` arithmetic keeps subnormal numbers. OpenCL lets a device take them for zero.
    pub fn has_subnormals(&self) -> bool {
        self.0.properties.has_subnormals
    }

    /// The `CUstream` or `cl_command_queue` on which all work runs, for foreign kernels to join.
    pub fn raw_queue(&self) -> RawHandle {
        self.0.properties.queue
    }

    /// What the device has done so far.
    ///
    /// ```no_run
    /// use nd4j_gpu::prelude::*;
    ///
    /// let gpu = Gpu::new()?;
    /// assert_eq!(array![1.0_f32, 2.0].to_backend(&gpu)?.square().sum(), 5.0);
    /// assert_eq!((gpu.stats().uploads, gpu.stats().downloads), (1, 1));
    /// # Ok::<(), nd4j_gpu::Error>(())
    /// ```
    pub fn stats(&self) -> Stats {
        self.device().stats
    }

    /// Gives the pool's idle memory back to the driver. Running out of memory does so too.
    pub fn trim(&self) {
        self.device().trim();
    }

    /// Compiles as CUDA C every kernel that this device has run, and gives their number.
    /// This checks the CUDA text of kernels on a machine that has NVRTC but only an OpenCL device.
    ///
    /// # Errors
    /// NVRTC is missing, or rejects a kernel.
    pub fn check_kernels_as_cuda(&self) -> Result<u64> {
        let kernels: Vec<_> = self.device().kernels.keys().cloned().collect();
        for kernel in &kernels {
            cuda::Compiler::for_checks()?.compile(&kernel.source(Dialect::CUDA).text)?;
        }
        Ok(kernels.len() as u64)
    }

    /// The threads in each group.
    pub(crate) fn group(&self) -> usize {
        self.0.properties.group
    }

    /// The lock is never held while a [`GpuMemory`] is dropped, which takes it too.
    pub(crate) fn device(&self) -> MutexGuard<'_, Device> {
        self.0.device.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Backend for Gpu {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        launch::run(self, op)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(self.device().driver.synchronize()?)
    }

    fn watch_sharing(&self, memory: &mut GpuMemory, sharing: Sharing) {
        memory.sharing = Some(sharing);
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Gpu {}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} device {} ({})", self.api(), self.0.index, self.name())
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}{}", if self.is_cpu() { ", which is a CPU" } else { "" })?;
        self.why_not_cuda().map_or(Ok(()), |why| write!(f, ", and not CUDA: {why}"))
    }
}

#[cfg(test)]
mod tests {
    use nd4j_cpu::prelude::*;

    use super::*;

    /// A real OpenCL device that claims to have no `f64`, and 1 MiB of memory in blocks of up to 1,000,000 bytes.
    fn modest_device(cache: Option<Cache>) -> Option<Gpu> {
        let (driver, real) = opencl::open(0)
            .inspect_err(|error| println!("skipped: a test of device limits: {error}"))
            .ok()?;
        let properties =
            Properties { has_f64: false, memory: 1 << 20, largest_block: 1_000_000, ..real };
        Some(Gpu::from_driver(driver, properties, 0, cache))
    }

    #[test]
    fn a_second_device_takes_its_kernels_from_the_disk() -> Result<()> {
        let folder = tempfile::tempdir()?;
        for hits in [0, 1] {
            let Some(gpu) = modest_device(Some(Cache::new(folder.path().into()))) else {
                return Ok(());
            };
            assert_eq!(gpu.from_vec(2, vec![2, 3])?.square().to_vec(), [4, 9]);
            assert_eq!((gpu.stats().compilations, gpu.stats().cache_hits), (1, hits));
        }
        Ok(())
    }

    #[test]
    fn a_full_pool_makes_room_for_new_sizes() -> Result<()> {
        let Some(gpu) = modest_device(None) else { return Ok(()) };
        [200_000, 150_000, 150_000]
            .into_iter()
            .try_for_each(|len| gpu.zeros::<u8>(len).map(drop))?;
        assert_eq!((gpu.stats().allocations, gpu.stats().held_bytes), (2, 163_840));
        let error = gpu.zeros::<u8>(1_000_001).unwrap_err();
        assert!(
            matches!(error.downcast_ref(), Some(GpuError::BlockTooLarge { limit: 1_000_000, .. })),
            "{error}"
        );
        Ok(())
    }

    #[test]
    fn a_device_without_f64_says_so_and_still_computes_in_f32() -> Result<()> {
        let Some(gpu) = modest_device(None) else { return Ok(()) };
        let error = gpu.ones::<f64>(3).unwrap_err();
        assert!(matches!(error.downcast_ref(), Some(GpuError::NoF64 { .. })), "{error}");
        assert!((gpu.ones::<f32>(3)?.digamma().sum() + 3.0 * 0.577_215_7).abs() < 1e-5);
        Ok(())
    }

    #[test]
    fn idle_memory_is_given_back_before_memory_runs_out() -> Result<()> {
        let Some(gpu) = modest_device(None) else { return Ok(()) };
        drop(gpu.zeros::<u8>(200_000)?);
        assert!(gpu.stats().idle_bytes >= 200_000);
        let most = gpu.zeros::<u8>(1_000_000)?;
        let error = gpu.zeros::<u8>(200_000).unwrap_err();
        assert!(error.to_string().contains("200000 bytes"), "{error}");
        drop(most);
        assert_eq!(gpu.stats().held_bytes, 0);
        Ok(())
    }
}
