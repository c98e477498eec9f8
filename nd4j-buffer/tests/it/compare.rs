use std::hash::{BuildHasher, RandomState};

use nd4j_buffer::prelude::*;

use crate::BIG;

#[test]
fn equality_is_exact_across_types_and_hashing_agrees() {
    let hasher = RandomState::new();
    let reference = DataBuffer::from(vec![-0.0, 1.0]);
    for &dtype in DataType::ALL {
        let other = DataBuffer::from(vec![0, 1]).cast(dtype).unwrap();
        assert_eq!(other, reference);
        assert_eq!(hasher.hash_one(&other), hasher.hash_one(&reference));
        assert_ne!(other, [0, 2]);
        assert_ne!(other, [0, 1, 0]);
    }
    let big = Buffer::from_vec(vec![BIG]);
    assert_ne!(big, [BIG - 1]);
    assert_ne!(big, [BIG as f64]);
    assert_ne!(big, [BIG as i64]);
    assert_ne!(hasher.hash_one(&big), hasher.hash_one(Buffer::from_vec(vec![BIG - 1])));
    assert_ne!(Buffer::from_vec(vec![u64::MAX]), [u64::MAX as f64]);
    assert_ne!(Buffer::from_vec(vec![0.1_f32]), [0.1_f64]);
    assert_ne!(Buffer::from_vec(vec![Complex32::new(1.0, 1.0)]), [1]);
    let nan = Buffer::from_vec(vec![f32::NAN]);
    assert_ne!(nan, nan.clone());
    assert_ne!(nan, [f64::NAN]);
}

#[test]
fn nearness_takes_a_tolerance() {
    let buffer = Buffer::from_vec(vec![1.0, f64::INFINITY]);
    assert!(buffer.equals_with_eps([1.25, f32::INFINITY], 0.25));
    assert!(!buffer.equals_with_eps([1.25, f32::INFINITY], 0.2));
    assert!(!buffer.equals_with_eps([1.0, f32::NEG_INFINITY], 1e300));
    assert!(!buffer.equals_with_eps([f32::NAN, f32::INFINITY], f64::INFINITY));
    assert!(!buffer.equals_with_eps([1.0], 1.0));
    assert!(!Buffer::from_vec(vec![BIG]).equals_with_eps([BIG + 1], 0.5));
    let three_four = Buffer::from_vec(vec![Complex64::new(3.0, 4.0)]);
    assert!(three_four.equals_with_eps([0], 5.0) && !three_four.equals_with_eps([0], 4.9));
}

#[test]
fn printing_stops_after_a_thousand_elements() {
    let buffer = Buffer::from_vec(vec![0.126_f32, 2.0]);
    assert_eq!(format!("{buffer} {buffer:.2} {buffer:?}"), "[0.126,2] [0.13,2.00] f32[0.126,2]");
    assert_eq!(BoolBuffer::default().to_string(), "[]");
    let long: IntBuffer = (0..1003).collect();
    assert!(long.to_string().ends_with(",998,999,<3 more elements>]"));
    assert!(long.view(0, 1000).unwrap().to_string().ends_with(",998,999]"));
}
