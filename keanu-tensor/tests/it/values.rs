//! Tensors as Rust values: sharing, conversion, equality and printing.

use std::collections::HashSet;
use std::hint::black_box;

use keanu_tensor::Result;
use keanu_tensor::prelude::*;

use crate::{counting, refusal};

#[test]
fn conversions_and_donations_keep_the_memory() -> Result<()> {
    let elements = vec![1.0, 2.0, 3.0, 4.0];
    let address = elements.as_ptr();
    let array = Array::from(DoubleTensor::create(elements, [2, 2])?).into_t();
    let mut tensor = DoubleTensor::from(array);
    tensor.plus_in_place(DoubleTensor::from([1.0, 1.0]))?.atan2_in_place(0.0)?.exp_in_place();
    let tensor = 1.0 - -(tensor * 2.0);
    assert_eq!(tensor, [[3.0; 2]; 2].into());
    assert_eq!(tensor.transpose()?.view().as_ptr(), address);
    assert_eq!(tensor.to_double().into_array().as_ptr(), address);
    assert_ne!(tensor.duplicate().view().as_ptr(), address);
    Ok(())
}

#[test]
fn writing_to_a_tensor_changes_no_other() -> Result<()> {
    let original = counting([2, 2]);
    original.clone().plus_in_place(1)?;
    original.transpose()?.set_value(9, [0, 1])?;
    original.reshape(4)?.get_flattened_view_mut().set(0, 9)?;
    original.squeeze().set_all_in_place(9);
    original.to_integer().clamp_in_place(9, 9)?;
    original.clone().apply_in_place(|x| x + 1);
    let _ = -(original.clone() * 2);
    assert_eq!(original, counting([2, 2]));
    Ok(())
}

#[test]
fn a_broadcast_holds_each_element_once() -> Result<()> {
    let mut repeated = IntegerTensor::from([1, 2]).broadcast([2, 2])?;
    assert_eq!(*repeated.set_value(9, [0, 0])?, [[9, 2], [1, 2]].into());
    Ok(())
}

#[test]
fn a_clamp_that_fails_on_its_second_bound_changes_nothing() {
    let mut x = DoubleTensor::from([1.0, 2.0]);
    let error = refusal(x.clamp_in_place(5.0, DoubleTensor::from([1.0, 2.0, 3.0])));
    assert_eq!(error, "clamp_in_place: shapes [2] and [3] do not broadcast");
    assert_eq!(x, [1.0, 2.0].into());
}

#[test]
fn equality_and_hashing_go_by_shape_and_bits() -> Result<()> {
    let computed_nan = black_box(0.0) / DoubleTensor::ZERO_SCALAR;
    let distinct = [0.0.into(), (-0.0).into(), [0.0].into(), [[0.0]].into(), f64::NAN.into()];
    let set: HashSet<DoubleTensor> = distinct.into();
    assert_eq!(set.len(), 5);
    assert!(set.contains(&computed_nan) && set.contains(&-computed_nan));
    assert!(set.contains(&DoubleTensor::zeros([1, 1])?.squeeze()));
    assert!(set.contains(&Array::scalar(0.0).into()));
    assert_ne!(DoubleTensor::zeros([0, 2])?, DoubleTensor::zeros([2, 0])?);
    Ok(())
}

#[test]
fn printing_is_the_arrays() {
    let array = array![[1.0, 2.5], [-3.0, 4.0]];
    assert_eq!(format!("{:.2}", DoubleTensor::from(array.clone())), format!("{array:.2}"));
    assert_eq!(format!("{:.2}", DoubleTensor::scalar(1.5)), "1.50");
}

#[test]
fn tensors_are_shared_between_threads() {
    let x = counting([3]);
    let doubled = std::thread::scope(|scope| scope.spawn(|| &x * 2).join().unwrap());
    assert_eq!(doubled, [0, 2, 4].into());
}

#[test]
fn a_placeholder_has_a_shape_and_no_memory() -> Result<()> {
    let huge = BooleanTensor::place_holder([1 << 30, 1 << 30])?;
    assert_eq!((huge.shape(), huge.rank()), (&[1 << 30; 2][..], 2));
    assert!(refusal(huge.accept(true.into())).starts_with("accept: shapes"));
    assert!(refusal(DoubleTensor::place_holder([usize::MAX; 2])).starts_with("place_holder:"));
    Ok(())
}
