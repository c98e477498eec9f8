//! Programs over every type and step that a loop knows, with some among them that it does not.

use fastrand::Rng;
use nd4j_api::prelude::*;
use nd4j_api::{Integer, Ordered, RealNumber};

use super::Chosen;
use super::guarded::{Guarded, edges, value};

type Term<'a, T> = Expr<'a, T, Chosen>;

/// A step of two operands, or of the first alone.
type Step<T, U> = for<'a> fn(Term<'a, T>, Term<'a, T>) -> Term<'a, U>;

macro_rules! steps {
    ($($unary:ident)*; $($binary:ident)*; $($other:expr),*) => {
        vec![$(|a, _| a.$unary(),)* $(|a, b| a.$binary(b),)* $($other),*]
    };
}

fn comparisons<T: Ordered>() -> Vec<Step<T, bool>> {
    steps!(; equal not_equal less less_equal greater greater_equal;)
}

fn arithmetic<T: RealNumber>() -> Vec<Step<T, T>> {
    steps!(negative abs sign square relu; maximum minimum; |a, b| a + b, |a, b| a - b, |a, b| a * b, |a, b| a / b)
}

/// A type, with its steps. Those that read a sign are left out where it may be a NaN's, which is unspecified.
trait Kind: Element {
    fn steps() -> Vec<Step<Self, Self>>;
    fn tests() -> Vec<Step<Self, bool>>;
}

fn of_floats<T: Float>() -> Vec<Step<T, T>> {
    let own: Vec<Step<T, T>> = steps!(reciprocal sqrt conj floor ceil trunc round round_away tanh; hypot;
        |a, b| a.copysign(b.clone().is_nan().select(T::ONE, b)));
    [arithmetic(), own].concat()
}

fn tests_of_floats<T: Float>() -> Vec<Step<T, bool>> {
    let own: Vec<Step<T, bool>> =
        steps!(is_nan is_infinite is_finite;; |a, _| a.clone().signbit() | a.is_nan());
    [comparisons(), own].concat()
}

fn of_integers<T: Integer>() -> Vec<Step<T, T>> {
    let own: Vec<Step<T, T>> =
        steps!(bitwise_invert; bitwise_and bitwise_or bitwise_xor shift_left shift_right;);
    [arithmetic(), own].concat()
}

macro_rules! kinds {
    ($($($type:ty)* => $steps:expr, $tests:expr;)*) => {$($(
        impl Kind for $type {
            fn steps() -> Vec<Step<Self, Self>> { $steps }
            fn tests() -> Vec<Step<Self, bool>> { $tests }
        }
    )*)*};
}
kinds! {
    f32 f64 => of_floats(), tests_of_floats();
    i32 i64 u32 u64 i16 => of_integers(), comparisons();
    bool => steps!(bitwise_invert; bitwise_and bitwise_or bitwise_xor maximum minimum;), comparisons();
}

/// With every NaN alike.
fn bits<T: Element>(values: &[T]) -> impl Iterator<Item = u64> {
    values.iter().map(|&value| match value.cast::<f64>() {
        _ if !T::DTYPE.is_float() => value.cast(),
        float if float.is_nan() => u64::MAX,
        float => float.to_bits(),
    })
}

fn pick<T: Clone>(rng: &mut Rng, all: &[T]) -> T {
    // Recent ones are likelier, so that chains grow long.
    all[rng.usize(..all.len()).max(rng.usize(..all.len()))].clone()
}

