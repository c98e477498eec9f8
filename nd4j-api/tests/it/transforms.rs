use nd4j_api::doctest::*;

#[test]
fn logic_takes_anything_but_zero_as_true() -> Result<()> {
    let (a, b) = (array![[-0.0], [f64::NAN]], array![0.0, 0.5]);
    assert_eq!(a.logical_and(&b)?, array![[false, false], [false, true]]);
    assert_eq!(a.logical_or(&b)?, array![[false, true], [true, true]]);
    assert_eq!(a.logical_xor(&b)?, array![[false, true], [true, false]]);
    assert_eq!(array![1, 2].logical_and(array![2, 1])?, array![true, true]);
    Ok(())
}

#[test]
fn distances_survive_extreme_magnitudes() -> Result<()> {
    for scale in [1e-30_f32, 1.0, 1e30] {
        let (a, b) = (array![[3.0, 4.0], [0.0, 0.0]] * scale, array![0.0, -4.0] * scale);
        assert_close!(a.unit_vec_axis(1)?, array![[0.6, 0.8], [0.0, 0.0]]);
        assert_close!(a.cosine_sim_axis(&b, 1)?, array![-0.8, f32::NAN]);
        assert_close!(a.cosine_sim(&b)?, -0.8 / 2.0_f32.sqrt());
        assert_close!(a.euclidean_distance_axis(&b, 1)? / scale, array![73.0_f32.sqrt(), 4.0]);
        assert_close!(a.manhattan_distance(&b)? / scale, 15.0);
    }
    assert_close!(array![f64::NAN, -2.0, 3.0].leaky_relu(2.0), array![f64::NAN, -4.0, 3.0]);
    Ok(())
}
