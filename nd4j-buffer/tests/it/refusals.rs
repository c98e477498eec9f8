//! Bad input is an error that names its values, and changes nothing.

use nd4j_buffer::prelude::*;
use nd4j_buffer::{Block, Error, HostMemoryStrategy, MemoryStrategy};

use crate::refusal;

const MAX: usize = usize::MAX;

#[test]
fn errors_name_the_operation_and_the_values() {
    let mut buffer = DataBuffer::from(vec![1, 2, 3]);
    let cases = [
        (refusal(buffer.view(2, 2)), "view: 2 from offset 2 is out of bounds for length 3"),
        (refusal(buffer.put(3, 0)), "put: index 3 is out of bounds for length 3"),
        (refusal(buffer.assign([0, 0])), "assign: expected 3 elements, found 2"),
        (refusal(buffer.assign_at(&[0, 1], [0])), "assign_at: expected 2 values, found 1"),
        (
            refusal(buffer.assign_at(&[0, 7], [0, 0])),
            "assign_at: index 7 is out of bounds for length 3",
        ),
        (
            refusal(buffer.assign_strided(&[0], &[], &[&[0]])),
            "assign_strided: expected 1 strides, found 0",
        ),
        (refusal(buffer.get_strided::<i32>(0, 0, 1)), "get_strided: the stride is 0"),
        (
            refusal(buffer.get_strided::<i32>(1, 2, 2)),
            "get_strided: 2 from offset 1 at stride 2 is out of bounds for length 3",
        ),
        (refusal(buffer.try_as_slice::<u32>()), "try_as_slice: the buffer holds i32, not u32"),
        (refusal(buffer.clone().into_typed::<f32>()), "into_typed: the buffer holds i32, not f32"),
        (
            refusal(DataBuffer::from_bytes(&[0; 5], DataType::I32, Endian::Big)),
            "from_bytes: 5 bytes are not a whole number of i32 elements",
        ),
    ];
    cases.iter().for_each(|(actual, expected)| assert_eq!(actual, expected));
    assert_eq!(buffer, [1, 2, 3]);
}

#[test]
fn arithmetic_that_would_wrap_is_refused() {
    let mut buffer = DoubleBuffer::from_vec(vec![1.0; 4]);
    // The first length's byte size wraps round to 8.
    for len in [MAX / 8 + 2, MAX / 16 + 1, MAX] {
        let overflows =
            |error| matches!(error, Error::SizeOverflow { len: asked, .. } if asked == len);
        assert!(DoubleBuffer::zeros(len).is_err_and(overflows));
        assert!(DoubleBuffer::full(len, 1.0).is_err_and(overflows));
        assert!(DoubleBuffer::read_from(std::io::empty(), len, Endian::Big).is_err_and(overflows));
        assert!(buffer.reallocate(len).is_err_and(overflows));
    }
    for bytes in [MAX, MAX - 63, MAX / 2 + 1, MAX / 2] {
        let expected = format!("allocate: out of memory for {bytes} bytes");
        assert_eq!(refusal(Block::uninit(bytes)), expected);
        assert_eq!(refusal(MemoryWorkspace::new("w").scope(|| Block::zeroed(bytes))), expected);
    }
    assert!(buffer.view(2, MAX).is_err() && buffer.view_mut(MAX, 2).is_err());
    assert!(buffer.get_strided::<f64>(0, MAX / 2 + 1, 3).is_err());
    assert!(buffer.get_strided::<f64>(2, MAX, 2).is_err());
    assert!(buffer.copy_at_stride([0, 0, 0], 3, MAX / 2 + 1, 1, 0, 0).is_err());
    assert_eq!(buffer.get_strided::<f64>(3, MAX, 1).unwrap(), [1.0]);
    assert_eq!(buffer, [1; 4]);
}

#[test]
fn a_byte_that_is_no_bool_gets_in_nowhere() {
    let bytes = [1, 0, 2];
    let mut buffer = BoolBuffer::zeros(3).unwrap();
    for (op, text) in [
        ("from_bytes", refusal(BoolBuffer::from_bytes(&bytes, Endian::Big))),
        ("read_from", refusal(BoolBuffer::read_from(&bytes[..], 3, Endian::Big))),
        ("copy_from_bytes", refusal(buffer.copy_from_bytes(&bytes, Endian::Big))),
    ] {
        assert_eq!(text, format!("{op}: byte 2 at index 2 is not a bool"));
    }
    assert_eq!(buffer, [false; 3]);
}

#[test]
fn a_constant_buffer_refuses_every_write() {
    let mut buffer = IntBuffer::from_slice(&[5]).unwrap();
    buffer.set_constant(true);
    let results = [
        buffer.put(0, 1),
        buffer.fill(1),
        buffer.assign([1]),
        buffer.set_data([1]),
        buffer.assign_concat(&[&[1]]),
        buffer.assign_strided(&[0], &[1], &[&[1]]),
        buffer.assign_at(&[0], [1]),
        buffer.copy_at_stride([1], 1, 1, 1, 0, 0),
        buffer.copy_from_bytes(&[1; 4], Endian::Big),
        buffer.reallocate(2),
        buffer.view_mut(0, 1).map(drop),
        buffer.as_mut_slice().map(drop),
        buffer.try_as_mut_slice::<i32>().map(drop),
        buffer.clone().fill(1),
    ];
    assert!(results.iter().all(|result| matches!(result, Err(Error::Constant { .. }))));
    assert_eq!(buffer, [5]);
    buffer.dup().unwrap().fill(1).unwrap();
    assert!(!buffer.into_block().is_exclusive());
    assert!(Block::uninit(4).unwrap().is_exclusive(), "the recycled block is writable again");
}

#[test]
fn host_copies_stay_in_bounds_and_show_no_old_bytes() {
    drop(UInt8Buffer::full(4, 0xAA).unwrap());
    let memory = HostMemoryStrategy.alloc(4).unwrap();
    assert!(HostMemoryStrategy.copy_from_host(&memory, 3, &[1, 1]).is_err());
    assert!(HostMemoryStrategy.copy_to_host(&memory, MAX, &mut [0; 2]).is_err());
    let mut bytes = [9; 4];
    HostMemoryStrategy.copy_to_host(&memory, 0, &mut bytes).unwrap();
    assert_eq!(bytes, [0; 4]);
}
