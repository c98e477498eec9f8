//! An elementwise result has the same bits eager or fused, in place or not, at any size and layout.

use fastrand::Rng;
use nd4j_cpu::Inexact;
use nd4j_cpu::prelude::*;

use crate::samples::{Sample, bits, shape};

/// Mostly ordinary, but with the values that send a vector kernel down a slower branch.
fn value<T: Element>(rng: &mut Rng) -> T {
    const ODD: [f64; 10] =
        [0.0, -0.0, 2.0, 0.5, 1e-40, 1e-310, 1e9, -1e30, f64::INFINITY, f64::NAN];
    let mut part = || ODD.get(rng.usize(..60)).copied().unwrap_or_else(|| rng.f64() * 8.0 - 3.0);
    Complex64::new(part(), part()).cast()
}

/// Checks each function of a few types. `[b]` marks one that takes a second operand.
macro_rules! same_bits {
    ($test:ident<$class:ident: $($type:ty),*> $($eager:ident $in_place:ident $([$b:ident])?;)*) => {
        #[test]
        fn $test() {
            fn check<T: $class>(seed: u64) {
                let rng = &mut Rng::with_seed(seed);
                let shape = shape(rng, [1, 16, 40, 256, 700, 9_000][seed as usize % 6]);
                let a = Sample::writable(rng, &shape, value::<T>);
                let other = Sample::new(rng, &shape, value::<T>).on(&Cpu);
                // The same values, with other neighbours, in the middle of a long run.
                let [long, long_other] = [a.on(&Cpu), other.broadcast_to(&shape[..]).unwrap().dup()]
                    .map(|it| Array::from([vec![T::ONE; 301], it.to_vec(), vec![T::ONE; 7]].concat()));
                $({
                    let label = (stringify!($eager), T::DTYPE, seed);
                    $(let $b = &long_other;)?
                    let all = long.expr().$eager($($b)?).eval().unwrap();
                    let expected = (shape.clone(), bits(&all.slice(s![301..-7]).unwrap()).1);

                    let (mut x, one) = (a.on(&Cpu), T::ONE);
                    $(let $b = &other;)?
                    let eager = x.$eager($($b)?)$(.map(|it| (it, $b).0).unwrap())?;
                    assert!(bits(&eager) == expected, "eager {label:?}");
                    let fused = x.expr().equal(&x).select(x.expr().$eager($($b)?), one).eval();
                    let apart = x.equal(&x).unwrap().select(&eager, one);
                    assert!(bits(&fused.unwrap()) == bits(&apart.unwrap()), "fused {label:?}");
                    x.$in_place($($b)?)$(.map(|()| $b).unwrap())?;
                    assert!(bits(&x) == expected, "in place {label:?}");
                })*
            }
            for seed in 0..48 {
                $(check::<$type>(seed);)*
            }
        }
    };
}

same_bits! {
    real_functions<Float: f32, f64, bf16>
    maximum maximum_in_place [b]; remainder remainder_in_place [b]; hypot hypot_in_place [b];
    atan2 atan2_in_place [b]; logaddexp logaddexp_in_place [b];
    cbrt cbrt_in_place; exp2 exp2_in_place; sigmoid sigmoid_in_place; erf erf_in_place;
}

same_bits! {
    functions_that_may_be_complex<Inexact: f32, f64, f16, Complex32>
    pow pow_in_place [b]; square square_in_place; reciprocal reciprocal_in_place; sqrt sqrt_in_place;
    exp exp_in_place; expm1 expm1_in_place; log log_in_place; log1p log1p_in_place;
    sin sin_in_place; tan tan_in_place; cosh cosh_in_place; tanh tanh_in_place;
}

/// The shortest of these are loops inlined here, and an operand that is given away holds the result.
#[test]
fn operators() {
    fn check<T: Number>(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let shape = shape(rng, [1, 16, 40, 256, 700, 90_000][seed as usize % 6]);
        let [a, b] = [(); 2].map(|()| Sample::writable(rng, &shape, value::<T>).on(&Cpu));
        let (c, mut in_place) = (value::<T>(rng), a.clone());
        let expected = bits(&((a.expr() * &b + c) / &b - &a).eval().unwrap());
        assert!(bits(&((&a * &b + c) / &b - &a)) == expected, "{seed}");
        assert!(bits(&((a.dup() * b.dup() + c) / b.dup() - a.dup())) == expected, "{seed}");
        in_place *= &b;
        in_place += c;
        in_place /= &b;
        in_place -= &a;
        assert!(bits(&in_place) == expected, "{seed}");
    }
    for seed in 0..60 {
        check::<f64>(seed);
        check::<f16>(seed);
        check::<i8>(seed);
        check::<Complex32>(seed);
    }
}

/// A short expression that is repeated comes to be compiled, and its loop is then called without a plan.
#[test]
fn repetition_changes_nothing() {
    for len in [1, 7, 16, 300, 4096] {
        let rng = &mut Rng::with_seed(len as u64);
        let [a, b] = [len, 1].map(|len| Array::from_fn([len], |_| value::<f32>(rng)).unwrap());
        for _ in 0..1000 / len.isqrt() {
            let (c, mut x) = (value::<f32>(rng), a.clone());
            x.update(|x| (x.clone() * &b + c).greater(&a).select(x.clone(), x.sqrt() - 2.0))
                .unwrap();
            assert!(
                bits(&x)
                    == bits(
                        &(&a * &b + c).greater(&a).unwrap().select(&a, a.sqrt() - 2.0).unwrap()
                    )
            );
        }
    }
}
