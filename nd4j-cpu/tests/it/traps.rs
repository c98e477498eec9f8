//! Faults that other array libraries have shipped. The right results were confirmed with NumPy.

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Layout, Result};

use crate::samples::levels;

#[test]
fn products_follow_negative_strides() -> Result<()> {
    let (v, m) = (array![1.0, 10.0, 100.0], array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    let every_other = ArrayView::from_layout(Layout::new(3, &[-2], 5)?, m.as_slice().unwrap())?;
    assert_eq!(every_other.matmul(&v)?.item()?, 246.0);
    assert_eq!(m.flip(..)?.matmul(&v)?, array![456.0, 123.0]);
    Ok(())
}

#[test]
fn products_ignore_the_stride_of_an_axis_of_one() -> Result<()> {
    assert_eq!(array![[2.0], [3.0], [5.0]].t().matmul(&array![7.0, 11.0, 13.0])?, array![112.0]);
    Ok(())
}

#[test]
fn products_repeat_a_broadcast_batch() -> Result<()> {
    let a = array![[1.0_f32, 2.0], [3.0, 4.0]];
    let b = Array::arange(0.0, 12.0, 1.0)?.into_reshaped([3, 2, 2])?;
    let expected = array![[[4, 7], [8, 15]], [[16, 19], [36, 43]], [[28, 31], [64, 71]]];
    assert_eq!(a.broadcast_to([3, 2, 2])?.matmul(&b)?, expected.cast::<f32>());
    Ok(())
}

#[test]
fn products_write_into_a_view_of_a_column_major_array() -> Result<()> {
    let mut out = Array::full([2, 3], -1.0)?.into_t();
    let mut view = out.slice_mut(s![1..2, ..])?.into_t();
    array![[1.0, 2.0], [3.0, 4.0]].matmul_into(&array![[5.0], [6.0]], &mut view)?;
    assert_eq!(out, array![[-1.0, -1.0], [17.0, 39.0], [-1.0, -1.0]]);
    Ok(())
}

#[test]
fn products_of_no_terms_are_zero() -> Result<()> {
    let mut out = Array::full([2, 3], f64::NAN)?;
    Array::<f64>::zeros([2, 0])?.matmul_into(&Array::zeros([0, 3])?, &mut out)?;
    assert_eq!(out, Array::zeros([2, 3])?);
    Ok(())
}

#[test]
fn an_empty_reversed_slice_reduces() -> Result<()> {
    let a = Array::arange(0.0, 12.0, 1.0)?.into_reshaped([4, 3])?;
    let empty = a.slice(s![0..0])?.flip(0)?;
    assert_eq!(empty.shape(), [0, 3]);
    assert_eq!(empty.sum_axis(0)?, array![0.0, 0.0, 0.0]);
    assert_eq!(empty.sum_axis(1)?.shape(), [0]);
    assert!(empty.max_axis(0).is_err());
    Ok(())
}

#[test]
fn subtracting_a_transposed_clone_in_place_reads_the_old_values() -> Result<()> {
    let mut a = Array::arange(1, 10, 1)?.into_reshaped([3, 3])?;
    a -= a.clone().into_t();
    assert_eq!(a, array![[0, -2, -4], [2, 0, -2], [4, 2, 0]]);
    Ok(())
}

#[test]
fn single_precision_sums_along_the_slow_axis_do_not_drift() -> Result<()> {
    let a = Array::full([20_971_520, 2], 3.0_f32)?;
    assert_eq!(a.sum_axis(0)?, array![62_914_560.0, 62_914_560.0]);
    assert_eq!(a.mean_axis(0)?, array![3.0, 3.0]);
    Ok(())
}

#[test]
fn variance_does_not_cancel() {
    let a = array![30_001.0_f32, 30_002.0, 30_003.0, 30_006.0];
    assert_eq!((a.var(0.0), a.var(1.0)), (3.5, 4.666_666_5));
}

#[test]
fn nan_is_the_extreme() -> Result<()> {
    let a = array![2.0, f64::NAN, 9.0, f64::NAN, -4.0];
    assert!(a.max()?.is_nan() && a.min()?.is_nan());
    assert_eq!((a.argmax()?, a.argmin()?), (1, 1));
    Ok(())
}

#[test]
fn integer_division_wraps() -> Result<()> {
    let (a, b) = (array![i32::MIN, -7, 7], array![-1, 2, -2]);
    assert_eq!(a.remainder(&b)?, array![0, 1, -1]);
    assert_eq!(&a % &b, array![0, -1, 1]);
    assert_eq!(a.floor_divide(&b)?, array![i32::MIN, -4, -4]);
    Ok(())
}

#[test]
fn exp_and_log_keep_their_edge_values_in_every_lane() -> Result<()> {
    let (nan, inf, least) = (f32::NAN, f32::INFINITY, f32::from_bits(1));
    let exp = [
        (nan, nan),
        (inf, inf),
        (-inf, 0.0),
        (89.0, inf),
        (88.5, 2.723_087_8e38),
        (-100.0, 3.8e-44),
        (0.0, 1.0),
    ];
    let log = [(nan, nan), (inf, inf), (0.0, -inf), (-3.0, nan), (least, -103.278_93)];
    let close = |a: f32, b: f32| a == b || (a.is_nan() && b.is_nan()) || (a / b - 1.0).abs() < 3e-7;
    for backend in levels() {
        let lanes = |cases: &[(f32, f32)]| {
            backend.from_vec(103, (0..103).map(|i| cases[i % cases.len()].0).collect())
        };
        for (cases, found) in [(&exp[..], lanes(&exp)?.exp()), (&log[..], lanes(&log)?.log())] {
            for (found, &(x, expected)) in found.iter().zip(cases.iter().cycle()) {
                assert!(close(found, expected), "{x} gave {found} on {backend:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn broadcasting_keeps_the_rank_of_a_single_element() {
    assert_eq!(array![10, 20, 30] * array![[[2]]], array![[[20, 40, 60]]]);
}
