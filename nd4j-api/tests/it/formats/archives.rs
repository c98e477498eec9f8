//! `.npz` and safetensors.

use std::io::{Cursor, Write};

use nd4j_api::io::NamedArrays;
use nd4j_api::io::npz::{Compression, Npz};
use nd4j_api::io::safetensors::SafeTensors;

use super::*;

#[test]
fn inflation_is_limited_and_the_limit_can_be_raised() -> Result<()> {
    let zeros = Array::<u8>::zeros([10_000])?;
    let arrays = NamedArrays::new().with("a", &zeros).with("b", &zeros);
    let open = |compression, limit| -> Result<Npz> {
        let bytes = written(|w| arrays.write_npz_to(w, compression));
        Ok(Npz::from_reader(&bytes[..])?.inflation_limit(limit))
    };
    let both = 2 * (128 + 10_000);
    assert_refused(open(Compression::Deflated, both - 1)?.read::<Any>("a"), "above the limit");
    assert_eq!(open(Compression::Deflated, both)?.read::<Array<u8>>("b")?, zeros);
    assert_eq!(open(Compression::Stored, 0)?.read_all::<Any>()?.len(), 2);
    Ok(())
}

/// An archive of one deflated member, whose size the directory gives as `claimed`.
fn lying_archive(member: &[u8], claimed: u32) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("a.npy", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(member).unwrap();
    let mut bytes = zip.finish().unwrap().into_inner();
    let entry = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&claimed.to_le_bytes());
    bytes
}

#[test]
fn false_sizes_in_an_archive_are_refused() {
    let read = |member: &[u8], claimed| {
        Npz::from_reader(&lying_archive(member, claimed)[..])?.read::<Any>("a")
    };
    let member = npy::file(1, &npy::header("'|u1'", "(1000,)"), &[0; 1000]);
    assert!(read(&member, member.len() as u32).is_ok());
    assert!(is_truncated(read(&member, 500)));
    assert!(read(&member, 5000).is_err());
    assert_refused(read(&member, 2 << 30), "above the limit of 1073741824");
    let huge = npy::file(1, &npy::header("'|u1'", "(1152921504606846976,)"), &[0; 10]);
    assert!(is_truncated(read(&huge, huge.len() as u32)));
}

#[test]
fn a_changed_element_fails_the_checksum() {
    let arrays = NamedArrays::new().with("a", array![0x55_u8, 0x66, 0x77]);
    let mut bytes = written(|w| arrays.write_npz_to(w, Compression::Stored));
    let at = bytes.windows(3).position(|window| window == [0x55, 0x66, 0x77]).unwrap();
    bytes[at] = 0;
    assert_refused(Npz::from_reader(&bytes[..]).unwrap().read::<Any>("a"), "checksum");
}

#[test]
fn names_are_checked() {
    let a = array![1.0];
    let twice = NamedArrays::new().with("a", &a).with("a", &a);
    assert_refused(
        twice.write_npz_to(Vec::new(), Compression::Stored),
        "two arrays are named \"a\"",
    );
    assert_refused(twice.write_safetensors_to(Vec::new()), "two arrays are named \"a\"");
    assert_refused(
        NamedArrays::new().with("__metadata__", &a).write_safetensors_to(Vec::new()),
        "reserved",
    );
    let noted = NamedArrays::new().with("é/a", &a).with_metadata("k", "v");
    assert_refused(noted.write_npz_to(Vec::new(), Compression::Stored), "no place for metadata");
    let file = SafeTensors::from_reader(&written(|w| noted.write_safetensors_to(w))[..]).unwrap();
    assert_refused(file.read::<Any>("b"), "nothing is named \"b\"; the names are [\"é/a\"]");
    assert_refused(file.read::<Array<f32>>("é/a"), "\"é/a\": the elements are f64, not f32");
}

#[test]
fn files_may_hold_no_arrays() -> Result<()> {
    let none = NamedArrays::new();
    let npz = Npz::from_reader(&written(|w| none.write_npz_to(w, Compression::Stored))[..])?;
    let tensors = SafeTensors::from_reader(&written(|w| none.write_safetensors_to(w))[..])?;
    assert_eq!((npz.names().len(), tensors.names().len()), (0, 0));
    Ok(())
}

