//! Every kernel at every level of this machine, against the scalar library.

mod measure;
mod oracle;

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};
use std::ptr;

use super::MapOp::{self, *};
use super::{FUNCTIONS, RunFn};
use crate::VectorLevel;
use oracle::{Real, edge_points, random_points, reference};

const BOUND_IN_ULP: f64 = 4.0;

fn kernels<T: Real>(function: MapOp) -> impl Iterator<Item = RunFn> {
    VectorLevel::available().into_iter().filter_map(move |level| T::kernel(function, level))
}

/// Runs `kernel` into fresh memory. The second operand dangles unless `function` takes it.
fn evaluate<T: Real>(kernel: RunFn, function: MapOp, points: &[(T, T)]) -> Vec<T> {
    let (a, b): (Vec<T>, Vec<T>) = points.iter().copied().unzip();
    let b = if function.arity() == 2 { b.as_ptr() } else { ptr::dangling() };
    let mut out = Vec::<T>::with_capacity(a.len());
    // SAFETY: each run in use holds `a.len()` elements, and the kernel writes all of `out`.
    unsafe {
        kernel(a.len(), out.as_mut_ptr().cast(), a.as_ptr().cast(), b.cast(), ptr::dangling());
        out.set_len(a.len());
    }
    out
}

fn assert_accurate<T: Real>(functions: &[MapOp], points: impl Fn(MapOp) -> Vec<(T, T)>) {
    for &function in functions {
        let points = points(function);
        let bound = if matches!(function, Rem | Remainder) { 0.5 } else { BOUND_IN_ULP };
        for kernel in kernels::<T>(function) {
            for (&(a, b), got) in points.iter().zip(evaluate(kernel, function, &points)) {
                let want = reference(function, a.into(), b.into());
                let error = got.error(function, a.into().max(b.into()), want);
                assert!(error <= bound, "{function:?}({a:?}, {b:?}) = {got:?}, not {want:?}");
            }
        }
    }
}

#[test]
fn edges_are_within_the_bound() {
    assert_accurate::<f32>(FUNCTIONS, edge_points);
    assert_accurate::<f64>(FUNCTIONS, edge_points);
}

#[test]
fn random_arguments_are_within_the_bound() {
    let rng = || fastrand::Rng::with_seed(1);
    assert_accurate::<f32>(FUNCTIONS, |function| random_points(function, 20_000, &mut rng()));
    assert_accurate::<f64>(FUNCTIONS, |function| random_points(function, 20_000, &mut rng()));
}

#[test]
fn multiples_of_a_quarter_turn_survive_cancellation() {
    // Every multiple that an `f32` vector reduces.
    let multiples = (1..84_000).map(|n| (f64::from(n) * FRAC_PI_2) as f32);
    assert_accurate(&[Sin, Cos, Tan], |_| multiples.clone().map(|x| (x, x)).collect());
    // The continued fractions of π/2 give the `f64`s nearest to a multiple. Values are mpmath's.
    for (function, x, want) in [
        (Cos, 45.553_093_477_052, -6.189_806_365_883_577e-19),
        (Cos, 563_416_747_700.224_6, 1.501_122_364_189_581_8e-17),
        (Cos, 475_818_273_014.772_3, 1.574_876_591_722_085_6e-16),
        (Sin, 1_126_833_495_400.449_2, 3.002_244_728_379_163_7e-17),
        (Cos, 5.319_372_648_326_541e255, -4.687_165_924_254_628e-19),
        (Tan, 563_416_747_700.224_6, 6.661_682_111_037_462e16),
        (Tan, 5.319_372_648_326_541e255, -2.133_485_385_753_704e18),
    ] {
        for kernel in kernels::<f64>(function) {
            let got = evaluate(kernel, function, &[(x, x)])[0];
            assert!(got.ulps_from(want) <= BOUND_IN_ULP, "{function:?}({x:?}) = {got:?}");
        }
    }
}

#[test]
fn logaddexp_survives_cancellation() {
    // The logarithm is in a higher binade than the result and the greater operand.
    let near =
        |i: u16, j: u16| (-1.467_719_7 + f32::from(i) * 1e-4, -0.120_626_28 + f32::from(j) * 1e-5);
    assert_accurate(&[LogAddExp], |_| (0..40_000).map(|k| near(k / 200, k % 200)).collect());
}

/// Equal bits, counting every NaN as the same.
fn assert_same<T: Real>(got: &[T], want: &[T], context: impl std::fmt::Debug) {
    let bits = |&x: &T| Some(x.into()).filter(|x: &f64| !x.is_nan()).map(f64::to_bits);
    assert!(got.iter().map(bits).eq(want.iter().map(bits)), "{context:?}: {got:?}, not {want:?}");
}

fn assert_independent<T: Real>() {
    let mut rng = fastrand::Rng::with_seed(2);
    for &function in FUNCTIONS {
        let mut points = random_points::<T>(function, 400, &mut rng);
        let edges = edge_points(function);
        points.extend((0..40).map(|_| edges[rng.usize(..edges.len())]));
        rng.shuffle(&mut points);
        // Every level must agree with the first.
        let Some(first) = kernels::<T>(function).next() else { continue };
        let alone: Vec<T> = points.chunks(1).flat_map(|p| evaluate(first, function, p)).collect();
        for kernel in kernels::<T>(function) {
            for len in (0..=35).chain([63, 64, 65, 100, points.len()]) {
                let start = rng.usize(..=points.len() - len);
                let run = start..start + len;
                let (points, want) = (&points[run.clone()], &alone[run]);
                assert_same(&evaluate(kernel, function, points), want, (function, len));
                for target in 0..2 {
                    let got = evaluate_in_place(kernel, points, target);
                    assert_same(&got, want, (function, len, "in place", target));
                }
            }
        }
    }
}

