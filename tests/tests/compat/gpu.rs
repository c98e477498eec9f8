//! `nd4j-gpu`. Its own tests run the kernels; here, what needs a device is only compiled.

use std::fmt::{Debug, Display};

use nd4j_gpu::backend::{MemoryStrategy, strict};
use nd4j_gpu::prelude::*;
use nd4j_gpu::{Api, GpuError, GpuMemory, RawHandle, Result, Stats};

use crate::{Failure, Plain, Value};

implements! {
    Gpu: [Backend + MemoryStrategy<Memory = GpuMemory> + Value + Eq];
    GpuArray<f32>: [INDArrayMut + Value];
    GpuMemory: [Debug + Send + Sync];
    Api: [Plain + Display];
    Stats: [Plain + Default];
    GpuError: [Failure + Clone + Eq];
}

#[test]
fn a_missing_device_is_an_error_with_a_cause() {
    let error = Gpu::open(Api::Cuda, 999).unwrap_err();
    let api = match error.downcast_ref() {
        Some(GpuError::NoDriver { api, .. } | GpuError::NoDevice { api, .. }) => api.to_string(),
        _ => error.to_string(),
    };
    assert_eq!(api, "CUDA");
}

#[test]
#[ignore = "it needs a device, which takes seconds to compile its kernels"]
fn a_program_on_a_device() -> Result<()> {
    let gpu = Gpu::new()?;
    println!("{} through {}; f64: {}", gpu.name(), gpu.api(), gpu.has_f64());
    let x: GpuArray<f32> = array![[1.0, 2.0], [3.0, 4.0]].to_backend(&gpu)?;
    let y = strict(|| (x.matmul(&x.t())?.expr() * 0.5).sum_axis(0))?;
    gpu.synchronize()?;
    assert_eq!(y.to_backend(&Cpu)?, array![8.0, 18.0]);

    let block: Option<RawHandle> = x.device_memory().map(GpuMemory::as_raw);
    assert_ne!(block, Some(gpu.raw_queue()));
    gpu.trim();
    let Stats { uploads, downloads, idle_bytes, .. } = gpu.stats();
    assert_eq!((uploads, downloads, idle_bytes), (1_u64, 1_u64, 0_usize));
    Ok(())
}
