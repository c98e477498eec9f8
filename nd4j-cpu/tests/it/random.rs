use nd4j_cpu::backend::{Reference, strict};
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Distribution, Result, VectorLevel};

fn agree<T: Element>(distribution: impl Distribution<T> + Clone + Sync) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for len in [1, 7, 257, 60_001] {
        let mut start = Rng::new(len as u64).stream(3);
        start.set_position(u64::MAX - 100);
        let mut end = start.clone();
        let expected = Reference.random(len, distribution.clone(), &mut end)?.to_vec();
        for backend in VectorLevel::available().into_iter().map(Cpu::at_level) {
            let mut rng = start.clone();
            let got =
                pool.install(|| strict(|| backend.random(len, distribution.clone(), &mut rng)))?;
            assert!(got.to_vec() == expected && rng == end, "{len} of {} on {backend:?}", T::DTYPE);
        }
    }
    Ok(())
}

#[test]
fn every_level_draws_the_reference_bits_on_any_threads() -> Result<()> {
    agree(-1.0_f32..2.0)?;
    agree(-1.0..2.0)?;
    agree(Normal { mean: 0.3_f32, std: 1.7 })?;
    agree(Normal { mean: 0.3, std: 1.7 })?;
    agree::<bool>(Bernoulli(0.3))?;
    agree(-5_i16..=300)?;
    agree(1..u64::MAX)
}
