//! The CUDA driver.

mod blas;
mod compiler;
mod library;
#[cfg(test)]
mod stand_in;

use std::ffi::{CStr, c_int};
use std::ptr::{self, null, null_mut};

use self::blas::Blas;
pub(crate) use self::compiler::Compiler;
use self::library::{Cu, Cublas, Handle};
use super::{Api, Argument, Driver, LARGEST_GROUP, Product, Properties, RawHandle};
use crate::error::{GpuError, GpuResult};

const OUT_OF_MEMORY: c_int = 2;
const NO_DEVICE: c_int = 100;
/// The attributes that are the two numbers of the compute capability.
const CAPABILITY: [c_int; 2] = [75, 76];
/// The context's default stream, on which cuBLAS and plain copies run too.
const STREAM: Handle = null_mut();

struct Cuda {
    cu: Cu,
    device: c_int,
    /// The device's primary context, which other libraries share.
    context: Handle,
    compiler: Compiler,
    /// Without cuBLAS, products use our tiled kernel.
    blas: Option<Blas>,
    modules: Vec<Handle>,
    kernels: Vec<Handle>,
}

// SAFETY: a context serves any thread on which it is current, and each method makes it so.
unsafe impl Send for Cuda {}

fn failure(action: &'static str, message: String) -> GpuError {
    GpuError::Driver { api: Api::Cuda, action, message }
}

impl Cu {
    fn check(&self, action: &'static str, status: c_int) -> GpuResult<()> {
        let mut name = null();
        // SAFETY: the driver gives a static text, if it knows the status.
        unsafe {
            match status {
                0 => Ok(()),
                _ if (self.cuGetErrorName)(status, &mut name) != 0 => {
                    Err(failure(action, format!("status {status}")))
                }
                _ => Err(failure(action, CStr::from_ptr(name).to_string_lossy().into())),
            }
        }
    }
}

pub(crate) fn open(index: usize) -> GpuResult<(Box<dyn Driver>, Properties)> {
    let missing = GpuError::NoDriver { api: Api::Cuda, library: "NVIDIA's driver (libcuda)" };
    connect(Cu::installed().next().ok_or(missing)?, Cublas::installed(), index)
}

fn connect(
    cu: Cu,
    mut blas: impl Iterator<Item = Cublas>,
    index: usize,
) -> GpuResult<(Box<dyn Driver>, Properties)> {
    let check = |status| cu.check("to open the device", status);
    let (mut count, mut version, mut device, mut memory) = (0, 0, 0, 0);
    let (mut gpu, mut name, mut context) = ((0, 0), [0_u8; 256], null_mut());
    // SAFETY: each call fills the room that it is given.
    unsafe {
        match (cu.cuInit)(0) {
            NO_DEVICE => {}
            status => check(status).and_then(|()| check((cu.cuDeviceGetCount)(&mut count)))?,
        }
        if index >= count as usize {
            return Err(GpuError::NoDevice { api: Api::Cuda, index, count: count as usize });
        }
        check((cu.cuDriverGetVersion)(&mut version))?;
        check((cu.cuDeviceGet)(&mut device, index as c_int))?;
        check((cu.cuDeviceGetName)(name.as_mut_ptr().cast(), name.len() as c_int, device))?;
        check((cu.cuDeviceTotalMem_v2)(&mut memory, device))?;
        check((cu.cuDeviceGetAttribute)(&mut gpu.0, CAPABILITY[0], device))?;
        check((cu.cuDeviceGetAttribute)(&mut gpu.1, CAPABILITY[1], device))?;
    }
    let driver = (version / 1000, version % 1000 / 10);
    let compiler = Compiler::find(driver, gpu)?;
    // SAFETY: the context is released when `cuda` is dropped.
    check(unsafe { (cu.cuDevicePrimaryCtxRetain)(&mut context, device) })?;
    let mut cuda = Cuda {
        cu,
        device,
        context,
        compiler,
        blas: None,
        modules: Vec::new(),
        kernels: Vec::new(),
    };
    cuda.bind()?;

    let toolchain =
        format!("NVRTC {}.{} for {:?}", compiler.version.0, compiler.version.1, compiler.target);
    let refused = |error| compiler::incompatible(driver, gpu, format!("with {toolchain}, {error}"));
    cuda.probe().map_err(refused)?;
    // One that is too new for the driver or the GPU fails to start.
    cuda.blas = blas.find_map(Blas::start);
    let properties = Properties {
        api: Api::Cuda,
        name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
        toolchain,
        is_cpu: false,
        has_f64: true,
        has_subnormals: true,
        memory,
        largest_block: memory,
        group: LARGEST_GROUP,
        queue: STREAM.addr() as RawHandle,
    };
    Ok((Box::new(cuda), properties))
}

impl Cuda {
    fn bind(&self) -> GpuResult<()> {
        // SAFETY: the context is retained.
        self.cu.check("to use its context", unsafe { (self.cu.cuCtxSetCurrent)(self.context) })
    }