fn safetensors(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

#[test]
fn tensors_are_mapped_if_aligned_and_copied_if_not() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("odd.safetensors");
    let header = r#"{"byte": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]},
        "odd": {"dtype": "U16", "shape": [2], "data_offsets": [1, 5]},
        "tiny": {"dtype": "F4", "shape": [2], "data_offsets": [5, 6]},
        "even": {"dtype": "U16", "shape": [1], "data_offsets": [6, 8]}}"#;
    std::fs::write(&path, safetensors(&format!("{header:504}"), &[9, 1, 0, 2, 0, 0, 3, 0]))?;
    // SAFETY: nothing else knows the file.
    let file = unsafe { SafeTensors::map(&path)? };
    let (odd, even) = (file.read::<Array<u16>>("odd")?, file.read::<Array<u16>>("even")?);
    assert_refused(file.read::<Any>("tiny"), "no element type F4");
    let facts =
        |name| file.info(name).map(|it| (it.dtype, it.stored_as, it.shape, it.bytes, it.is_mapped));
    assert_eq!(facts("odd")?, (Some(DataType::U16), "U16".into(), vec![2], 4, false));
    assert_eq!(facts("even")?, (Some(DataType::U16), "U16".into(), vec![1], 2, true));
    assert_eq!(facts("tiny")?, (None, "F4".into(), vec![2], 1, false));
    assert!(!SafeTensors::open(&path)?.info("even")?.is_mapped);
    assert_eq!(file.read_as::<Array<f64>>("odd")?, array![1.0, 2.0]);
    drop(file);
    assert_eq!((&odd, &even), (&array![1, 2], &array![3]));
    // A mapped element lies in its page where it lies in the file.
    assert_eq!(even.as_slice().unwrap().as_ptr().addr() % 4096, 8 + 504 + 6);
    Ok(())
}

#[test]
fn floats_of_eight_bits_are_widened() -> Result<()> {
    // The values are those of `ml_dtypes`.
    let (codes, nan) = ([0x00, 0x01, 0x38, 0x7b, 0x7c, 0x7e, 0x7f, 0x80, 0xc5, 0xff], f32::NAN);
    let two = |power| 2_f64.powi(power) as f32;
    for (dtype, want) in [
        ("F8_E4M3", [0.0, two(-9), 1.0, 352.0, 384.0, 448.0, nan, -0.0, -3.25, nan]),
        ("F8_E5M2", [0.0, two(-16), 0.5, 57344.0, f32::INFINITY, nan, nan, -0.0, -5.0, nan]),
        ("F8_E4M3FNUZ", [0.0, two(-10), 0.5, 176.0, 192.0, 224.0, 240.0, nan, -1.625, -240.0]),
        (
            "F8_E5M2FNUZ",
            [0.0, two(-17), 0.25, 28672.0, 32768.0, 49152.0, 57344.0, nan, -2.5, -57344.0],
        ),
        (
            "F8_E8M0",
            [two(-127), two(-126), two(-71), two(-4), two(-3), 0.5, 1.0, 2.0, two(70), nan],
        ),
    ] {
        let header = format!(r#"{{"a":{{"dtype":"{dtype}","shape":[10],"data_offsets":[0,10]}}}}"#);
        let file = SafeTensors::from_reader(&safetensors(&header, &codes)[..])?;
        assert_eq!(
            format!("{:?}", file.read::<Array<f32>>("a")?.to_vec()),
            format!("{want:?}"),
            "{dtype}"
        );
        assert_eq!(file.read_as::<Array<bf16>>("a")?[[2]].to_f32(), want[2]);
    }
    Ok(())
}

#[test]
fn shards_read_as_one_file() -> Result<()> {
    let (folder, a, b) = (tempfile::tempdir()?, array![1.5_f32], array![[2_u8, 3]]);
    NamedArrays::new()
        .with("a", &a)
        .with_metadata("k", "v")
        .write_safetensors(folder.path().join("1"))?;
    NamedArrays::new().with("b", &b).with("c", &a).write_safetensors(folder.path().join("2"))?;
    let index = folder.path().join("model.safetensors.index.json");
    let open = |map: &str| {
        std::fs::write(
            &index,
            format!(r#"{{"metadata": {{"total_size": 10}}, "weight_map": {map}}}"#),
        )?;
        SafeTensors::open(&index)
    };
    assert_refused(open(r#"{"a": "2"}"#), r#"the shard "2" of "a" does not hold it"#);
    assert_refused(open(r#"{"a": "../1"}"#), "is not the name of a file beside");
    assert_refused(open(r#"{"a": "absent"}"#), "absent");
    assert_refused(open("3"), "no `weight_map`");
    let file = open(r#"{"c": "2", "a": "1", "b": "2"}"#)?;
    assert_eq!((Vec::from_iter(file.names()), &*file.metadata()["k"]), (vec!["a", "b", "c"], "v"));
    assert_eq!((file.read::<Array<f32>>("a")?, file.read::<Array<u8>>("b")?), (a, b));
    // SAFETY: nothing else knows the files.
    assert!(unsafe { SafeTensors::map(&index)? }.info("c")?.is_mapped);
    Ok(())
}

#[test]
fn a_safetensors_header_must_match_the_file() {
    let open = |bytes: &[u8]| SafeTensors::from_reader(bytes);
    let of =
        |len: u64| format!(r#"{{"a":{{"dtype":"U8","shape":[{len}],"data_offsets":[0,{len}]}}}}"#);
    assert!(is_truncated(open(&safetensors(&of(1 << 60), &[0; 4]))));
    assert!(is_truncated(open(&99_999_999_u64.to_le_bytes())));
    assert_refused(open(&u64::MAX.to_le_bytes()), "above the limit of 100000000");
    assert_refused(open(&safetensors(&of(1), &[0; 4])), "3 bytes follow the last array");
    assert_refused(open(&safetensors(&"[".repeat(9999), &[])), "malformed");
}
