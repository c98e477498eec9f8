//! `.npy`, `.npz` and safetensors.

use nd4j_api::io::npz::{Compression, Npz};
use nd4j_api::io::safetensors::SafeTensors;
use nd4j_api::io::{NamedArrays, ReadArray, WriteArray};

use crate::memory::parsed;
use crate::round_trip::{Any, assert_same, written};

/// Deflate packs a thousand bytes into one, so only this limit bounds an archive's memory.
const INFLATION_LIMIT: u64 = 64 << 10;

pub fn check(input: &[u8]) {
    npy(input);
    npz(input);
    safetensors(input);
}

fn npy(input: &[u8]) {
    let Some(array) = parsed(input, Any::read_npy_from) else { return };
    let file = written(|out| array.write_npy_to(out));
    let mut rest = &file[..];
    assert_same(&array, &Any::read_npy_from(&mut rest).unwrap());
    assert!(rest.is_empty());
}

fn npz(input: &[u8]) {
    let read = |file: &[u8]| Npz::from_reader(file)?.inflation_limit(INFLATION_LIMIT).read_all();
    let Some(arrays) = parsed(input, read) else { return };
    let file = written(|out| named(&arrays).write_npz_to(out, Compression::Stored));
    assert_all_same(&arrays, &read(&file).unwrap());
}

fn safetensors(input: &[u8]) {
    let read = |file: &[u8]| {
        let tensors = SafeTensors::from_reader(file)?;
        tensors.read_all().map(|arrays| (arrays, tensors.metadata().clone()))
    };
    let Some((arrays, metadata)) = parsed(input, read) else { return };
    let all = metadata.iter().fold(named(&arrays), |all, (key, text)| all.with_metadata(key, text));
    let again = read(&written(|out| all.write_safetensors_to(out))).unwrap();
    assert_all_same(&arrays, &again.0);
    assert_eq!(metadata, again.1);
}

fn named(arrays: &[(String, Any)]) -> NamedArrays<'_> {
    arrays.iter().map(|(name, array)| (name, array)).collect()
}

fn assert_all_same(read: &[(String, Any)], again: &[(String, Any)]) {
    assert_eq!(read.len(), again.len());
    for (read, again) in read.iter().zip(again) {
        assert_eq!(read.0, again.0);
        assert_same(&read.1, &again.1);
    }
}
