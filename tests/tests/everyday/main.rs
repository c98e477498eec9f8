//! The everyday functions, where `golden_arrays` does not go: long, degenerate and refused input.

mod random;
mod signals;
mod special;
mod statistics;

use nd4j_blas::prelude::*;

/// Checks that a call is refused, in words that hold each of these.
#[track_caller]
fn refused<T>(outcome: Result<T>, words: &[&str]) {
    let text = outcome.err().expect("it should be refused").to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{text}");
}

fn noise(shape: &[usize], seed: u64) -> Array<f64> {
    Array::randn(shape, &mut Rng::new(seed)).unwrap()
}
