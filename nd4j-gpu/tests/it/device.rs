use nd4j_gpu::backend::{MemoryStrategy, Op, Outcome, strict};
use nd4j_gpu::prelude::*;
use nd4j_gpu::{Api, ErrorKind, GpuError, GpuMemory, Result, buffer};

use crate::on_gpu;

#[test]
fn a_device_that_is_not_there_is_an_error() {
    for api in [Api::Cuda, Api::OpenCl] {
        let error = Gpu::open(api, 999).unwrap_err();
        assert!(
            matches!(
                error.downcast_ref(),
                Some(GpuError::NoDriver { .. } | GpuError::NoDevice { .. })
            ),
            "{error}"
        );
    }
}

#[test]
fn the_device_that_was_taken_says_why() {
    let Ok(gpu) = Gpu::new() else { return };
    let text = gpu.to_string();
    assert_eq!(gpu.why_not_cuda().is_some(), gpu.api() != Api::Cuda);
    assert!(
        text.contains(gpu.name())
            && gpu.why_not_cuda().is_none_or(|why| text.ends_with(&why.to_string()))
    );
    assert_eq!(text.contains("which is a CPU"), gpu.is_cpu());
}

#[test]
fn a_loop_with_new_constants_and_sizes_compiles_and_allocates_once() -> Result<()> {
    on_gpu(|gpu| {
        let x = gpu.ones::<f32>(1000)?;
        let step = |k: usize| (x.slice(s![k..])?.expr() * k as f32 + 1.0).sum_axis(..);
        drop(step(0)?);
        let before = gpu.stats();
        (1..19).try_for_each(|k| step(k).map(drop))?;
        let last = step(19)?;
        let after = gpu.stats();
        assert_eq!(after.launches, before.launches + 19);
        assert_eq!(
            (after.compilations, after.uploads, after.downloads),
            (before.compilations, 0, 0)
        );
        assert_eq!(after.allocations, before.allocations);
        assert_eq!(last.item()?, 981.0 * 20.0);
        Ok(())
    })
}

#[test]
fn softmax_and_statistics_stay_on_the_device() -> Result<()> {
    on_gpu(|gpu| {
        let host =
            Array::random([37, 300], Normal { mean: 500.0_f32, std: 3.0 }, &mut Rng::new(1))?;
        let x = host.to_backend(gpu)?;
        let results = strict(|| Ok::<_, nd4j_gpu::Error>([x.softmax(1)?, x.std_axis(0, 1.0)?]))?;
        assert_eq!(gpu.stats().downloads, 0);
        for (got, want) in results.iter().zip([host.softmax(1)?, host.std_axis(0, 1.0)?]) {
            assert!((got.to_backend(&Cpu)? / want - 1.0).abs().max()? < 1e-5);
        }
        Ok(())
    })
}

#[test]
fn a_fallback_is_visible() -> Result<()> {
    on_gpu(|gpu| {
        let x = gpu.from_vec(2, vec![3.0_f32, 1.0])?;
        let refusal = strict(|| x.fft(0)).unwrap_err();
        assert!(matches!(refusal.kind(), ErrorKind::Unsupported { kind: "fft", .. }));
        assert_eq!(x.fft(0)?.real().to_vec(), [4.0, 2.0]);
        Ok(())
    })
}

#[test]
fn misuse_is_an_error() -> Result<()> {
    on_gpu(|gpu| {
        let (other, x) = (Gpu::open(gpu.api(), 0)?, gpu.ones::<u8>(4)?);
        let mixed = x.try_add(other.ones::<u8>(4)?).unwrap_err();
        assert!(matches!(mixed.kind(), ErrorKind::MixedDevices { .. }), "{mixed}");
        let huge = gpu.zeros::<u8>(1_usize << 50).unwrap_err();
        assert!(matches!(huge.kind(), ErrorKind::Memory(_)), "{huge}");
        let memory = x.device_memory().expect("the array is on a device");
        assert!(other.copy_from_host(memory, 0, &[9]).is_err());
        assert!(gpu.copy_from_host(memory, usize::MAX, &[9]).is_err());
        assert_eq!(x.to_vec(), [1; 4]);
        Ok(())
    })
}

#[test]
fn a_copy_into_an_array_never_changes_its_clone() -> Result<()> {
    on_gpu(|gpu| {
        let mut a = gpu.ones::<u8>(2)?;
        let memory = a.device_memory().expect("the array is on a device");
        let clone = a.clone();
        let error = gpu.copy_from_host(memory, 0, &[9]).unwrap_err();
        assert!(error.to_string().contains("several arrays share the block"), "{error}");
        gpu.copy_from_host(a.view_mut().device_memory().expect("so is its view"), 1, &[7])?;
        assert_eq!((a.to_vec(), clone.to_vec()), (vec![1, 7], vec![1, 1]));
        Ok(())
    })
}

/// A backend in safe code that passes its plans on to a GPU, but allocates too little.
#[derive(Clone, Debug, PartialEq)]
struct Stingy(Gpu);

impl MemoryStrategy for Stingy {
    type Memory = GpuMemory;

    fn alloc(&self, bytes: usize) -> buffer::Result<GpuMemory> {
        self.0.alloc(bytes / 2)
    }
    fn copy_from_host(&self, to: &GpuMemory, at: usize, bytes: &[u8]) -> buffer::Result<()> {
        self.0.copy_from_host(to, at, bytes)
    }
    fn copy_to_host(&self, from: &GpuMemory, at: usize, bytes: &mut [u8]) -> buffer::Result<()> {
        self.0.copy_to_host(from, at, bytes)
    }
}

impl Backend for Stingy {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        self.0.run(op)
    }
}

#[test]
fn no_kernel_is_launched_beyond_its_block() -> Result<()> {
    on_gpu(|gpu| {
        let error = Stingy(gpu.clone()).ones::<f32>(1024).unwrap_err().to_string();
        assert!(error.contains("4096 from offset 0 is out of bounds for length 2048"), "{error}");
        assert_eq!(gpu.stats().launches, 0);
        Ok(())
    })
}

/// A foreign command on the raw handles takes its turn in the queue.
#[test]
fn foreign_code_reaches_an_array_through_its_raw_handle() -> Result<()> {
    on_gpu(|gpu| {
        let x = gpu.from_vec(3, vec![1, 2, 3])? * 10;
        let (memory, mut seen) =
            (x.device_memory().expect("it is on a device").as_raw(), [0_i32; 3]);
        // SAFETY: the handles are alive, the block holds three `i32`, and both copies block.
        unsafe {
            match gpu.api() {
                Api::Cuda => {
                    let name = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
                    let driver = libloading::Library::new(name).unwrap();
                    let copy = driver.get::<unsafe extern "C" fn(*mut i32, u64, usize) -> i32>(
                        "cuMemcpyDtoH_v2",
                    );
                    assert_eq!(copy.unwrap()(seen.as_mut_ptr(), memory, 12), 0);
                }
                _ => {
                    let (queue, out) = (gpu.raw_queue() as _, seen.as_mut_ptr().cast());
                    opencl3::command_queue::enqueue_read_buffer(
                        queue,
                        memory as _,
                        1,
                        0,
                        12,
                        out,
                        0,
                        std::ptr::null(),
                    )
                    .unwrap();
                }
            }
        }
        assert_eq!(seen, [10, 20, 30]);
        Ok(())
    })
}
