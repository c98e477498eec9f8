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

/// The fixtures hold 1, 0 and 258 cast to each of the fifteen types. They never change.
#[test]
fn the_fixtures_open_and_are_what_is_written() {
    let text = include_str!("../fixtures/buffers-v1.json").trim_end();
    let binary = include_bytes!("../fixtures/buffers-v1.bincode");
    let cast = |&dtype| DataBuffer::from(vec![1, 0, 258]).cast(dtype).unwrap();
    let buffers: Vec<_> = DataType::ALL[..15].iter().map(cast).collect();
    let decoded: [Vec<DataBuffer>; 2] =
        [serde_json::from_str(text).unwrap(), decode_from_slice(binary, standard()).unwrap().0];
    for decoded in decoded {
        assert_eq!(format!("{decoded:?}"), format!("{buffers:?}"));
    }
    assert_eq!(serde_json::to_string(&buffers).unwrap(), text);
    assert_eq!(encode_to_vec(&buffers, standard()).unwrap(), binary);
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
