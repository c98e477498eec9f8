//! ND4J's binary arrays, lone buffers and text form.

use nd4j_api::backend::Reference;
use nd4j_api::buffer::BufferRead;
use nd4j_api::io::nd4j::{read_buffer_from, write_buffer_to};
use nd4j_api::io::{ReadArray, WriteArray};
use nd4j_api::{DataType, NdArray, Result, with_element};

use crate::choices::Choices;
use crate::memory::parsed;
use crate::round_trip::{Any, assert_same, written};

pub fn check(input: &[u8]) {
    if let Some(array) = parsed(input, Any::read_nd4j_from) {
        let file = written(|out| array.write_nd4j_to(out));
        assert_same(&array, &Any::read_nd4j_from(&file[..]).unwrap());
        check_as_text(&array);
    }
    if let Some(buffer) = parsed(input, read_buffer_from) {
        let again = read_buffer_from(&written(|out| write_buffer_to(out, &buffer))[..]).unwrap();
        assert_eq!((buffer.dtype(), buffer.as_bytes()), (again.dtype(), again.as_bytes()));
    }
    let (text, mut choices) = Choices::split(input);
    if let Some(array) = parsed(text, |text| read_text(text, choices.dtype())) {
        check_as_text(&array);
    }
}

fn read_text(text: &[u8], dtype: DataType) -> Result<Any> {
    with_element!(dtype, T => NdArray::<T, Reference>::read_nd4j_text_from(text).map(Any::from))
}

fn check_as_text(array: &Any) {
    let text = written(|out| array.write_nd4j_text_to(out));
    let again = read_text(&text, array.dtype()).unwrap();
    // The form has one spelling for every NaN.
    if text.contains(&b'N') {
        let data =
            |text: &[u8]| text[text.iter().position(|&byte| byte == b'[').unwrap()..].to_vec();
        assert_eq!(data(&text), data(&written(|out| again.write_nd4j_text_to(out))));
    } else {
        assert_same(array, &again);
    }
}
