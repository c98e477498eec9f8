//! serde, with JSON and bincode.

use keanu_tensor::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

const STORED_JSON: &str = include_str!("../fixtures/tensors-v1.json");
const STORED_BINCODE: &[u8] = include_bytes!("../fixtures/tensors-v1.bincode");

type Tensors = (DoubleTensor, DoubleTensor, IntegerTensor, BooleanTensor);

fn tensors() -> Tensors {
    let doubles = DoubleTensor::from([[0.1, f64::NAN], [-0.0, f64::NEG_INFINITY]]);
    (doubles.transpose().unwrap(), 2.5.into(), [i32::MIN, 7].into(), [[true, false]].into())
}

fn to_bincode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).unwrap()
}

fn from_bincode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let config = bincode::config::standard().with_limit::<{ 1 << 20 }>();
    bincode::serde::decode_from_slice(bytes, config).ok().map(|(value, _)| value)
}

#[test]
fn the_stored_encodings_are_read_and_written() {
    assert_eq!(serde_json::from_str::<Tensors>(STORED_JSON).unwrap(), tensors());
    assert_eq!(serde_json::to_string(&tensors()).unwrap(), STORED_JSON.trim());
    assert_eq!(from_bincode(STORED_BINCODE), Some(tensors()));
    assert_eq!(to_bincode(&tensors()), STORED_BINCODE);
}

#[test]
fn an_array_reads_what_a_tensor_wrote() {
    let bytes = to_bincode(&IntegerTensor::from([[1, 2]]));
    assert_eq!(from_bincode::<Array<i32>>(&bytes), Some(array![[1, 2]]));
}

#[test]
fn a_damaged_encoding_is_refused() {
    for (old, new, cause) in [
        (r#"{"version":1,"shape""#, r#"{"version":2,"shape""#, "version 2"),
        (r#""shape":[2,2]"#, r#""shape":[2,3]"#, "needs 6 elements, not 4"),
        (r#""shape":[2,2]"#, r#""shape":[4294967296,4294967296]"#, "4294967296"),
        (r#""i32""#, r#""f32""#, "f32, not i32"),
        (r#""data":[1,0]"#, r#""data":[1,2]"#, "bool"),
    ] {
        let error = serde_json::from_str::<Tensors>(&STORED_JSON.replace(old, new)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    for len in 0..STORED_BINCODE.len() {
        assert_eq!(from_bincode::<Tensors>(&STORED_BINCODE[..len]), None);
    }
}

#[cfg(feature = "bincode")]
#[test]
fn a_tensor_has_its_own_way_to_bincode() -> Result<()> {
    let tensor = IntegerTensor::from([[1, 2]]);
    assert_eq!(tensor.to_bincode()?, to_bincode(&tensor));
    assert_eq!(IntegerTensor::from_bincode(&to_bincode(&tensor))?, tensor);
    Ok(())
}
