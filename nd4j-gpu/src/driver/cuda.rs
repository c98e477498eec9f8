//! The CUDA driver.

use std::ffi::{c_int, c_void};
use std::fmt::Debug;
use std::sync::Arc;

use cudarc::cublas::sys::cublasOperation_t::{self, CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublas::{self, CudaBlas};
use cudarc::driver::sys::CUresult;
use cudarc::driver::{self, CudaContext, CudaFunction, CudaStream, DriverError, result};
use cudarc::nvrtc::{self, CompileError, CompileOptions, Ptx};
use nd4j_api::DataType;

use super::{Api, Argument, Driver, GROUP, Matrices, Product, Properties, RawHandle};
use crate::error::{GpuError, GpuResult};

struct Cuda {
    /// Without cuBLAS, products use our tiled kernel.
    blas: Option<CudaBlas>,
    kernels: Vec<CudaFunction>,
    stream: Arc<CudaStream>,
    capability: (i32, i32),
}

/// Errors are shown by `Debug`, since that needs no call into a library that may be failing.
fn failed<E: Debug>(action: &'static str) -> impl Fn(E) -> GpuError {
    move |error| GpuError::Driver { api: Api::Cuda, action, message: format!("{error:?}") }
}

/// cudarc panics at the first use of a library that is missing, so each is looked for first.
fn require(library: &'static str, is_present: unsafe fn() -> bool) -> GpuResult<()> {
    // SAFETY: this only tries to load NVIDIA's own library.
    if unsafe { is_present() } {
        Ok(())
    } else {
        Err(GpuError::NoDriver { api: Api::Cuda, library })
    }
}

fn require_nvrtc() -> GpuResult<()> {
    require("NVRTC (libnvrtc)", nvrtc::sys::is_culib_present)
}

pub(crate) fn open(index: usize) -> GpuResult<(Box<dyn Driver>, Properties)> {
    require("NVIDIA's driver (libcuda)", driver::sys::is_culib_present)?;
    let count = match CudaContext::device_count() {
        Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => 0,
        count => count.map_err(failed("to list its devices"))? as usize,
    };
    if index >= count {
        return Err(GpuError::NoDevice { api: Api::Cuda, index, count });
    }
    require_nvrtc()?;
    connect(index).map_err(failed("to open the device"))
}

fn connect(index: usize) -> Result<(Box<dyn Driver>, Properties), DriverError> {
    let context = CudaContext::new(index)?;
    let stream = context.default_stream();
    context.bind_to_thread()?;
    let properties = Properties {
        api: Api::Cuda,
        name: context.name()?,
        has_f64: true,
        memory: result::mem_get_info()?.1,
        queue: stream.cu_stream().expose_provenance() as RawHandle,
    };
    let has_blas = require("cuBLAS", cublas::sys::is_culib_present).is_ok();
    let blas = has_blas.then(|| CudaBlas::new(Arc::clone(&stream)).ok()).flatten();
    let capability = context.compute_capability()?;
    Ok((Box::new(Cuda { blas, kernels: Vec::new(), stream, capability }), properties))
}

/// Compiles for a compute capability. This needs NVRTC, but no GPU.
pub(crate) fn to_ptx(source: &str, (major, minor): (i32, i32)) -> GpuResult<Ptx> {
    require_nvrtc()?;
    let options = CompileOptions {
        // A fused multiply-add would round otherwise than the same steps on the host.
        fmad: Some(false),
        options: vec![format!("--gpu-architecture=compute_{major}{minor}")],
        ..CompileOptions::default()
    };
    nvrtc::compile_ptx_with_opts(source, options).map_err(|error| match error {
        CompileError::CompileError { log, .. } => failed("to compile a kernel")(log),
        other => failed("to compile a kernel")(other),
    })
}

impl Cuda {
    /// Runs `call` with the device's context current on this thread.
    fn bound<T>(
        &self,
        action: &'static str,
        call: impl FnOnce() -> Result<T, DriverError>,
    ) -> GpuResult<T> {
        self.stream.context().bind_to_thread().and_then(|()| call()).map_err(failed(action))
    }
}

impl Driver for Cuda {
    fn alloc(&mut self, bytes: usize) -> GpuResult<Option<RawHandle>> {
        // SAFETY: the memory is never read as anything but bytes.
        self.bound("to allocate", || match unsafe { result::malloc_sync(bytes) } {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Ok(None),
            other => other.map(Some),
        })
    }

    unsafe fn free(&mut self, memory: RawHandle) {
        // A device that cannot free has been lost, which the next call reports.
        let _ = self.bound("to free", || {
            self.stream.synchronize()?;
            // SAFETY: the caller gives up the memory, and the queue is done with it.
            unsafe { result::free_sync(memory) }
        });
    }

    unsafe fn upload(&mut self, memory: RawHandle, offset: usize, bytes: &[u8]) -> GpuResult<()> {
        self.bound("to copy to the device", || {
            // SAFETY: the caller vouches for the range, and the copy ends before `bytes` does.
            unsafe {
                result::memcpy_htod_async(memory + offset as u64, bytes, self.stream.cu_stream())
            }?;
            self.stream.synchronize()
        })
    }

    unsafe fn download(
        &mut self,
        memory: RawHandle,
        offset: usize,
        bytes: &mut [u8],
    ) -> GpuResult<()> {
        self.bound("to copy from the device", || {
            // SAFETY: the caller vouches for the range, and the copy ends before `bytes` does.
            unsafe {
                result::memcpy_dtoh_async(bytes, memory + offset as u64, self.stream.cu_stream())
            }?;
            self.stream.synchronize()
        })
    }

    fn compile(&mut self, source: &str) -> GpuResult<usize> {
        let ptx = to_ptx(source, self.capability)?;
        let kernel = self.bound("to load a kernel", || {
            self.stream.context().load_module(ptx)?.load_function("run")
        })?;
        self.kernels.push(kernel);
        Ok(self.kernels.len() - 1)
    }

    unsafe fn launch(
        &mut self,
        kernel: usize,
        groups: usize,
        arguments: &[Argument],
    ) -> GpuResult<()> {
        let groups = u32::try_from(groups).map_err(failed("to launch so many groups"))?;
        let mut words: Vec<u64> =
            arguments.iter().map(|&(Argument::Memory(word) | Argument::Word(word))| word).collect();
        let mut pointers: Vec<*mut c_void> =
            words.iter_mut().map(|word| std::ptr::from_mut(word).cast()).collect();
        let (kernel, stream) = (self.kernels[kernel].cu_function(), self.stream.cu_stream());
        // SAFETY: the caller vouches for the arguments, each of 64 bits, which the driver copies.
        self.bound("to launch a kernel", || unsafe {
            result::launch_kernel(
                kernel,
                (groups, 1, 1),
                (GROUP as u32, 1, 1),
                0,
                stream,
                &mut pointers,
            )
        })
    }

    unsafe fn multiply(&mut self, product: &Product) -> GpuResult<bool> {
        let (Some(blas), Some(call)) = (&self.blas, BlasCall::new(product)) else {
            return Ok(false);
        };
        self.bound("to multiply", || Ok(()))?;
        let BlasCall { sizes: [batch, m, n, k], operands: [a, b, c] } = call;
        macro_rules! gemm {
            ($function:ident) => {
                // SAFETY: the caller vouches for the matrices, and these are the same ones in cuBLAS's terms.
                unsafe {
                    cublas::result::$function(
                        *blas.handle(), a.transpose, b.transpose, m, n, k,
                        &1.0, a.address as *const _, a.leading, a.batch_stride,
                        b.address as *const _, b.leading, b.batch_stride,
                        &0.0, c.address as *mut _, c.leading, c.batch_stride, batch,
                    )
                }
            };
        }
        let outcome = match product.dtype {
            DataType::F32 => gemm!(sgemm_strided_batched),
            DataType::F64 => gemm!(dgemm_strided_batched),
            _ => return Ok(false),
        };
        outcome.map(|()| true).map_err(failed("to multiply"))
    }

    fn synchronize(&mut self) -> GpuResult<()> {
        self.bound("to finish its queue", || self.stream.synchronize())
    }
}

/// A product in cuBLAS's column-major terms.
#[derive(Debug, PartialEq)]
struct BlasCall {
    sizes: [c_int; 4],
    operands: [BlasOperand; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct BlasOperand {
    address: u64,
    transpose: cublasOperation_t,
    leading: c_int,
    batch_stride: i64,
}

impl BlasCall {
    /// `None` if cuBLAS cannot address an operand.
    fn new(product: &Product) -> Option<Self> {
        let &Product { dtype, sizes: [batch, m, n, k], a, b, out } = product;
        let attempt = |[m, n]: [usize; 2], [a, b, out]: [Matrices; 3]| {
            let [a, b, out] =
                [(a, m, k), (b, k, n), (out, m, n)].map(|(matrices, rows, columns)| {
                    BlasOperand::new(matrices, rows, columns, dtype.size())
                });
            let [batch, m, n, k] = [batch, m, n, k].map(|size| c_int::try_from(size).ok());
            let out = out.filter(|out| out.transpose == CUBLAS_OP_N);
            Some(Self { sizes: [batch?, m?, n?, k?], operands: [a?, b?, out?] })
        };
        let transposed =
            |x: Matrices| Matrices { strides: [x.strides[0], x.strides[2], x.strides[1]], ..x };
        // A row-major result is the column-major outᵀ = bᵀ · aᵀ.
        attempt([n, m], [b, a, out].map(transposed)).or_else(|| attempt([m, n], [a, b, out]))
    }
}

impl BlasOperand {
    fn new(matrices: Matrices, rows: usize, columns: usize, size: usize) -> Option<Self> {
        let [batch, down, across] = matrices.strides;
        // The leading dimension, if `inner` can be the axis of unit stride. An axis of length 1 has any stride.
        let leading = |(inner_len, inner): (usize, isize), (outer_len, outer): (usize, isize)| {
            let leading = if outer_len == 1 { inner_len as isize } else { outer };
            let fits = (inner_len == 1 || inner == 1) && leading >= inner_len as isize;
            fits.then(|| c_int::try_from(leading).ok()).flatten()
        };
        let plain = leading((rows, down), (columns, across)).map(|leading| (CUBLAS_OP_N, leading));
        let (transpose, leading) =
            plain.or_else(|| Some((CUBLAS_OP_T, leading((columns, across), (rows, down))?)))?;
        let address = matrices.memory + (matrices.offset * size) as u64;
        (batch >= 0).then_some(Self { address, transpose, leading, batch_stride: batch as i64 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product(a: [isize; 3], b: [isize; 3], out: [isize; 3]) -> Product {
        let at = |memory, strides| Matrices { memory, offset: 2, strides };
        Product {
            dtype: DataType::F32,
            sizes: [7, 2, 3, 5],
            a: at(100, a),
            b: at(200, b),
            out: at(300, out),
        }
    }

    #[test]
    fn a_row_major_result_swaps_the_operands() {
        let operand = |address, transpose, leading, batch_stride| BlasOperand {
            address,
            transpose,
            leading,
            batch_stride,
        };
        let operands = [
            operand(208, CUBLAS_OP_T, 6, 0),
            operand(108, CUBLAS_OP_N, 5, 10),
            operand(308, CUBLAS_OP_N, 3, 6),
        ];
        let call = BlasCall::new(&product([10, 5, 1], [0, 1, 6], [6, 3, 1]));
        assert_eq!(call, Some(BlasCall { sizes: [7, 3, 2, 5], operands }));
    }

    #[test]
    fn a_column_major_result_keeps_them() {
        let call = BlasCall::new(&product([10, 5, 1], [15, 3, 1], [6, 1, 2])).unwrap();
        assert_eq!(call.sizes, [7, 2, 3, 5]);
        assert_eq!(
            call.operands.map(|x| (x.transpose, x.leading)),
            [(CUBLAS_OP_T, 5), (CUBLAS_OP_T, 3), (CUBLAS_OP_N, 2)]
        );
    }

    #[test]
    fn reversed_gapped_and_broadcast_matrices_are_left_to_our_kernel() {
        for a in [[10, -5, 1], [20, 10, 2], [5, 0, 1], [-10, 5, 1]] {
            assert_eq!(BlasCall::new(&product(a, [15, 3, 1], [6, 3, 1])), None);
        }
    }
}
