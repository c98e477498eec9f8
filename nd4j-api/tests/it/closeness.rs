use nd4j_api::doctest::*;

use crate::awkward::failure;

#[test]
fn isclose_scales_by_the_second_operand() -> Result<()> {
    let (inf, nan) = (f64::INFINITY, f64::NAN);
    let a = array![9.0, 10.0, inf, inf, 1.0, nan];
    let b = array![10.0, 9.0, inf, -inf, inf, nan];
    assert_eq!(a.isclose(&b, 0.1, 0.0)?, array![true, false, true, false, false, false]);
    assert!(array![Complex::new(3.0_f32, 4.0)].allclose(Complex::ZERO, 0.0, 5.0)?);
    assert!(!array![Complex::new(3.0_f32, 4.0)].allclose(Complex::ZERO, 0.0, 4.9)?);
    assert_eq!(
        failure(a.allclose(&b, -1.0, 0.0)),
        "allclose: the tolerances -1 and 0 must be 0 or more"
    );
    Ok(())
}

#[test]
fn integers_neither_wrap_nor_round() -> Result<()> {
    assert_eq!(array![-128_i8, 126].isclose(127, 0.0, 1.0)?, array![false, true]);
    assert_eq!(
        array![u64::MAX - 2, u64::MAX - 1].isclose(u64::MAX, 0.0, 1.0)?,
        array![false, true]
    );
    assert_eq!(array![true, false].isclose(true, 0.0, 0.5)?, array![true, false]);
    Ok(())
}

#[test]
fn equals_with_eps_is_absolute_or_relative() {
    let a = array![0.0, 1000.0];
    assert!(a.equals_with_eps(&array![0.009, 1009.0], 0.01));
    assert!(!a.equals_with_eps(&array![0.011, 1000.0], 0.01));
    assert!(!a.equals_with_eps(&array![0.0, 1011.0], 0.01));
    assert!(!a.equals_with_eps(&array![[0.0, 1000.0]], 0.01));
}

#[test]
#[should_panic = "2 of 4 elements differ beyond rtol 1e-2 and atol 1e-2\nmost at [1, 0]: 3.5 is 5.000e-1 from 3"]
fn the_assertion_finds_the_worst_element() {
    assert_close!(
        array![[f32::NAN, 2.1], [3.5, 400.0]],
        array![[f32::NAN, 2.0], [3.0, 401.0]],
        0.01
    );
}

#[test]
#[should_panic = "most at [1]: NaN"]
fn the_assertion_refuses_a_lone_nan() {
    assert_close!(&array![5.0, f64::NAN], 1.0);
}

#[test]
#[should_panic = "shapes [1, 2] and [2] differ"]
fn the_assertion_does_not_broadcast() {
    assert_close!(array![[1, 2]], array![1, 2]);
}
