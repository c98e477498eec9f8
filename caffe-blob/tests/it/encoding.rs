//! serde, with JSON and bincode.

use bincode::config::{Config, standard};
use bincode::error::DecodeError;
use caffe_blob::Result;
use caffe_blob::prelude::*;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::counting;

const JSON: &str = include_str!("../fixtures/blob-v1.json");
const BINCODE: &[u8] = include_bytes!("../fixtures/blob-v1.bincode");

fn config() -> impl Config {
    standard().with_limit::<{ 1 << 20 }>()
}

fn encode<T: BlobElement>(blob: &Blob<T>) -> Vec<u8> {
    bincode::serde::encode_to_vec(blob, config()).unwrap()
}

fn decode<T: BlobElement>(bytes: &[u8]) -> Result<Blob<T>, DecodeError> {
    Ok(bincode::serde::decode_from_slice(bytes, config())?.0)
}

/// All that the encoding keeps.
fn contents<T: BlobElement>(blob: &Blob<T>) -> (String, [Option<Head>; 2], Option<Vec<u8>>) {
    let heads = [Part::Data, Part::Diff].map(|part| Some(blob.memory(part).ok()?.head()));
    (blob.shape_string(), heads, blob.to_proto_with_diff().and_then(|it| it.to_bytes()).ok())
}

#[test]
fn the_fixtures_open_and_are_what_is_written() -> Result<()> {
    let blob = FloatBlob::from_array(array![[1.5, -0.0], [f32::INFINITY, 3e-45]])?;
    blob.diff_mut()?.assign(array![[1.0, 2.0], [3.0, 4.0]])?;
    assert_eq!(contents(&serde_json::from_str::<FloatBlob>(JSON).unwrap()), contents(&blob));
    assert_eq!(contents(&decode::<f32>(BINCODE).unwrap()), contents(&blob));
    assert_eq!(serde_json::to_string(&blob).unwrap(), JSON.trim_end());
    assert_eq!(encode(&blob), BINCODE);
    Ok(())
}

#[test]
fn every_state_survives() -> Result<()> {
    let mut shrunk = DoubleBlob::from_array(array![f64::NAN, 0.1, 3.0])?;
    shrunk.reshape([2, 1])?;
    let (scalar, empty) = (DoubleBlob::new([])?, DoubleBlob::from_array(Array::zeros([0, 3])?)?);
    scalar.diff_mut()?.fill(2.0);
    for blob in [shrunk, scalar, empty, DoubleBlob::new([4, 5])?, DoubleBlob::default()] {
        let json = serde_json::from_str(&serde_json::to_string(&blob).unwrap()).unwrap();
        let copies = [json, decode::<f64>(&encode(&blob)).unwrap()];
        assert_eq!(copies.each_ref().map(contents).to_vec(), vec![contents(&blob); 2]);
    }
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused() {
    let refused = |change: &dyn Fn(&mut Value), why: &str| {
        let mut value = serde_json::from_str(JSON).unwrap();
        change(&mut value);
        let error = serde_json::from_str::<FloatBlob>(&value.to_string()).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    };
    let short = serde_json::to_value(counting(&[3])).unwrap();
    refused(&|it| it["version"] = json!(2), "version 2");
    refused(&|it| it["dtype"] = json!("f64"), "the elements are f64, not f32");
    refused(&|it| it["shape"] = json!([2_000_000_000]), "needs 2000000000 values of data");
    refused(&|it| it["shape"] = json!([65536, 65536]), "exceeds the limit");
    refused(&|it| it["shape"] = Value::Null, "no shape");
    refused(&|it| it["diff"] = short["diff"].clone(), "needs 4 values of diff, not 3");
    refused(&|it| _ = it.as_object_mut().unwrap().remove("data"), "missing field `data`");
}

#[test]
fn damaged_bytes_give_an_error_or_a_whole_blob() -> Result<()> {
    assert!((0..BINCODE.len()).all(|len| decode::<f32>(&BINCODE[..len]).is_err()));
    let rng = &mut Rng::with_seed(3);
    for _ in 0..3000 {
        let mut bytes = BINCODE.to_vec();
        bytes[rng.usize(..BINCODE.len())] = rng.u8(..);
        if let Ok(blob) = decode::<f32>(&bytes) {
            assert_eq!(blob.cpu_data()?.len(), blob.count());
        }
    }
    Ok(())
}

#[cfg(feature = "bincode")]
#[test]
fn bincode_is_decoded_without_trusting_a_length() -> Result<()> {
    assert_eq!(FloatBlob::from_bincode(BINCODE)?.to_bincode()?, BINCODE);
    let name_of_an_exbibyte = b"\x01\xfd\0\0\0\0\0\0\0\x10f32";
    assert!(crate::message(FloatBlob::from_bincode(name_of_an_exbibyte)).contains("truncated"));
    Ok(())
}
