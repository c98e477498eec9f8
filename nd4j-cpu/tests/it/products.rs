use fastrand::Rng;
use nd4j_cpu::prelude::*;

use crate::samples::{Sample, assert_agrees, small};

#[test]
fn batched_products_agree_with_the_reference() {
    fn check<T: Number>() {
        for seed in 0..30 {
            let rng = &mut Rng::with_seed(seed);
            let batch: Vec<_> = (0..rng.usize(..4)).map(|_| rng.usize(1..4)).collect();
            let [m, k, n] = [(); 3].map(|()| rng.usize(1..10));
            let [a, b] = [[m, k], [k, n]]
                .map(|matrix| Sample::new(rng, &[&batch[..], &matrix].concat(), small::<T>));
            // Adding zero hides the sign of a zero sum, which depends on what it started from.
            assert_agrees!(seed, |a, b| a.matmul(&b).unwrap() + T::ZERO);
        }
    }
    check::<f32>();
    check::<f64>();
    check::<Complex32>();
    check::<i8>();
    check::<i64>();
    check::<f16>();
}

/// Only `Cpu` itself, not a chosen level, multiplies small matrices without a plan.
#[test]
fn small_products_skip_the_plan_and_agree_with_it() -> nd4j_cpu::Result<()> {
    fn check<T: Number>(a: &Array<i64>, b: &Array<i64>) -> nd4j_cpu::Result<()> {
        let (a, b) = (a.cast::<T>(), b.cast::<T>());
        let (left, right) = (a.flip(..)?, b.t());
        let mut planned = Array::zeros([a.shape()[0], b.shape()[0]])?;
        left.matmul_into(&right, &mut planned)?;
        let product = left.matmul(&right)?;
        assert_eq!((&product, product.layout()), (&planned, planned.layout()));
        Ok(())
    }
    let mut rng = nd4j_cpu::Rng::new(3);
    for [m, k, n] in
        [[1, 1, 1], [4, 4, 4], [1, 9, 3], [7, 2, 1], [2, 0, 2], [64, 5, 64], [65, 5, 64]]
    {
        let (a, b) =
            (Array::random([m, k], -5..6, &mut rng)?, Array::random([n, k], -5..6, &mut rng)?);
        check::<f64>(&a, &b)?;
        check::<i8>(&a, &b)?;
        check::<f16>(&a, &b)?;
    }
    Ok(())
}
