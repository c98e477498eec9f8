use std::io::Read;

use nd4j_api::buffer::Access;

use super::*;

/// A file with the given header and data.
pub(super) fn file(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let len = (header.len() as u32).to_le_bytes();
    let len = &len[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], len, header.as_bytes(), data].concat()
}

pub(super) fn header(descr: &str, shape: &str) -> String {
    format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n")
}

fn read(bytes: &[u8]) -> Result<Any> {
    Any::read_npy_from(bytes)
}

#[test]
fn rank_0_is_read_in_every_version() {
    for version in 1..=3 {
        let bytes = file(version, &header("'<f8'", "()"), &[0, 0, 0, 0, 0, 0, 4, 0x40]);
        let array = Array::<f64>::read_npy_from(&bytes[..]).unwrap();
        assert_eq!((array.rank(), array.to_vec()), (0, vec![2.5]));
    }
}

#[test]
fn headers_are_read_however_python_spelled_them() {
    let data = [0, 1, 0, 2, 0, 3, 0, 4];
    for header in [
        "{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 2L), }",
        "{u'shape':(2,2,),\"descr\":u'>i2',\n 'fortran_order' : True}   \n",
    ] {
        let array = Array::<i16>::read_npy_from(&file(1, header, &data)[..]).unwrap();
        assert_eq!(array, array![[1, 3], [2, 4]]);
    }
    let bools = file(1, &header("'|b1'", "(3,)"), &[0, 1, 255]);
    assert_eq!(Array::<bool>::read_npy_from(&bools[..]).unwrap(), array![false, true, true]);
}

#[test]
fn a_type_may_be_given_by_letter_or_name() {
    use DataType::*;
    for (descr, dtype) in [
        ("<d", F64),
        ("float64", F64),
        ("<h", I16),
        ("?", Bool),
        ("b", I8),
        ("|B", U8),
        ("e", F16),
        (">Q", U64),
        ("complex64", Complex32),
        ("complex128", Complex64),
        ("F", Complex32),
    ] {
        let array = read(&file(1, &header(&format!("'{descr}'"), "()"), &[0; 16])).unwrap();
        assert_eq!(array.dtype(), dtype, "{descr}");
    }
    assert_refused(read(&file(1, &header("'<l'", "()"), &[0; 8])), "depends on the machine");
}

#[test]
fn two_raw_bytes_are_a_bf16_only_on_request() {
    let bytes = file(1, &header("'<V2'", "(2,)"), &[0xc0, 0x3f, 0, 0xc0]);
    assert_eq!(Array::<bf16>::read_npy_from(&bytes[..]).unwrap().cast::<f32>(), array![1.5, -2.0]);
    assert_refused(read(&bytes), "read it as an array of `bf16`");
}

#[test]
fn a_reader_that_only_claims_to_fill_its_buffer_gives_zeros() {
    struct Idle;
    impl Read for Idle {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            Ok(buffer.len())
        }
    }
    // The pool hands this memory out again.
    drop(Array::<u8>::ones([1 << 16]));
    let start = file(1, &header("'|b1'", "(65536,)"), &[]);
    let array = Array::<bool>::read_npy_from(start.chain(Idle)).unwrap();
    assert_eq!(array.to_vec(), [false; 1 << 16]);
}

#[test]
fn what_is_written_is_what_numpy_writes() {
    let bytes = written(|w| array![[1_i16, 2, 3], [4, 5, 6]].t().write_npy_to(w));
    let header = format!("{:117}\n", "{'descr': '<i2', 'fortran_order': True, 'shape': (3, 2), }");
    assert_eq!(bytes, file(1, &header, &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0]));
}

#[test]
fn what_holds_no_numbers_is_named() {
    let refused = |descr: &str, shape: &str, cause: &str| {
        assert_refused(read(&file(1, &header(descr, shape), &[])), cause)
    };
    refused("'|O'", "(2,)", "pickled");
    refused("[('a', '<i4')]", "(2,)", "structured_to_unstructured");
    refused("'<U8'", "(2,)", "strings");
    refused("'<f16'", "(2,)", "\"<f16\"");
    refused(&"[".repeat(5000), "(2,)", "structured");
    refused("'<f8'", &"(".repeat(5000), "the length of an axis");
    refused("'<f8'", "(-1,)", "the length of an axis");
    refused("'<f8'", "(4294967296, 4294967296)", "overflows");
    refused("'<f8'", &format!("({})", "1,".repeat(33)), "rank 33 is above the limit of 32");
    assert_refused(read(b"PK\x03\x04\0\0\0\0"), ".npz");
    assert_refused(read(&file(4, "", &[])), "version 4.0");
    assert_refused(read(b"\x93NUMPY\x02\0\xff\xff\xff\xff"), "4294967295 bytes, above the limit");
}

#[test]
fn a_false_size_is_refused_before_memory_is_sought() {
    // No machine has an exbibyte, so asking for it would give another error.
    let bytes = file(1, &header("'|u1'", "(1152921504606846976,)"), &[0; 100]);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("liar.npy");
    std::fs::write(&path, &bytes).unwrap();
    assert!(is_truncated(read(&bytes)));
    // SAFETY: nothing else knows the file.
    assert!(is_truncated(unsafe { Any::map_npy(&path, Access::ReadOnly) }));
    let cause =
        "truncated: 1152921504606846976 bytes are needed for the elements, and 100 are left";
    let error = Any::read_npy(&path).unwrap_err();
    assert_eq!(error.to_string(), format!("read_npy: {}: {cause}", path.display()));
}

#[test]
fn a_missing_file_is_an_io_error_with_its_path() {
    let error = Any::read_npy("no/such.npy").unwrap_err();
    assert!(error.to_string().starts_with("read_npy: no/such.npy: "));
    assert!(matches!(error.kind(), ErrorKind::Io(e) if e.kind() == std::io::ErrorKind::NotFound));
}

#[test]
fn maps_write_through_only_when_asked() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("mapped.npy");
    // SAFETY: nothing else knows the file, and each map is gone before the next is made.
    unsafe {
        Array::<f32>::create_npy(&path, [2, 3], Order::ColumnMajor)?[[0, 1]] = 1.0;
        Array::<f32>::map_npy(&path, Access::ReadWrite)?[[1, 2]] = 2.0;
        let mut private = Array::<f32>::map_npy(&path, Access::ReadOnly)?;
        private[[0, 0]] = 9.0;
        assert_eq!(private, array![[9.0, 1.0, 0.0], [0.0, 0.0, 2.0]]);
        assert_eq!(Array::<f32>::read_npy(&path)?, array![[0.0, 1.0, 0.0], [0.0, 0.0, 2.0]]);

        let old = Array::<f32>::map_npy(&path, Access::ReadOnly)?;
        old.t().write_npy(&path)?;
        assert_eq!(Array::<f32>::read_npy(&path)?, old.t());
        drop(old);

        assert_eq!(Array::<u8>::create_npy(&path, [0, 4], Order::RowMajor)?.shape(), [0, 4]);
        assert_refused(Array::<bf16>::create_npy(&path, [1], Order::RowMajor), "has no bf16");
        assert_eq!(Array::<u8>::map_npy(&path, Access::ReadOnly)?.shape(), [0, 4]);
        let foreign = if Endian::NATIVE == Endian::Little { "'>i2'" } else { "'<i2'" };
        std::fs::write(&path, file(1, &header(foreign, "(1,)"), &[0, 1]))?;
        assert_refused(Any::map_npy(&path, Access::ReadOnly), "byte order");
    }
    Ok(())
}
