//! The serde decoders, under JSON and bincode. Keanu's tensors are decoded as arrays.

use caffe_blob::{DoubleBlob, FloatBlob};
use nd4j_api::NdArray;
use nd4j_api::backend::Reference;
use nd4j_api::buffer::DataBuffer;
use nd4j_api::io::Bincode;

use crate::memory::parsed;
use crate::round_trip::Any;

pub fn check(input: &[u8]) {
    check_as::<DataBuffer>(input);
    check_as::<Any>(input);
    check_as::<NdArray<bool, Reference>>(input);
    check_as::<FloatBlob>(input);
    check_as::<DoubleBlob>(input);
}

/// What either format gives must pass unchanged through both.
fn check_as<T: Bincode>(input: &[u8]) {
    let values = [parsed(input, serde_json::from_slice::<T>), parsed(input, T::from_bincode)];
    for value in values.into_iter().flatten() {
        let json = serde_json::to_string(&value).unwrap();
        let again: T = serde_json::from_str(&json).unwrap();
        let again = T::from_bincode(&again.to_bincode().unwrap()).unwrap();
        assert_eq!(json, serde_json::to_string(&again).unwrap());
    }
}