/// Runs `kernel` over operand number `target`, and checks that the elements around it survive.
fn evaluate_in_place<T: Real>(kernel: RunFn, points: &[(T, T)], target: usize) -> Vec<T> {
    let guard = T::nearest(-7.5);
    let padded = [&[(guard, guard)], points, &[(guard, guard)]].concat();
    let mut operands = <[Vec<T>; 2]>::from(padded.into_iter().unzip::<_, _, Vec<T>, Vec<T>>());
    let runs = operands.each_mut().map(|operand| operand[1..].as_mut_ptr().cast::<u8>());
    // SAFETY: both runs hold `points.len()` elements, and the destination equals one of them.
    unsafe { kernel(points.len(), runs[target], runs[0], runs[1], ptr::dangling()) };
    let [before, results @ .., after] = &operands[target][..] else { unreachable!() };
    assert_same(&[*before, *after], &[guard; 2], "the neighbours of a run");
    results.to_vec()
}

#[test]
fn results_do_not_depend_on_position_length_level_or_aliasing() {
    assert_independent::<f32>();
    assert_independent::<f64>();
}

fn assert_exact<T: Real>() {
    let mut cases = vec![
        (Exp, 0.0, 0.0, 1.0),
        (Log, 1.0, 0.0, 0.0),
        (Cos, 0.0, 0.0, 1.0),
        (Cos, PI, 0.0, -1.0),
        (Sin, FRAC_PI_2, 0.0, 1.0),
        (Cosh, 0.0, 0.0, 1.0),
        (Tanh, 30.0, 0.0, 1.0),
        (Erf, f64::NEG_INFINITY, 0.0, -1.0),
        (Erfc, 0.0, 0.0, 1.0),
        (Erfc, f64::NEG_INFINITY, 0.0, 2.0),
        (Erfinv, -1.0, 0.0, f64::NEG_INFINITY),
        (Erfinv, 1.5, 0.0, f64::NAN),
        (Ndtri, 0.0, 0.0, f64::NEG_INFINITY),
        (Ndtri, 0.5, 0.0, 0.0),
        (Ndtri, 1.0, 0.0, f64::INFINITY),
        (Ndtri, -0.5, 0.0, f64::NAN),
        (Ndtri, 1.5, 0.0, f64::NAN),
        (Digamma, 0.0, 0.0, f64::NEG_INFINITY),
        (Digamma, -0.0, 0.0, f64::INFINITY),
        (Digamma, -3.0, 0.0, f64::NAN),
        (Digamma, f64::NEG_INFINITY, 0.0, f64::NAN),
        (Sigmoid, 0.0, 0.0, 0.5),
        (Sigmoid, 50.0, 0.0, 1.0),
        (Expm1, -50.0, 0.0, -1.0),
        (Asin, 1.0, 0.0, FRAC_PI_2),
        (Acos, -1.0, 0.0, PI),
        (Atan, 1.0, 0.0, FRAC_PI_4),
        (Atan2, 0.0, -1.0, PI),
    ];
    let is_exact = |x: f64| T::nearest(x).into() == x;
    for n in -1074..1024 {
        let (n, power) = (f64::from(n), libm::scalbn(1.0, n));
        if is_exact(power) {
            cases.extend([(Exp2, n, 0.0, power), (Log2, power, 0.0, n), (Pow, 2.0, n, power)]);
        }
    }
    for base in 2..1000_u128 {
        let powers = (1..).map(|n| (n, base.pow(n)));
        for (n, power) in powers.take_while(|&(_, p)| p < 1 << 80) {
            if T::nearest(power as f64).into() as u128 != power {
                continue;
            }
            let (base, n, power) = (base as f64, f64::from(n), power as f64);
            cases.push((Pow, base, n, power));
            cases.push((Pow, -base, n, if n % 2.0 == 0.0 { power } else { -power }));
            cases.extend((n == 2.0).then_some((Pow, power, 0.5, base)));
            cases.extend((n == 3.0).then_some((Cbrt, -power, 0.0, -base)));
            cases.extend((base == 10.0).then_some((Log10, power, 0.0, n)));
        }
    }
    for (function, a, b, want) in cases {
        for kernel in kernels::<T>(function) {
            let got = evaluate(kernel, function, &[(T::nearest(a), T::nearest(b))]);
            assert_same(&got, &[T::nearest(want)], (function, a, b));
        }
    }
}

#[test]
fn exact_cases_are_exact() {
    assert_exact::<f32>();
    assert_exact::<f64>();
}

#[test]
fn only_a_baseline_without_fused_multiply_add_lacks_kernels() {
    let missing = usize::from(!cfg!(target_arch = "aarch64"));
    assert_eq!(kernels::<f32>(Exp).count(), VectorLevel::available().len() - missing);
    assert_eq!(kernels::<f64>(Exp).count(), VectorLevel::available().len() - missing);
}
