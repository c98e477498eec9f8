//! Averages for data-parallel training.

use std::path::Path;

use nd4j_mpi::caffe_blob::FloatBlob;
use nd4j_mpi::nd4j_autodiff::prelude::*;
use nd4j_mpi::{Communicator, Sharded};

use crate::assert_same_bits;

pub(crate) fn arrays_and_diffs_are_averaged(world: &Communicator, _: &Path) -> Result<()> {
    let (own, mean) = (world.rank() as f32, (world.size() - 1) as f32 / 2.0);
    let mut arrays = [
        array![[own, 1.0], [2.0, -own]].cast::<f16>(),
        Array::full([0; 0], f16::MAX)?,
        Array::zeros(0)?,
    ];
    world.average(&mut arrays)?;
    assert_eq!(arrays[0].cast::<f32>(), array![[mean, 1.0], [2.0, -mean]]);
    assert_eq!(arrays[1].item()?, f16::MAX);
    world.average(&mut arrays[..0])?;

    let mut blobs = [FloatBlob::new([2, 3])?, FloatBlob::new([4])?];
    blobs[0].diff_mut()?.fill(own);
    blobs[1].diff_mut()?.fill(1.0);
    world.average_diffs(&mut blobs)?;
    assert_close!(blobs[0].diff()?, Array::full([2, 3], mean)?, 1e-6);
    assert_close!(blobs[1].diff()?, Array::ones(4)?, 1e-6);
    assert_eq!(blobs[0].data()?.sum(), 0.0);
    Ok(())
}

pub(crate) fn a_step_is_that_of_the_whole_batch(world: &Communicator, _: &Path) -> Result<()> {
    let batch = Array::<f64>::randn([12, 2], &mut Rng::new(1))?;
    let rows = Sharded::scatter(world, 0, || Ok(batch.view()))?.into_local();
    let mut parameters = Parameters::new();
    for name in ["weights", "rare", "unused"] {
        parameters.insert(name, array![0.5, -1.0]);
    }
    let [weights, rare, unused] =
        ["weights", "rare", "unused"].map(|name| parameters.get(name).unwrap());
    let loss = |rows: &Array<f64>| (weights * rows).square().mean();
    let own = if world.rank() == 0 { loss(&rows) + rare.sum() } else { loss(&rows) };
    let mut gradients = own.backward()?;
    world.average_gradients(&parameters, &mut gradients)?;
    assert_close!(gradients.of(weights)?, loss(&batch).backward()?.of(weights)?, 1e-14);
    assert_same_bits(world, &gradients.of(weights)?);
    assert_eq!(gradients.of(rare)?, Array::full(2, 1.0 / world.size() as f64)?);
    assert!(gradients.find(unused)?.is_none());
    Ok(())
}
