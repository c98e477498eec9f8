use nd4j_api::doctest::*;

#[test]
fn integer_division_never_crashes() -> Result<()> {
    let (a, b) = (array![i32::MIN, -7, 7, 5], array![-1, 2, -2, 0]);
    assert_eq!(a.remainder(&b)?, array![0, 1, -1, 0]);
    assert_eq!(&a % &b, array![0, -1, 1, 0]);
    assert_eq!(a.floor_divide(&b)?, array![i32::MIN, -4, -4, 0]);
    assert_eq!(&a / &b, array![i32::MIN, -3, -3, 0]);
    Ok(())
}

#[test]
fn broadcasting_keeps_the_rank_of_one_element() {
    assert_eq!(array![10, 20, 30] * array![[[2]]], array![[[20, 40, 60]]]);
}

#[test]
fn integer_powers_and_shifts_are_defined_everywhere() -> Result<()> {
    assert_eq!(array![3_i8, 2, -1, -1, 0].pow(array![5, -1, -3, -2, 0])?, array![-13, 0, -1, 1, 1]);
    assert_eq!(array![1_i8, 1, 1] << array![6, 8, -1], array![64, 0, 0]);
    assert_eq!(array![-8_i8, -8, 8] >> array![2, 99, 99], array![-2, -1, 0]);
    Ok(())
}

#[test]
fn a_failed_operation_in_place_changes_nothing() {
    let mut a = array![1, 2, 3];
    let error = a.add_in_place(array![[1], [2]]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "add: shapes [2, 1] and [3]: the first does not broadcast to the second"
    );
    assert_eq!(a, array![1, 2, 3]);
}

#[test]
#[should_panic(expected = "sub: shapes [2] and [3] do not broadcast")]
fn operators_panic_with_the_text_of_the_error() {
    let _ = array![1, 2] - array![1, 2, 3];
}

#[test]
fn fused_halves_round_as_eager_ones_do() -> Result<()> {
    let a = Array::linspace(0.1, 9.0, 50)?.cast::<f16>();
    let third = f16::from_f32(0.333);
    assert_eq!((a.expr() * third + &a).sqrt().eval()?, (&a * third + &a).sqrt());
    assert_eq!(array![f16::ONE].nextafter(f16::MAX)?, array![f16::ONE + f16::EPSILON]);
    Ok(())
}

#[test]
fn a_cloned_expression_is_computed_once() -> Result<()> {
    let a = array![1.0_f64, 0.0];
    let mut value = a.expr() * 1.0;
    // Without sharing, this would be 2^100 steps.
    for _ in 0..100 {
        value = (value.clone() + value) * 0.5;
    }
    assert_eq!((1.0 - value).eval()?, array![0.0, 1.0]);
    Ok(())
}

#[test]
fn results_are_ordered_as_their_inputs_are() {
    let a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!((a.t() + 1).strides(), [1, 3]);
    assert_eq!((a.t() + a.t().dup()).strides(), [2, 1]);
}

#[test]
fn matmul_names_the_broken_rule() {
    let error = array![[1, 2, 3]].matmul(&array![[1], [2]]).unwrap_err();
    assert_eq!(error.to_string(), "matmul: shapes [1, 3] and [2, 1]: inner sizes 3 and 2 differ");
}

/// The values are mpmath's.
#[test]
fn the_derivatives_of_log_gamma_are_accurate() {
    let x = array![0.1, 1.0, 7.5, 40.0, -2.5];
    let digamma = array![
        -10.423754940411076,
        -0.5772156649015329,
        1.9467574842460869,
        3.676327374034843,
        1.103156640645243
    ];
    let trigamma = array![
        101.43329915079275,
        1.6449340668482264,
        0.1426158966967038,
        0.02531510384129103,
        9.539246644989124
    ];
    assert_eq!(array![0.0, -0.0].digamma(), array![f64::NEG_INFINITY, f64::INFINITY]);
    assert!((x.digamma() / digamma - 1.0).vector_norm(f64::INFINITY) < 4e-15);
    assert!((x.trigamma() / trigamma - 1.0).vector_norm(f64::INFINITY) < 4e-15);
}
