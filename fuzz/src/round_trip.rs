//! Writing what was parsed, and comparing it with what is read back.

use nd4j_api::backend::Reference;
use nd4j_api::io::Bincode;
use nd4j_api::{AnyArray, Result};

pub(crate) type Any = AnyArray<Reference>;

#[track_caller]
pub(crate) fn written(write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).expect("what was read can be written");
    bytes
}

/// Compares the types, the shapes and every bit of the elements, so a NaN equals itself.
#[track_caller]
pub(crate) fn assert_same(read: &Any, again: &Any) {
    let bits = |array: &Any| array.to_bincode().unwrap();
    assert!(bits(read) == bits(again), "{read:?} came back as {again:?}");
}
