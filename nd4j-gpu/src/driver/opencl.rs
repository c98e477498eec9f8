//! The OpenCL driver.

use std::collections::HashMap;
use std::fmt::Display;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, PoisonError};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU,
    CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM, Device,
};
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_INVALID_WORK_GROUP_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_OUT_OF_RESOURCES, ClError,
};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::{Api, Argument, Driver, LARGEST_GROUP, Properties, RawHandle};
use crate::error::{GpuError, GpuResult};

struct OpenCl {
    buffers: HashMap<RawHandle, Buffer<u8>>,
    /// Each with the largest group that its registers and shared memory allow.
    kernels: Vec<(Kernel, usize)>,
    group: usize,
    queue: CommandQueue,
    context: Context,
    options: &'static str,
}

fn failed<E: Display>(action: &'static str) -> impl Fn(E) -> GpuError {
    move |error| GpuError::Driver { api: Api::OpenCl, action, message: error.to_string() }
}

/// Opens a device of any platform. GPUs are numbered before the other kinds.
pub(crate) fn open(index: usize) -> GpuResult<(Box<dyn Driver>, Properties)> {
    // While one thread makes PoCL find its devices, another is told that there are none, or crashes.
    static DISCOVERY: Mutex<()> = Mutex::new(());
    let _alone = DISCOVERY.lock().unwrap_or_else(PoisonError::into_inner);
    let missing = |library| GpuError::NoDriver { api: Api::OpenCl, library };
    let platforms = get_platforms().map_err(|error| match error {
        ClError(-2000) => missing("the OpenCL loader (libOpenCL)"),
        ClError(-1001) => missing("a vendor's OpenCL platform"),
        other => failed("to list its platforms")(other),
    })?;
    // A platform without devices answers with an error.
    let ids = platforms
        .iter()
        .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let mut devices: Vec<_> = ids.map(Device::new).collect();
    devices.sort_by_key(|device| device.dev_type().unwrap_or(0) & CL_DEVICE_TYPE_GPU == 0);
    let count = devices.len();
    let device = devices.get(index).ok_or(GpuError::NoDevice { api: Api::OpenCl, index, count })?;
    connect(device).map_err(failed("to open the device"))
}

fn connect(device: &Device) -> Result<(Box<dyn Driver>, Properties), ClError> {
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let options = match device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT {
        0 => "-w",
        _ => "-w -cl-fp32-correctly-rounded-divide-sqrt",
    };
    let widest = device.max_work_item_sizes()?.first().copied().unwrap_or(1);
    let group =
        1 << (device.max_work_group_size()?.min(widest).clamp(1, LARGEST_GROUP).ilog2() & !1);
    let size = |bytes| usize::try_from(bytes).unwrap_or(usize::MAX);
    let properties = Properties {
        api: Api::OpenCl,
        name: device.name()?,
        toolchain: format!("{} {} {options}", device.version()?, device.driver_version()?),
        is_cpu: device.dev_type()? & CL_DEVICE_TYPE_CPU != 0,
        has_f64: device.double_fp_config().is_ok_and(|config| config != 0),
        has_subnormals: device.single_fp_config()? & CL_FP_DENORM != 0,
        memory: size(device.global_mem_size()?),
        largest_block: size(device.max_mem_alloc_size()?),
        group,
        queue: queue.get().expose_provenance() as RawHandle,
    };
    Ok((
        Box::new(OpenCl {
            buffers: HashMap::new(),
            kernels: Vec::new(),
            group,
            queue,
            context,
            options,
        }),
        properties,
    ))
}

impl OpenCl {
    fn add(&mut self, program: &Program) -> GpuResult<usize> {
        let kernel = Kernel::create(program, "run").map_err(failed("to load a kernel"))?;
        let most = kernel.get_work_group_size(self.context.default_device());
        self.kernels.push((kernel, most.map_err(failed("to describe a kernel"))?));
        Ok(self.kernels.len() - 1)
    }
}

impl Driver for OpenCl {
    fn alloc(&mut self, bytes: usize) -> GpuResult<Option<RawHandle>> {
        // SAFETY: no host pointer is given.
        let buffer = unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, null_mut()) };
        let buffer = match buffer {
            Err(ClError(
                CL_INVALID_BUFFER_SIZE | CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES,
            )) => return Ok(None),
            other => other.map_err(failed("to allocate"))?,
        };
        let handle = buffer.get().expose_provenance() as RawHandle;
        self.buffers.insert(handle, buffer);
        Ok(Some(handle))
    }

    unsafe fn free(&mut self, memory: RawHandle) {
        // OpenCL keeps a buffer for as long as a command uses it.
        self.buffers.remove(&memory);
    }

    unsafe fn upload(&mut self, memory: RawHandle, offset: usize, bytes: &[u8]) -> GpuResult<()> {
        let buffer = self.buffers.get_mut(&memory).ok_or(GpuError::ForeignMemory)?;
        // SAFETY: the call blocks until it is done with `bytes`.
        let copy =
            unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, offset, bytes, &[]) };
        copy.map(drop).map_err(failed("to copy to the device"))
    }

    unsafe fn download(
        &mut self,
        memory: RawHandle,
        offset: usize,
        bytes: &mut [u8],
    ) -> GpuResult<()> {
        let buffer = self.buffers.get(&memory).ok_or(GpuError::ForeignMemory)?;
        // SAFETY: the call blocks until it is done with `bytes`.
        let copy =
            unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, offset, bytes, &[]) };
        copy.map(drop).map_err(failed("to copy from the device"))
    }

    fn compile(&mut self, source: &str, wants_binary: bool) -> GpuResult<(usize, Option<Vec<u8>>)> {
        let program = Program::create_and_build_from_source(&self.context, source, self.options);
        let program = program.map_err(failed("to compile a kernel"))?;
        let binary = wants_binary.then(|| program.get_binaries().ok()?.pop()).flatten();
        Ok((self.add(&program)?, binary.filter(|binary| !binary.is_empty())))
    }

    unsafe fn load(&mut self, binary: &[u8]) -> GpuResult<usize> {
        let program = Program::create_and_build_from_binary(&self.context, &[binary], self.options);
        self.add(&program.map_err(failed("to load a kernel"))?)
    }

    unsafe fn launch(
        &mut self,
        kernel: usize,
        groups: usize,
        arguments: &[Argument],
    ) -> GpuResult<bool> {
        let ((kernel, most), threads) = (&self.kernels[kernel], groups * self.group);
        // SAFETY: the caller vouches for the arguments, which OpenCL copies, as it does the sizes.
        let enqueue = || unsafe {
            for (position, argument) in (0..).zip(arguments) {
                match *argument {
                    Argument::Memory(handle) => kernel.set_arg(position, &(handle as usize))?,
                    Argument::Word(word) => kernel.set_arg(position, &word)?,
                }
            }
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                1,
                null(),
                &threads,
                &self.group,
                &[],
            )?;
            self.queue.flush()
        };
        match enqueue() {
            // The limit alone proves nothing: rusticl gives one that is far too low.
            Err(ClError(CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES))
                if *most < self.group =>
            {
                Ok(false)
            }
            outcome => outcome.map(|()| true).map_err(failed("to launch a kernel")),
        }
    }

    fn synchronize(&mut self) -> GpuResult<()> {
        self.queue.finish().map_err(failed("to finish its queue"))
    }
}
