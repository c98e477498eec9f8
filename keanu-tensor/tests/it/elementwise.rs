use std::f64::consts::{E, LN_2, PI};

use keanu_tensor::Result;
use keanu_tensor::prelude::*;

use crate::{assert_near, refusal};

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;
const AWKWARD: [f64; 12] = [0.0, -0.0, 0.3, -0.7, 1.0, 2.0, -2.5, 1e-310, 1e300, INF, -INF, NAN];

/// Checks each function at one point, and that all its forms give the same bits everywhere.
macro_rules! check_unary {
    ($($name:ident $in_place:ident: $x:expr => $expected:expr;)*) => {$(
        assert_near(&DoubleTensor::scalar($x).$name(), $expected);
        let mut whole = DoubleTensor::from(AWKWARD);
        let result = whole.$name();
        assert_eq!(*whole.$in_place(), result, stringify!($name));
        for (i, x) in AWKWARD.into_iter().enumerate() {
            let mut scalar = DoubleTensor::scalar(x);
            assert_eq!(scalar.$name(), result.take([i]).unwrap(), "{} of {x}", stringify!($name));
            assert_eq!(*scalar.$in_place(), result.take([i]).unwrap());
        }
    )*};
}

#[test]
fn functions_of_one_operand() {
    const EULER_GAMMA: f64 = 0.577_215_664_901_532_9;
    check_unary! {
        unary_minus unary_minus_in_place: 2.0 => -2.0;
        abs abs_in_place: -2.0 => 2.0;
        sign sign_in_place: -2.0 => -1.0;
        reciprocal reciprocal_in_place: 4.0 => 0.25;
        sqrt sqrt_in_place: 9.0 => 3.0;
        ceil ceil_in_place: 1.2 => 2.0;
        floor floor_in_place: -1.2 => -2.0;
        round round_in_place: 2.5 => 3.0;
        exp exp_in_place: 1.0 => E;
        exp2 exp2_in_place: 3.0 => 8.0;
        exp_m1 exp_m1_in_place: 1.0 => E - 1.0;
        log log_in_place: 2.0 => LN_2;
        log2 log2_in_place: 8.0 => 3.0;
        log10 log10_in_place: 100.0 => 2.0;
        log1p log1p_in_place: 1.0 => LN_2;
        sigmoid sigmoid_in_place: LN_2 => 2.0 / 3.0;
        sin sin_in_place: PI / 6.0 => 0.5;
        cos cos_in_place: PI / 3.0 => 0.5;
        tan tan_in_place: PI / 4.0 => 1.0;
        asin asin_in_place: 0.5 => PI / 6.0;
        acos acos_in_place: 0.5 => PI / 3.0;
        atan atan_in_place: 1.0 => PI / 4.0;
        sinh sinh_in_place: LN_2 => 0.75;
        cosh cosh_in_place: LN_2 => 1.25;
        tanh tanh_in_place: LN_2 => 0.6;
        asinh asinh_in_place: 0.75 => LN_2;
        acosh acosh_in_place: 1.25 => LN_2;
        atanh atanh_in_place: 0.6 => LN_2;
        log_gamma log_gamma_in_place: -0.5 => (2.0 * PI.sqrt()).ln();
        digamma digamma_in_place: 1.0 => -EULER_GAMMA;
        trigamma trigamma_in_place: 1.0 => PI * PI / 6.0;
    }
}