macro_rules! with_types {
    ($($name:ident: $type:ty),*) => {
        /// The values so far, of each type.
        #[derive(Default)]
        struct Pool<'a> { $($name: Vec<Term<'a, $type>>,)* }

        impl<'a> Pool<'a> {
            /// Adds a step on one of the first few `types`.
            fn grow(&mut self, rng: &mut Rng, types: &[DataType]) {
                let [from, to] = [(); 2].map(|()| types[rng.usize(..types.len())]);
                $(if from == <$type>::DTYPE {
                    let (a, mut b) = (pick(rng, &self.$name), pick(rng, &self.$name));
                    if rng.usize(..5) == 0 {
                        b = b.maximum(value::<$type>(rng));
                    }
                    match rng.usize(..10) {
                        0 => self.flags.push(rng.choice(<$type>::tests()).unwrap()(a, b)),
                        1 => self.$name.push(pick(rng, &self.flags).select(a, b)),
                        2 | 3 => self.cast(a, to),
                        _ => self.$name.push(rng.choice(<$type>::steps()).unwrap()(a, b)),
                    }
                })*
            }

            fn cast<T: Element>(&mut self, value: Term<'a, T>, to: DataType) {
                $(if to == <$type>::DTYPE {
                    return self.$name.push(value.cast());
                })*
            }

            /// A sum of the latest value of each of the `types`, and of some others.
            fn blend<T: Number>(&self, rng: &mut Rng, types: &[DataType]) -> Term<'a, T> {
                let mut terms = Vec::new();
                $(if types.contains(&<$type>::DTYPE) {
                    let some = [self.$name[self.$name.len() - 1].clone(), pick(rng, &self.$name)];
                    terms.extend(some.map(|it| it.clone().equal(it.clone()).select(it, <$type>::ONE).cast::<T>()));
                })*
                terms.into_iter().reduce(|sum, term| sum + term).unwrap()
            }
        }

        /// Some `steps` on operands of a `shape`, into new arrays, in place and into reductions.
        pub(super) fn random(rng: &mut Rng, shape: [usize; 2], steps: usize) -> Result<Vec<u64>> {
            let [rows, columns] = shape;
            let shapes = [shape, [rows, 1], [1, columns], [1, 1], shape];
            $(let $name = shapes.map(|shape| Guarded::<$type>::new(rng, shape));)*
            let mut types = vec![$(<$type>::DTYPE),*];
            // Some programs have only narrow lanes, and some only one type.
            types.retain({ let widest = rng.usize(4..12); move |it| it.size() <= widest });
            rng.shuffle(&mut types);
            types.truncate(rng.usize(1..=8));
            let pool = Pool { $($name: $name.iter().map(Guarded::expr).collect(),)* };
            match types.iter().all(|it| it.size() <= 4) {
                true => finish::<f32, i32>(rng, pool, &types, shape, steps),
                false => finish::<f64, i64>(rng, pool, &types, shape, steps),
            }
        }

        /// Each step of each type, alone, on every pair of edges.
        pub(super) fn every_step() -> Result<Vec<u64>> {
            fn casts<T: Element>(from: &NdArray<T, Chosen>, all: &mut Vec<u64>) {
                $(all.extend(bits(&from.cast::<$type>().to_vec()));)*
            }
            let mut all = Vec::new();
            $({
                let edges = Chosen.from_vec(edges::<$type>().len(), edges::<$type>())?;
                let column = edges.slice(s![.., NewAxis])?;
                for step in <$type>::steps() {
                    all.extend(bits(&step(edges.expr(), column.expr()).eval()?.to_vec()));
                }
                for test in <$type>::tests() {
                    all.extend(bits(&test(edges.expr(), column.expr()).eval()?.to_vec()));
                }
                casts(&edges, &mut all);
            })*
            Ok(all)
        }
    };
}
with_types!(singles: f32, doubles: f64, ints: i32, longs: i64, uints: u32, ulongs: u64, shorts: i16, flags: bool);

fn finish<F: Float, I: Integer>(
    rng: &mut Rng,
    mut pool: Pool<'_>,
    types: &[DataType],
    shape: [usize; 2],
    steps: usize,
) -> Result<Vec<u64>> {
    (0..steps).for_each(|_| pool.grow(rng, types));
    let (float, whole) = (pool.blend::<F>(rng, types), pool.blend::<I>(rng, types));
    let (flag, mut all) = (pick(rng, &pool.flags), Vec::new());
    let (mut x, mut y) = (Guarded::<F>::new(rng, shape), Guarded::<F>::new(rng, shape));
    let (mut n, mut is) = (Guarded::<I>::new(rng, shape), Guarded::<bool>::new(rng, shape));

    all.extend(bits(&whole.clone().eval()?.to_vec()));
    all.extend(bits(&float.clone().sum_axis(rng.usize(..2))?.to_vec()));
    is.view_mut().assign(flag.clone())?;
    all.extend(bits(is.elements()));
    (&mut x.view_mut(), &mut y.view_mut(), &mut n.view_mut(), &mut is.view_mut())
        .update(|(x, y, n, is)| (is.clone().select(float, y), x, n + whole, is ^ flag))?;
    all.extend(bits(x.elements()).chain(bits(y.elements())));
    all.extend(bits(n.elements()).chain(bits(is.elements())));
    Ok(all)
}

/// So many values at once, each from an operand and a constant of its own, and each used twice.
pub(super) fn crowded(rng: &mut Rng, count: usize) -> Result<Vec<u64>> {
    let (mut all, shape) = (Vec::new(), [2, rng.usize(32..80)]);
    let shapes =
        Vec::from_iter((0..count).map(|_| if rng.usize(..5) == 0 { [2, 1] } else { shape }));
    let operands = Vec::from_iter(shapes.into_iter().map(|it| Guarded::<i64>::new(rng, it)));
    let seed = Guarded::<i64>::new(rng, shape);
    for has_constants in [false, true] {
        let term = |it| {
            if has_constants {
                Guarded::expr(it) ^ rng.i64(..)
            } else {
                seed.expr() - Guarded::expr(it)
            }
        };
        let terms = Vec::from_iter(operands.iter().map(term));
        let there = terms.iter().fold(seed.expr(), |sum, term| sum + term.clone());
        let back = terms.iter().rev().fold(there, |sum, term| term.clone() - sum);
        all.extend(bits(&back.eval()?.to_vec()));
    }
    Ok(all)
}
