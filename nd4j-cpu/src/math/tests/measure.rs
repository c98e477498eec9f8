//! The long measurements behind `docs/accuracy.md`, for a release build.

use super::oracle::{Real, random_points, reference};
use super::{BOUND_IN_ULP, evaluate};
use crate::VectorLevel;
use crate::math::{FUNCTIONS, MapOp};

const BATCH: usize = 1 << 14;

/// The error, operands and result at each point.
fn errors<T: Real>(function: MapOp, points: &[(T, T)]) -> impl Iterator<Item = (f64, T, T, T)> {
    let kernel = T::kernel(function, VectorLevel::best()).expect("a level with vector kernels");
    points.iter().zip(evaluate(kernel, function, points)).map(move |(&(a, b), got)| {
        (
            got.error(function, a.into().max(b.into()), reference(function, a.into(), b.into())),
            a,
            b,
            got,
        )
    })
}

/// Tries every `ND4J_STRIDE`th `f32`, or as many random pairs, against `f64`.
#[test]
#[ignore = "a measurement that takes minutes"]
fn f32_worst_errors() {
    let stride = std::env::var("ND4J_STRIDE").map_or(1, |text| text.parse().expect("a count"));
    let mut rng = fastrand::Rng::with_seed(3);
    let mut overall = 0.0_f64;
    for &function in FUNCTIONS {
        let mut floats = (0..=u32::MAX).step_by(stride).map(f32::from_bits).peekable();
        let mut worst = (0.0, 0.0, 0.0, 0.0);
        while floats.peek().is_some() {
            let mut points: Vec<_> = floats.by_ref().take(BATCH).map(|a| (a, a)).collect();
            if function.arity() == 2 {
                points = random_points(function, BATCH, &mut rng);
            }
            worst = errors(function, &points).fold(worst, |x, y| if y.0 > x.0 { y } else { x });
        }
        let (error, a, b, _) = worst;
        println!("{function:?}: {error:.2} ULP at {a:e}, {b:e}");
        overall = overall.max(error);
    }
    assert!(overall <= BOUND_IN_ULP);
}

/// Prints, for `scripts/measure_f64.py`, the points of each batch furthest from the scalar library.
#[test]
#[ignore = "a measurement that takes minutes"]
fn f64_hard_points() {
    let mut rng = fastrand::Rng::with_seed(4);
    for &function in FUNCTIONS {
        for _ in 0..256 {
            let points = random_points::<f64>(function, BATCH, &mut rng);
            let mut errors: Vec<_> = errors(function, &points).collect();
            let (hardest, ..) = errors.select_nth_unstable_by(16, |x, y| y.0.total_cmp(&x.0));
            for (error, a, b, got) in hardest {
                assert!(error.is_finite(), "{function:?}({a:e}, {b:e}) = {got:e}");
                println!("point {function:?} {a:e} {b:e} {got:e}");
            }
        }
    }
}
