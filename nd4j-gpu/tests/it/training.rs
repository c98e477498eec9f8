use nd4j_autodiff::prelude::*;

use crate::on_gpu;

/// The parameters after two steps.
fn trained<B: Backend>(on: &B) -> Result<Vec<Array<f32>>> {
    let rng = &mut Rng::new(1);
    let mut draw = |shape: &[usize]| Array::<f32>::randn(shape, rng)?.to_backend(on);
    let images = Var::constant(draw(&[4, 1, 6, 6])?);
    let mut p = Parameters::from_iter([
        ("filters", draw(&[2, 1, 3, 3])?),
        ("weights", draw(&[3, 8])?),
        ("bias", draw(&[3])?),
    ]);
    let (labels, mut optimizer) = (array![0_i64, 2, 1, 2].to_backend(on)?, AdamW::new(0.1));
    for _ in 0..2 {
        let x = images.conv2d(&p["filters"], 0.0, Conv::new())?.relu().max_pool2d(Pool::new(2))?;
        let scores = x.reshape([4, 8])?.linear(&p["weights"], &p["bias"])?;
        optimizer.step(&mut p, &scores.cross_entropy(&labels, Losses::Mean)?.backward()?)?;
    }
    p.iter().map(|(_, it)| it.value().to_backend(&Cpu)).collect()
}

#[test]
fn training_steps_are_the_hosts() -> Result<()> {
    on_gpu(|gpu| {
        for (found, wanted) in trained(gpu)?.iter().zip(trained(&Cpu)?) {
            assert!((found - wanted).abs().max()? < 1e-4);
        }
        assert!(gpu.stats().launches > 0);
        Ok(())
    })
}