    /// Runs `call` with the device's context current on this thread.
    fn call(&self, action: &'static str, call: impl FnOnce(&Cu) -> c_int) -> GpuResult<()> {
        self.bind().and_then(|()| self.cu.check(action, call(&self.cu)))
    }

    /// Runs a kernel that does nothing, so that what can never work fails now.
    fn probe(&mut self) -> GpuResult<()> {
        let (kernel, _) = self.compile("extern \"C\" __global__ void run() {}", false)?;
        // SAFETY: the kernel has no parameters.
        unsafe { self.launch(kernel, 1, &[]) }?;
        self.synchronize()
    }
}

impl Driver for Cuda {
    fn alloc(&mut self, bytes: usize) -> GpuResult<Option<RawHandle>> {
        let mut block = 0;
        self.bind()?;
        // SAFETY: the call fills `block`.
        match unsafe { (self.cu.cuMemAlloc_v2)(&mut block, bytes) } {
            OUT_OF_MEMORY => Ok(None),
            status => self.cu.check("to allocate", status).map(|()| Some(block)),
        }
    }

    unsafe fn free(&mut self, memory: RawHandle) {
        // A device that cannot free has been lost, which the next call reports.
        // SAFETY: the caller gives up the memory, and the queue is done with it.
        _ = self.synchronize().map(|()| unsafe { (self.cu.cuMemFree_v2)(memory) });
    }

    unsafe fn upload(&mut self, memory: RawHandle, offset: usize, bytes: &[u8]) -> GpuResult<()> {
        // SAFETY: the caller vouches for the range, and the call is done with `bytes` when it returns.
        self.call("to copy to the device", |cu| unsafe {
            (cu.cuMemcpyHtoD_v2)(memory + offset as u64, bytes.as_ptr(), bytes.len())
        })
    }

    unsafe fn download(
        &mut self,
        memory: RawHandle,
        offset: usize,
        bytes: &mut [u8],
    ) -> GpuResult<()> {
        // SAFETY: as for `upload`.
        self.call("to copy from the device", |cu| unsafe {
            (cu.cuMemcpyDtoH_v2)(bytes.as_mut_ptr(), memory + offset as u64, bytes.len())
        })
    }

    fn compile(&mut self, source: &str, wants_binary: bool) -> GpuResult<(usize, Option<Vec<u8>>)> {
        let image = self.compiler.compile(source)?;
        // SAFETY: it is this compiler's.
        Ok((unsafe { self.load(&image) }?, wants_binary.then_some(image)))
    }

    unsafe fn load(&mut self, binary: &[u8]) -> GpuResult<usize> {
        let (mut module, mut kernel) = (null_mut(), null_mut());
        // SAFETY: the caller vouches for the image, which the driver copies.
        self.call("to load a kernel", |cu| unsafe {
            (cu.cuModuleLoadData)(&mut module, binary.as_ptr())
        })?;
        self.modules.push(module);
        // SAFETY: the module is loaded.
        self.call("to find a kernel", |cu| unsafe {
            (cu.cuModuleGetFunction)(&mut kernel, module, c"run".as_ptr())
        })?;
        self.kernels.push(kernel);
        Ok(self.kernels.len() - 1)
    }

    unsafe fn launch(
        &mut self,
        kernel: usize,
        groups: usize,
        arguments: &[Argument],
    ) -> GpuResult<bool> {
        let Ok(groups) = i32::try_from(groups) else { return Ok(false) };
        let word = |(Argument::Memory(word) | Argument::Word(word)): &Argument| {
            ptr::from_ref(word).cast_mut().cast()
        };
        let mut words: Vec<Handle> = arguments.iter().map(word).collect();
        let (kernel, groups, group) = (self.kernels[kernel], groups as u32, LARGEST_GROUP as u32);
        // SAFETY: the caller vouches for the arguments, each of 64 bits, which the driver only copies.
        self.call("to launch a kernel", |cu| unsafe {
            (cu.cuLaunchKernel)(
                kernel,
                groups,
                1,
                1,
                group,
                1,
                1,
                0,
                STREAM,
                words.as_mut_ptr(),
                null_mut(),
            )
        })?;
        Ok(true)
    }

    unsafe fn multiply(&mut self, product: &Product) -> GpuResult<bool> {
        self.bind()?;
        // SAFETY: the context is current, and the caller vouches for the matrices.
        self.blas.as_ref().map_or(Ok(false), |blas| unsafe { blas.multiply(product) })
    }

    fn synchronize(&mut self) -> GpuResult<()> {
        // SAFETY: the default stream always exists.
        self.call("to finish its queue", |cu| unsafe { (cu.cuStreamSynchronize)(STREAM) })
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // Nobody is left to hear of a failure.
        _ = self.synchronize();
        self.blas = None;
        // SAFETY: the queue is done with the modules, and each handle is given up once.
        unsafe {
            self.modules.iter().for_each(|&module| _ = (self.cu.cuModuleUnload)(module));
            (self.cu.cuDevicePrimaryCtxRelease_v2)(self.device);
        }
    }
}