/// As `check_unary`, over every pair of values and every mix of scalars, vectors and a growing receiver.
macro_rules! check_binary {
    ($($name:ident $in_place:ident: $a:expr, $b:expr => $expected:expr;)*) => {$(
        assert_near(&DoubleTensor::scalar($a).$name($b)?, $expected);
        let row = DoubleTensor::from(AWKWARD);
        let column = row.expand_dims(1)?;
        let table = column.$name(&row)?;
        assert_eq!(*column.clone().$in_place(&row)?, table, stringify!($name));
        assert_eq!(*column.broadcast(table.shape())?.$in_place(&row)?, table, stringify!($name));
        for (i, a) in AWKWARD.into_iter().enumerate() {
            let context = format!("{} with {a}", stringify!($name));
            assert_eq!(DoubleTensor::scalar(a).$name(&row)?, table.slice_at(0, i)?, "{context}");
            assert_eq!(*DoubleTensor::scalar(a).$in_place(&row)?, table.slice_at(0, i)?, "{context}");
            assert_eq!(row.$name(a)?, table.slice_at(1, i)?, "{context}");
            assert_eq!(*row.clone().$in_place(a)?, table.slice_at(1, i)?, "{context}");
            for (j, b) in AWKWARD.into_iter().enumerate() {
                assert_eq!(DoubleTensor::scalar(a).$name(b)?, table.take([i, j])?, "{context}, {b}");
                assert_eq!(*DoubleTensor::scalar(a).$in_place(b)?, table.take([i, j])?);
            }
        }
        let (mut receiver, misfit) = (row.duplicate(), DoubleTensor::from([1.0, 2.0]));
        assert!(refusal(receiver.$name(&misfit)).starts_with(concat!(stringify!($name), ": shapes")));
        assert!(refusal(receiver.$in_place(&misfit)).starts_with(stringify!($in_place)));
        assert_eq!(receiver, row);
    )*};
}

#[test]
fn functions_of_two_operands() -> Result<()> {
    check_binary! {
        plus plus_in_place: 7.0, 2.0 => 9.0;
        minus minus_in_place: 7.0, 2.0 => 5.0;
        times times_in_place: 7.0, 2.0 => 14.0;
        div div_in_place: 7.0, 2.0 => 3.5;
        modulo modulo_in_place: -7.0, 2.0 => -1.0;
        pow pow_in_place: 7.0, 2.0 => 49.0;
        maximum max_in_place: 7.0, 2.0 => 7.0;
        minimum min_in_place: 7.0, 2.0 => 2.0;
        reverse_minus reverse_minus_in_place: 7.0, 2.0 => -5.0;
        reverse_div reverse_div_in_place: 8.0, 2.0 => 0.25;
        atan2 atan2_in_place: 0.0, 1.0 => PI / 2.0;
        log_add_exp log_add_exp_in_place: 800.0, 800.0 => 800.0 + LN_2;
        log_add_exp2 log_add_exp2_in_place: 0.0, 3.0 => 9.0_f64.log2();
        safe_log_times safe_log_times_in_place: 2.0, 3.0 => 3.0 * LN_2;
        replace_nan replace_nan_in_place: NAN, 3.0 => 3.0;
    }
    Ok(())
}

#[test]
fn keanus_faults_at_the_edges_are_not_copied() -> Result<()> {
    let edges = DoubleTensor::from([-INF, INF, NAN, 5000.0]);
    assert_eq!(edges.log_add_exp(-INF)?, edges);
    assert_eq!(edges.log_add_exp2(&edges)?, [-INF, INF, NAN, 5001.0].into());
    assert_eq!(edges.safe_log_times(0.0)?, [0.0; 4].into());
    assert_eq!(edges.equals_within_epsilon(&edges, 0.1)?, [true, true, false, true].into());
    assert_eq!(edges.equals_within_epsilon(5000.5, 0.5)?, [false, false, false, true].into());
    assert!(IntegerTensor::scalar(i32::MAX).equals_within_epsilon(i32::MIN, 1.0)?.all_false());
    Ok(())
}

#[test]
fn classes_of_values() {
    let x = DoubleTensor::from([-INF, -1.0, INF, NAN]);
    assert_eq!(x.is_nan(), [false, false, false, true].into());
    assert_eq!(x.not_nan(), [true, true, true, false].into());
    assert_eq!(x.is_finite(), [false, true, false, false].into());
    assert_eq!(x.is_infinite(), [true, false, true, false].into());
    assert_eq!(x.is_positive_infinity(), [false, false, true, false].into());
    assert_eq!(x.is_negative_infinity(), [true, false, false, false].into());
    assert_eq!(x.to_long(), array![i64::MIN, -1, i64::MAX, 0]);
    assert_eq!(DoubleTensor::from([0.0, 0.5]).to_boolean(), [false, true].into());
}

