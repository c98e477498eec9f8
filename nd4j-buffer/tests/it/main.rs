//! Tests that leave the process's pool limit and instrumentation alone.

mod compare;
mod element;
#[cfg(feature = "serde")]
mod encoding;
mod model;
mod refusals;
mod sources;
mod workspace;

use nd4j_buffer::prelude::*;
use nd4j_buffer::with_element;

/// A number that only the 64-bit unsigned type holds.
const BIG: u64 = (1 << 63) + 1;

/// The text of the error that `result` must hold.
#[track_caller]
fn refusal<T: std::fmt::Debug>(result: nd4j_buffer::Result<T>) -> String {
    result.expect_err("it should have been refused").to_string()
}

/// Elements of any bit pattern that `T` allows.
fn random_vec<T: Element>(rng: &mut fastrand::Rng, len: usize) -> Vec<T> {
    let most = if T::DTYPE == DataType::Bool { 1 } else { u8::MAX };
    let mut element = || {
        let bytes: Vec<u8> = (0..size_of::<T>()).map(|_| rng.u8(..=most)).collect();
        bytemuck::checked::pod_read_unaligned(&bytes)
    };
    (0..len).map(|_| element()).collect()
}

fn random_buffer(rng: &mut fastrand::Rng, dtype: DataType, len: usize) -> DataBuffer {
    with_element!(dtype, T => random_vec::<T>(rng, len).into())
}
