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