#[test]
#[allow(clippy::op_ref)]
fn operators_take_every_form_on_either_side() {
    let (a, b) = (DoubleTensor::from([[8.0], [6.0]]), DoubleTensor::from([[1.0, 2.0], [3.0, 4.0]]));
    let difference = DoubleTensor::from([[7.0, 6.0], [3.0, 2.0]]);
    for got in [&a - &b, a.duplicate() - &b, &a - b.duplicate(), a.clone() - b.clone()] {
        assert_eq!(got, difference);
    }
    assert_eq!(-(b.duplicate() - a.duplicate()), difference);
    assert_eq!((24.0 / &a, 24.0 / a.duplicate()), ([[3.0], [4.0]].into(), [[3.0], [4.0]].into()));
    assert_eq!(1.0 - DoubleTensor::TWO_SCALAR * 3.0, -&DoubleTensor::scalar(5.0));

    let mut grown = DoubleTensor::ONE_SCALAR;
    grown += &a;
    grown *= 2.0;
    grown -= b;
    grown %= 5.0;
    grown /= DoubleTensor::TWO_SCALAR;
    assert_eq!(grown, [[1.0, 0.5], [0.5, 0.0]].into());
}

#[test]
#[should_panic(expected = "plus: shapes [2] and [3] do not broadcast")]
fn an_operator_panics_with_the_methods_error() {
    let _ = DoubleTensor::from([1.0, 2.0]) + DoubleTensor::from([1.0, 2.0, 3.0]);
}

#[test]
fn integers_truncate_and_wrap() -> Result<()> {
    let n = IntegerTensor::from([7, -7, i32::MIN]);
    assert_eq!(n.div(2)?, [3, -3, i32::MIN / 2].into());
    assert_eq!((&n % 4, &n / 0), ([3, -3, 0].into(), [0; 3].into()));
    assert_eq!(IntegerTensor::scalar(i32::MIN) / -1, i32::MIN.into());
    assert_eq!(IntegerTensor::scalar(i32::MAX) + 1, i32::MIN.into());
    assert_eq!((n.pow(2)?, n.pow(3)?), ([49, 49, 0].into(), [343, -343, 0].into()));
    assert_eq!(n.set_with_mask(&n.get_less_than_mask(0)?, 1)?, [7, 1, 1].into());
    assert_eq!(n.apply(i32::signum), n.sign());
    Ok(())
}

#[test]
fn logic_and_selection() -> Result<()> {
    let (p, q) = (BooleanTensor::from([[true], [false]]), BooleanTensor::from([true, false]));
    assert_eq!(&p & &q, [[true, false], [false, false]].into());
    assert_eq!(&p | &q, [[true, true], [true, false]].into());
    assert_eq!(!(&p ^ &q), p.elementwise_equals(&q)?);
    assert_eq!(&p ^ &q, p.not_equal_to(&q)?);
    assert_eq!(*BooleanTensor::scalar(true).and_in_place(&q)?.not_in_place(), true ^ &q);
    assert_eq!(BooleanTensor::scalar(true) ^ true, false.into());

    let summary = |t: BooleanTensor| [t.all_true(), t.any_true(), t.all_false(), t.any_false()];
    assert_eq!(summary(q.clone()), [false, true, false, true]);
    assert_eq!(summary(BooleanTensor::trues(2)?), [true, true, false, false]);
    assert_eq!(summary(false.into()), [false, false, true, true]);
    assert_eq!(summary(BooleanTensor::falses(0)?), [true, false, true, false]);

    assert_eq!((q.to_double_mask(), q.to_integer_mask()), ([1.0, 0.0].into(), [1, 0].into()));
    assert_eq!(p.set_if(q.to_integer_mask(), 5)?, IntegerTensor::from([[1, 0], [5, 5]]));
    assert_eq!(BooleanTensor::scalar(false).set_if(1.0, 2.0)?, DoubleTensor::TWO_SCALAR);
    assert_eq!(IntegerTensor::from([3, 4]).keep_where(&q, 0)?, [3, 0].into());
    Ok(())
}
