//! The little that differs between CUDA and OpenCL at run time.

pub(crate) mod cuda;
pub(crate) mod opencl;

use std::fmt;

use nd4j_api::DataType;

use crate::error::GpuResult;

/// The threads in a group, on a device that allows so many.
const LARGEST_GROUP: usize = 256;

/// A programming interface to devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// NVIDIA's: kernels go through NVRTC, and matrix products through cuBLAS.
    Cuda,
    /// OpenCL 1.2 or later, for AMD, Intel and others.
    OpenCl,
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cuda => "CUDA",
            Self::OpenCl => "OpenCL",
        })
    }
}

/// One of a driver's own handles as an integer, for foreign kernels. Its meaning depends on the [`Api`].
pub type RawHandle = u64;

/// What does not change about a device.
#[derive(Clone, Debug)]
pub(crate) struct Properties {
    pub(crate) api: Api,
    pub(crate) name: String,
    /// All else on which a compiled kernel depends.
    pub(crate) toolchain: String,
    pub(crate) is_cpu: bool,
    pub(crate) has_f64: bool,
    pub(crate) has_subnormals: bool,
    pub(crate) memory: usize,
    pub(crate) largest_block: usize,
    /// The threads in each group of every launch: a power of four. One size keeps PoCL from compiling again.
    pub(crate) group: usize,
    pub(crate) queue: RawHandle,
}

impl Properties {
    pub(crate) fn dialect(&self) -> Dialect {
        Dialect { api: self.api, has_f64: self.has_f64, group: self.group }
    }
}

/// What a kernel's text needs to know of its device.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) api: Api,
    pub(crate) has_f64: bool,
    pub(crate) group: usize,
}

impl Dialect {
    pub(crate) const CUDA: Self = Self { api: Api::Cuda, has_f64: true, group: LARGEST_GROUP };
}

/// One argument of a kernel. Every number travels as 64 bits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Argument {
    Memory(RawHandle),
    Word(u64),
}

/// A batch of matrices: where the first starts, and the strides of batch, rows and columns, in elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Matrices {
    pub(crate) dtype: DataType,
    pub(crate) memory: RawHandle,
    pub(crate) offset: usize,
    pub(crate) strides: [isize; 3],
}

/// `out = a · b`, for a vendor's library.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product {
    /// The batch, m, n and k.
    pub(crate) sizes: [usize; 4],
    pub(crate) a: Matrices,
    pub(crate) b: Matrices,
    pub(crate) out: Matrices,
}

/// A device with one queue that runs in order.
///
/// # Safety
/// The unsafe methods take only handles that `alloc` gave and that have not been freed, and touch
/// only bytes within them. `launch` takes the arguments that its kernel declares.
pub(crate) trait Driver: Send {
    /// `None` if the device has too little memory left.
    fn alloc(&mut self, bytes: usize) -> GpuResult<Option<RawHandle>>;
    /// Frees once the queue is done with the memory.
    unsafe fn free(&mut self, memory: RawHandle);
    unsafe fn upload(&mut self, memory: RawHandle, offset: usize, bytes: &[u8]) -> GpuResult<()>;
    unsafe fn download(
        &mut self,
        memory: RawHandle,
        offset: usize,
        bytes: &mut [u8],
    ) -> GpuResult<()>;
    /// Compiles a text whose kernel is named `run`. Gives its number, and perhaps what `load` takes.
    fn compile(&mut self, source: &str, wants_binary: bool) -> GpuResult<(usize, Option<Vec<u8>>)>;
    /// Takes only what `compile` gave on the same kind of device, with the same toolchain.
    unsafe fn load(&mut self, binary: &[u8]) -> GpuResult<usize>;
    /// `false` if the device cannot run so many threads of this kernel.
    unsafe fn launch(
        &mut self,
        kernel: usize,
        groups: usize,
        arguments: &[Argument],
    ) -> GpuResult<bool>;
    /// Enqueues a product through a library, if there is one that can do it.
    unsafe fn multiply(&mut self, _product: &Product) -> GpuResult<bool> {
        Ok(false)
    }
    fn synchronize(&mut self) -> GpuResult<()>;
}
