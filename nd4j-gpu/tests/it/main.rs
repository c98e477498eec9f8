//! Tests on the best device present. Each says that it was skipped if there is none.

mod blob;
mod conformance;
mod device;
mod passes;
mod programs;

use nd4j_gpu::{Api, Gpu, GpuError, Result};

/// Runs `test` on a device of its own, and then compiles its kernels as CUDA too.
fn on_gpu(test: impl FnOnce(&Gpu) -> Result<()>) -> Result<()> {
    // `cargo xtask test-gpu` names each platform that it means to test.
    if let Ok(name) = std::env::var("ND4J_TEST_DEVICE") {
        let gpu = Gpu::open(Api::OpenCl, 0)?;
        assert!(gpu.name().contains(&name), "{gpu} is not {name}");
        return test(&gpu);
    }
    let Ok(gpu) = Gpu::new() else {
        println!(
            "skipped: the GPU tests, because there is no device. For one that runs on the CPU: \
             sudo apt-get install pocl-opencl-icd ocl-icd-libopencl1"
        );
        return Ok(());
    };
    test(&gpu)?;
    match gpu.check_kernels_as_cuda() {
        Err(error) if matches!(error.downcast_ref(), Some(GpuError::NoDriver { .. })) => println!(
            "skipped: compiling the kernels as CUDA, because NVRTC is missing. Run \
             pip install nvidia-cuda-nvrtc, and put its lib folder on LD_LIBRARY_PATH"
        ),
        compiled => assert_eq!(compiled?, gpu.stats().compilations),
    }
    Ok(())
}
