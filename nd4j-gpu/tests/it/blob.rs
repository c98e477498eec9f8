use caffe_blob::prelude::*;
use nd4j_gpu::Result;
use nd4j_gpu::backend::strict;

use crate::on_gpu;

#[allow(dead_code)]
#[path = "../../examples/train_on_gpu.rs"]
mod example;

#[test]
fn a_blob_computes_where_its_values_are() -> Result<()> {
    on_gpu(|gpu| {
        let mut blob = Blob::<f32, _>::on(gpu, [2, 2])?;
        assert_eq!(blob.gpu_shape()?.to_vec(), [2, 2]);
        blob.set_gpu_data(gpu.from_vec([2, 2], vec![1.0, -2.0, 3.0, -4.0])?)?;
        let before = gpu.stats();
        strict(|| {
            blob.mutable_gpu_diff()?.fill(0.5);
            blob.scale_diff(2.0)?;
            blob.update()?;
            blob.mutable_gpu_data()?.mul_in_place(2.0)
        })?;
        assert_eq!(
            (gpu.stats().uploads, gpu.stats().downloads),
            (before.uploads, before.downloads)
        );
        assert_eq!(
            strict(|| Ok::<_, nd4j_gpu::Error>((blob.asum_data()?, blob.sumsq_diff()?)))?,
            (20.0, 4.0)
        );
        assert_eq!(*blob.cpu_data()?, [0.0, -6.0, 4.0, -10.0]);

        blob.mutable_cpu_diff()?[1] = 7.0;
        assert_eq!(blob.gpu_diff()?.to_vec(), [1.0, 7.0, 1.0, 1.0]);
        assert_eq!(blob.gpu_data()?.sum(), -12.0);
        assert_eq!(gpu.stats().uploads, before.uploads + 1);
        Ok(())
    })
}

/// The loss is NumPy's.
#[test]
fn training_on_the_device_reaches_the_loss_of_the_host() -> Result<()> {
    on_gpu(|gpu| {
        let (loss, transfers) = example::train(gpu, example::DIGITS)?;
        assert_eq!((format!("{loss:.4}"), transfers), ("0.0827".into(), 0));
        Ok(())
    })
}
