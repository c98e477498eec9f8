//! A file that is not what was asked for is named for what it is.

use std::io::Write;

use nd4j_api::io::nd4j::read_buffer_from;
use nd4j_api::io::npz::Npz;
use nd4j_api::io::safetensors::SafeTensors;

use super::*;

fn binary_readers(bytes: &[u8]) -> [Result<()>; 5] {
    [
        Any::read_npy_from(bytes).map(drop),
        Any::read_nd4j_from(bytes).map(drop),
        read_buffer_from(bytes).map(drop),
        Npz::from_reader(bytes).map(drop),
        SafeTensors::from_reader(bytes).map(drop),
    ]
}

#[test]
fn a_git_lfs_pointer() {
    let pointer = &b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"[..];
    let others = [
        Any::read_table_from(pointer),
        Any::read_nd4j_text_from(pointer),
        #[cfg(feature = "bincode")]
        Any::from_bincode(pointer),
    ];
    for result in binary_readers(pointer).into_iter().chain(others.map(|read| read.map(drop))) {
        assert_refused(result, "a Git LFS pointer, and the file was not downloaded");
    }
    assert_refused(Any::read_npy_from(&b"version 2 of some notes"[..]), "not a .npy file");
}

#[test]
fn a_dl4j_model() {
    let mut model = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    model.start_file("coefficients.bin", zip::write::SimpleFileOptions::default()).unwrap();
    model.write_all(&written(|w| array![[1.0_f32]].write_nd4j_to(w))).unwrap();
    for result in binary_readers(model.finish().unwrap().get_ref()) {
        assert_refused(result, "unzip it, and read its coefficients.bin");
    }
}
