//! Complex functions at the ends of the range, against NumPy in extended precision.

use nd4j_api::doctest::*;

type Function = fn(&Array<Complex64>) -> Array<Complex64>;

#[test]
fn each_part_is_right_where_the_textbook_formula_leaves_the_range() {
    const INF: f64 = f64::INFINITY;
    const MAX: f64 = f64::MAX;
    let (half, quarter) = (std::f64::consts::FRAC_PI_2, std::f64::consts::FRAC_PI_4);
    let root = 0.5_f64.sqrt();
    let cases: [(Function, [f64; 2], [f64; 2]); _] = [
        (Array::sin, [0.0, 800.0], [0.0, INF]),
        (Array::cos, [0.0, 800.0], [INF, 0.0]),
        (Array::sinh, [800.0, 0.0], [INF, 0.0]),
        (Array::cosh, [-800.0, 0.0], [INF, 0.0]),
        (Array::exp, [710.0, 1.0], [1.2070325234545281e308, INF]),
        (Array::exp, [1400.0, 1e-300], [INF, 1.0286666608519893e308]),
        (Array::sinh, [-710.9, 1.0], [-1.4844104749781568e308, INF]),
        (Array::cos, [1.0, 710.9], [1.4844104749781568e308, -INF]),
        (Array::atanh, [1.0, 1e-200], [230.60508288968455, quarter]),
        (Array::atan, [1e-200, 1.0], [quarter, 230.60508288968455]),
        (Array::log, [5e-324, 5e-324], [-744.0934983311013, quarter]),
        (Array::asin, [MAX, MAX], [quarter, 710.8224336642239]),
        (Array::acosh, [MAX, MAX], [710.8224336642239, quarter]),
        (Array::asin, [INF, 1.0], [half, INF]),
        (Array::acos, [INF, INF], [quarter, -INF]),
        (Array::atanh, [INF, INF], [0.0, half]),
        (Array::tanh, [-INF, INF], [-1.0, 0.0]),
        (Array::sign, [MAX, -MAX], [root, -root]),
        (Array::sign, [5e-324, 5e-324], [root, root]),
        (Array::sign, [3.0, -INF], [0.0, -1.0]),
        (|z| z / Complex::new(MAX, MAX), [MAX, 0.0], [0.5, -0.5]),
        (|z| z / Complex::new(1.5e-323, 5e-324), [5e-324, 0.0], [0.3, -0.1]),
        (|z| z.pow(Complex::from(-2.0)).unwrap(), [1e-200, 0.0], [INF, 0.0]),
    ];
    for (i, (function, [re, im], want)) in cases.into_iter().enumerate() {
        let got = function(&array![Complex::new(re, im)])[0];
        let close = |got: f64, want: f64| got == want || (got / want - 1.0).abs() < 2e-15;
        assert!(close(got.re, want[0]) && close(got.im, want[1]), "case {i} gives {got:?}");
    }
    let single = array![Complex32::new(89.0, 1.0), Complex32::new(1.0, 1e-30)];
    assert!((single.exp()[0].re / 2.425_748e38 - 1.0).abs() < 1e-6);
    assert!((single.atanh()[1].re / 34.885_35 - 1.0).abs() < 1e-6);
}
