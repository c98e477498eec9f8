use bincode::config::standard;
use bincode::serde::{decode_from_slice, encode_to_vec};
use nd4j_buffer::prelude::*;

use crate::random_buffer;

#[test]
fn every_bit_of_every_type_survives() {
    let mut rng = fastrand::Rng::with_seed(5);
    for &dtype in DataType::ALL {
        for len in [0, 300] {
            let buffer = random_buffer(&mut rng, dtype, len);
            let text = serde_json::to_string(&buffer).unwrap();
            let binary = encode_to_vec(&buffer, standard()).unwrap();
            let decoded: [DataBuffer; 2] = [
                serde_json::from_str(&text).unwrap(),
                decode_from_slice(&binary, standard()).unwrap().0,
            ];
            for decoded in decoded {
                assert_eq!((decoded.dtype(), decoded.as_bytes()), (dtype, buffer.as_bytes()));
            }
        }
    }
}

#[test]
fn the_encoding_is_stable() {
    let buffer = Buffer::from_vec(vec![258_u16]);
    let text = r#"{"version":1,"dtype":"u16","data":[2,1]}"#;
    assert_eq!(serde_json::to_string(&buffer).unwrap(), text);
    assert_eq!(serde_json::from_str::<UInt16Buffer>(text).unwrap(), buffer);
    assert_eq!(encode_to_vec(&buffer, standard()).unwrap(), b"\x01\x03u16\x02\x02\x01");
}

#[test]
fn bad_encodings_are_refused() {
    for (text, cause) in [
        (r#"{"version":2,"elements":[]}"#, "has version 2"),
        (r#"{"dtype":"bool","data":[]}"#, "missing field `version`"),
        (r#"{"version":1,"dtype":"u7","data":[]}"#, "no element type"),
        (r#"{"version":1,"dtype":"u16","data":[1]}"#, "not a whole number"),
        (r#"{"version":1,"dtype":"bool","data":[2]}"#, "not a bool"),
        (r#"{"version":1,"dtype":"u8","data":[1]}"#, "holds u8, not bool"),
    ] {
        let error = serde_json::from_str::<BoolBuffer>(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
