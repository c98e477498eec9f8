//! The serde decoders, under JSON and bincode. Keanu's tensors are decoded as arrays.

use bincode::config::standard;
use bincode::error::DecodeError;
use caffe_blob::{DoubleBlob, FloatBlob};
use nd4j_api::NdArray;
use nd4j_api::backend::Reference;
use nd4j_api::buffer::DataBuffer;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::memory::{parsed, parsed_with_spare};
use crate::round_trip::Any;

/// Without a limit, bincode itself allocates whatever length the input claims.
const BINCODE_LIMIT: usize = 64 << 10;
/// serde reserves up to this for a sequence, such as a shape, on the word of its length.
const RESERVED: usize = 1 << 20;

pub fn check(input: &[u8]) {
    check_as::<DataBuffer>(input);
    check_as::<Any>(input);
    check_as::<NdArray<bool, Reference>>(input);
    check_as::<FloatBlob>(input);
    check_as::<DoubleBlob>(input);
}

/// What either format gives must pass unchanged through both.
fn check_as<T: Serialize + DeserializeOwned>(input: &[u8]) {
    let values = [
        parsed(input, serde_json::from_slice::<T>),
        parsed_with_spare(RESERVED, input, from_bincode::<T>),
    ];
    for value in values.into_iter().flatten() {
        let json = serde_json::to_string(&value).unwrap();
        let again: T = serde_json::from_str(&json).unwrap();
        let bincode = bincode::serde::encode_to_vec(&again, standard()).unwrap();
        assert_eq!(json, serde_json::to_string(&from_bincode::<T>(&bincode).unwrap()).unwrap());
    }
}

fn from_bincode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    let config = standard().with_limit::<BINCODE_LIMIT>();
    bincode::serde::decode_from_slice(bytes, config).map(|(value, _)| value)
}
