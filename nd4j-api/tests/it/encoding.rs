//! serde, with JSON and with bincode.

use nd4j_api::doctest::*;

use crate::bits::{Any, contents, random_array};
use crate::damage::mutations;

fn config() -> impl bincode::config::Config {
    bincode::config::standard().with_limit::<{ 1 << 20 }>()
}

fn from_bincode(bytes: &[u8]) -> Option<Any> {
    bincode::serde::decode_from_slice(bytes, config()).ok().map(|(array, _)| array)
}

fn from_json(bytes: &[u8]) -> Option<Any> {
    serde_json::from_slice(bytes).ok()
}

#[test]
fn every_type_and_layout_keeps_its_bits() {
    let mut rng = fastrand::Rng::with_seed(8);
    for (&dtype, rank) in DataType::ALL.iter().cycle().zip((0..4).cycle()).take(300) {
        let shape: Vec<_> = (0..rank).map(|_| rng.usize(..5)).collect();
        let array = random_array(&mut rng, dtype, &shape);
        let json = from_json(&serde_json::to_vec(&array).unwrap());
        let binary = from_bincode(&bincode::serde::encode_to_vec(&array, config()).unwrap());
        assert_eq!(contents(&json.unwrap()), contents(&array));
        assert_eq!(contents(&binary.unwrap()), contents(&array));
    }
}

#[test]
fn what_is_read_is_checked() {
    let json = serde_json::to_string(&array![[1_u8], [2]].t()).unwrap();
    let buffer = r#"{"version":1,"dtype":"u8","data":[1,2]}"#;
    assert_eq!(json, format!(r#"{{"version":1,"shape":[1,2],"buffer":{buffer}}}"#));
    for (old, new, cause) in [
        ("1,\"shape", "2,\"shape", "version 2"),
        ("[1,2],", "[1],", "needs 1 elements, not 2"),
        ("[1,2],", "[1099511627776],", "needs 1099511627776 elements, not 2"),
        ("[1,2],", "[4294967296,4294967296],", "overflows"),
        ("u8", "i8", "the elements are i8, not u8"),
    ] {
        let error = serde_json::from_str::<Array<u8>>(&json.replace(old, new)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn the_first_releases_encodings_open_and_damaged_ones_never_panic() {
    let weights = Any::from(array![[0.1, -2.5, 3e10], [4.0, f64::INFINITY, 6e-7]]);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0");
    let fixture = |name| std::fs::read(format!("{folder}/{name}")).unwrap();
    let check = |bytes: &[u8], read: fn(&[u8]) -> Option<Any>| {
        assert_eq!(read(bytes).unwrap(), weights);
        assert!((0..bytes.len()).all(|len| read(&bytes[..len]).is_none()));
        let opened = mutations(bytes).filter_map(|damaged| read(&damaged));
        assert!(opened.flat_map(|array| contents(&array).2).count() > 0);
    };
    check(&fixture("weights.json"), from_json);
    check(&fixture("weights.bincode"), from_bincode);
}

#[cfg(feature = "bincode")]
#[test]
fn bincode_is_decoded_without_trusting_a_length() {
    let stored = include_bytes!("../fixtures/0.1.0/weights.bincode");
    assert_eq!(Any::from_bincode(stored).unwrap().to_bincode().unwrap(), stored);
    assert_eq!(array![7_u8].to_bincode().unwrap(), b"\x01\x01\x01\x01\x02u8\x01\x07");

    let refused = |parts: &[&[u8]], cause: &str| {
        let error = Any::from_bincode(&parts.concat()).unwrap_err().to_string();
        assert!(error.starts_with("from_bincode: ") && error.contains(cause), "{error}");
    };
    // 2⁶⁰ bytes, which no machine could allocate: as the rank, the name's length and the data's.
    let claim = b"\xfd\0\0\0\0\0\0\0\x10";
    refused(&[b"\x01", claim, &[1; 40]], "the limit of 32 axes");
    refused(&[b"\x01\x01\x01\x01", claim, b"u8"], "truncated");
    refused(&[b"\x01\x01\x01\x01\x02u8", claim, b"\x07"], "truncated");
    refused(&[stored, b"\0\0"], "2 bytes follow");
}
