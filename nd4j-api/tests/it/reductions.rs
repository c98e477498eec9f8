use nd4j_api::doctest::*;

#[test]
fn an_empty_reversed_slice_reduces() -> Result<()> {
    let a = Array::<f64>::ones([4, 3])?;
    let empty = a.slice(s![0..0])?.flip(0)?;
    assert_eq!(empty.sum_axis(0)?, array![0.0, 0.0, 0.0]);
    assert_eq!(empty.sum_axis(1)?.shape(), [0]);
    let error = empty.max_axis(0).unwrap_err();
    assert_eq!(
        error.to_string(),
        "max_axis: shape [0, 3]: a reduced axis is empty, so there is no answer"
    );
    assert!(empty.mean().is_nan() && empty.all() && !empty.any());
    assert_eq!(
        (empty.prod(), empty.vector_norm(2.0), empty.logsumexp()),
        (1.0, 0.0, f64::NEG_INFINITY)
    );
    Ok(())
}

#[test]
fn variance_does_not_cancel() {
    let a = array![30001.0_f32, 30002.0, 30003.0, 30006.0];
    assert_eq!((a.var(0.0), a.var(1.0)), (3.5, 4.6666665));
}

#[test]
fn norms_survive_the_ends_of_the_range() -> Result<()> {
    let (big, tiny) = (2.0_f64.powi(1000), 2.0_f64.powi(-1000));
    let a =
        array![[3.0 * big, -4.0 * big], [3.0 * tiny, 4.0 * tiny], [0.0, 0.0], [f64::INFINITY, 1.0]];
    assert_eq!(a.vector_norm_axis(1, 2.0)?, array![5.0 * big, 5.0 * tiny, 0.0, f64::INFINITY]);
    let b = array![3.0, 0.0, -4.0];
    assert_eq!(
        [0.0, 1.0, f64::INFINITY, f64::NEG_INFINITY].map(|p| b.vector_norm(p)),
        [2.0, 7.0, 4.0, 0.0]
    );
    Ok(())
}

#[test]
fn softmax_and_its_kin_do_not_overflow() -> Result<()> {
    let a = array![[1000.0, 1000.0], [0.0, f64::NEG_INFINITY]];
    assert_eq!(a.softmax(1)?, array![[0.5, 0.5], [1.0, 0.0]]);
    assert_eq!(a.logsumexp_axis(1)?, array![1000.0 + 2.0_f64.ln(), 0.0]);
    assert_eq!(array![0.0, -2000.0].log_softmax(0)?, array![0.0, -2000.0]);
    Ok(())
}

#[test]
fn positions_are_logical_whatever_the_layout() -> Result<()> {
    let a = array![[1, 9, 3], [9, 2, 0]];
    assert_eq!((a.argmax()?, a.t().argmax()?, a.flip(..)?.argmax()?), (1, 1, 2));
    assert_eq!(a.flip(1)?.argmin_axis(Keep(1))?, array![[2], [0]]);
    Ok(())
}

#[test]
fn halves_accumulate_in_f32() -> Result<()> {
    assert_eq!(Array::<bf16>::ones(1024)?.sum(), bf16::from_f32(1024.0));
    assert_eq!(Array::full(100, f16::MAX)?.mean(), f16::MAX);
    Ok(())
}
