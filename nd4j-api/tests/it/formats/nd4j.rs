use nd4j_api::io::nd4j::{read_buffer_from, write_buffer_to};

use super::*;

fn string(text: &str) -> Vec<u8> {
    [&[0, text.len() as u8], text.as_bytes()].concat()
}

fn ints(values: &[i32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn longs(values: &[i64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn buffer(count: i64, name: &str, elements: &[u8]) -> Vec<u8> {
    [string("MIXED_DATA_TYPES"), longs(&[count]), string(name), elements.into()].concat()
}

/// An array of the current generation, with bytes for elements.
fn stream(info: &[i64], elements: &[u8]) -> Vec<u8> {
    let data = buffer(elements.len() as i64, "BYTE", elements);
    [buffer(info.len() as i64, "LONG", &longs(info)), data].concat()
}

fn read(bytes: &[u8]) -> Result<Array<i8>> {
    Array::read_nd4j_from(bytes)
}

#[test]
fn shape_info_is_what_nd4j_writes() {
    const BYTE: i64 = 32768;
    let check = |view: NdView<'_, i8, Reference>, info: &[i64], elements: &[u8]| {
        assert_eq!(written(|w| view.write_nd4j_to(w)), stream(info, elements));
    };
    let a = array![[1_i8, 2, 3], [4, 5, 6]];
    check(a.view(), &[2, 2, 3, 3, 1, BYTE, 1, 99], &[1, 2, 3, 4, 5, 6]);
    check(a.t(), &[2, 3, 2, 1, 3, BYTE, 1, 102], &[1, 2, 3, 4, 5, 6]);
    check(array![[1_i8, 2]].view(), &[2, 1, 2, 1, 1, BYTE, 1, 99], &[1, 2]);
    check(Array::full([], 7_i8).unwrap().view(), &[0, BYTE, 1, 99], &[7]);
    check(Array::zeros([0, 3]).unwrap().view(), &[2, 0, 3, 3, 1, BYTE + 8, 1, 99], &[]);
}

#[test]
fn every_mode_is_read_by_its_strides() {
    let expected = array![[1, 3], [2, 4]];
    let data = |mode| [string(mode), ints(&[4]), string("INT"), ints(&[1, 2, 3, 4])].concat();
    let oldest = [ints(&[2, 2, 2, 1, 2]), string("float"), string("real"), data("HEAP")].concat();
    assert_eq!(Array::<i32>::read_nd4j_from(&oldest[..]).unwrap(), expected);
    for mode in ["HEAP", "DIRECT", "JAVACPP"] {
        let info = [string(mode), ints(&[8]), string("INT"), ints(&[2, 2, 2, 1, 2, 0, -1, 99])];
        let bytes = [info.concat(), data(mode)].concat();
        assert_eq!(Array::<i32>::read_nd4j_from(&bytes[..]).unwrap(), expected);
    }
    let padded_scalar = read(&stream(&[0, 0, 0, 32768, 1, 99], &[7])).unwrap();
    assert_eq!((padded_scalar.rank(), padded_scalar.to_vec()), (0, vec![7]));
    assert_eq!(read(&stream(&[0, 32768 + 8, 1, 99], &[])).unwrap().shape(), [0]);
    assert_eq!(read(&stream(&[2, 1, 2, -9, 1, 0, 1, 99], &[1, 2])).unwrap(), array![[1, 2]]);
}

#[test]
fn impossible_arrays_are_refused() {
    for strides in [[1, 1], [0, 1], [3, 1]] {
        let info = [2, 2, 2, strides[0], strides[1], 0, 1, 99];
        assert_refused(read(&stream(&info, &[0; 4])), "does not use each of 4 elements once");
    }
    assert_refused(read(&stream(&[1, -2, 1, 0, 1, 99], &[0; 2])), "impossible");
    assert_refused(read(&stream(&[3, 2, 1, 0, 1, 99], &[0; 2])), "cannot have rank 3");
    assert_refused(read(&stream(&[1, 2, 1, 4, 1, 99], &[0; 2])), "compressed");
    assert_refused(read(&buffer(1 << 60, "LONG", &[])), "above the limit of 32");
    assert_refused(read(&buffer(1, "FLOAT", &[0; 4])), "a lone buffer");
    assert_refused(read(b"\x93NUMPY"), "not ND4J's binary format");
    assert_refused(read_buffer_from(&buffer(1, "UTF8", &[])[..]), "\"UTF8\"");
    assert!(is_truncated(read_buffer_from(&buffer(1 << 60, "BYTE", &[0; 9])[..])));
}

#[test]
fn a_lone_buffer_has_four_fields() {
    let bytes = written(|w| write_buffer_to(w, [1_u64 << 63 | 1]));
    assert_eq!(bytes, buffer(1, "UINT64", &[128, 0, 0, 0, 0, 0, 0, 1]));
    assert_eq!(read_buffer_from(&buffer(3, "BOOL", &[0, 1, 7])[..]).unwrap(), [false, true, true]);
}

fn text(shape: &str, data: &str) -> String {
    format!(
        "{{\n\"filefrom\": \"dl4j\",\n\"ordering\": \"c\",\n\"shape\":\t{shape},\n\"data\":\n{data}\n}}\n"
    )
}

#[test]
fn the_text_form_is_laid_out_as_nd4j_does() {
    let check = |array: Any, shape, data: &str| {
        let ours = String::from_utf8(written(|w| array.write_nd4j_text_to(w))).unwrap();
        assert_eq!(ours, text(shape, data));
    };
    let data = "[[                        0,   3.000000000000000000E0], \n \
                [ -1.250000000000000000E-1,   4.050000000000000000E1]]";
    check(array![[0.0, 3.0], [-0.125, 40.5]].into(), "[2, 2]", data);
    check(array![[[1]], [[2]]].into(), "[2, 1, 1]", &format!("[[[{:25}]], \n\n [[{:25}]]]", 1, 2));
    check(array![[true]].into(), "[1, 1]", "[[true]]");
    check(Array::<f32>::zeros([2, 0]).unwrap().into(), "[2, 0]", "[]");
}

#[test]
fn the_text_form_is_read_in_older_spellings_and_checked() {
    let read = |text: &str| Array::<f32>::read_nd4j_text_from(text.as_bytes());
    let old = "{\n\"filefrom:\" \"dl4j\",\n\"ordering:\" \"f\",\n\"shape\":\t[2, 2],\n\"data\":\n\
               [[1.00,  -∞],  \r\n [0.25,  \u{fffd}]]\n}\n";
    assert_eq!(format!("{:?}", read(old).unwrap().to_vec()), "[1.0, -inf, 0.25, NaN]");
    assert_refused(read(&text("[2, 2]", "[[1, 2],\n[3]]")), "line 7: shape [2, 2] needs ','");
    assert_refused(read(&text("[2]", "[1, 2, 3]")), "needs ']'");
    assert_refused(read(&text("[2]", "[1, x]")), "needs a value of f32 at \"x]\"");
    assert_refused(read(&text("[1000000000000000]", "[1]")), "needs ','");
    assert_refused(read(&text("[0]", "[1]")), "empty, but there is data");
}
