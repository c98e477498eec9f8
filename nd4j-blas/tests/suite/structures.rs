//! The matrices. Each maker is given the sides, a source of random matrices and the type's epsilon,
//! and returns a matrix with a bound on its rank.

use crate::model::{C, Model};

type Random<'a> = &'a dyn Fn(usize, usize) -> Model;
type Maker = fn(usize, usize, Random<'_>, f64) -> (Model, usize);

const ANY: usize = usize::MAX;

pub(crate) const STRUCTURES: [(&str, Maker); 26] = [
    ("random", |m, n, random, _| (random(m, n), ANY)),
    ("constant", |m, n, _, _| {
        let value = fastrand::usize(..3);
        (of(m, n, |_, _| value as f64), value.min(1))
    }),
    ("low rank", |m, n, random, _| {
        let rank = fastrand::usize(1..=m.min(n).div_ceil(2));
        (&integers(&random(m, rank)) * &integers(&random(rank, n)), rank)
    }),
    ("repeated columns", |m, n, random, _| {
        let distinct = random(m, fastrand::usize(1..=n.min(20)));
        (Model::new(m, n, |i, j| distinct[(i, j % distinct.cols)]), distinct.cols)
    }),
    ("blocks of ones", |m, n, _, _| {
        let side = fastrand::usize(1..=40);
        (of(m, n, |i, j| f64::from(i / side == j / side)), m.min(n).div_ceil(side))
    }),
    ("repeated blocks", |m, n, random, _| {
        let side = fastrand::usize(1..=9);
        let block = random(side, side);
        let element = |i, j| block[(i % side, j % side)] * f64::from(i / side == j / side);
        (Model::new(m, n, element), ANY)
    }),
    ("residues", |m, n, _, _| {
        let (modulus, [p, q, r]) = (fastrand::usize(2..18), [(); 3].map(|()| fastrand::usize(..3)));
        (of(m, n, |i, j| ((p * i * j + q * (i + j) + r * i * j * j) % modulus) as f64), modulus)
    }),
    ("identity plus low rank", |m, n, random, _| {
        let tile = random(5, 7);
        (Model::new(m, n, |i, j| tile[(i % 5, j % 7)] + f64::from(i == j)), ANY)
    }),
    ("clusters", |m, n, random, epsilon| {
        let (count, width) = (fastrand::usize(1..5), epsilon.powf(fastrand::f64() + 0.3));
        (with_spectrum(m, n, random, |i| (1 + i % count) as f64 + width * i as f64), ANY)
    }),
    ("one large value", |m, n, random, epsilon| {
        let small = epsilon.powf(1.2 * fastrand::f64());
        (with_spectrum(m, n, random, |i| if i == 0 { 1.0 } else { small }), ANY)
    }),
    ("one small value", |m, n, random, epsilon| {
        let small = epsilon.powf(1.2 * fastrand::f64());
        (with_spectrum(m, n, random, |i| if i == 0 { small } else { 1.0 }), ANY)
    }),
    ("graded spectrum", |m, n, random, epsilon| {
        (with_spectrum(m, n, random, grades(m.min(n), epsilon)), ANY)
    }),
    ("graded rows or columns", |m, n, random, epsilon| {
        let (grade, by_rows) = (grades(m.max(n), epsilon), fastrand::bool());
        (integers(&random(m, n)).map(|x, i, j| x * grade(if by_rows { i } else { j })), ANY)
    }),
    ("graded band", |m, n, random, epsilon| {
        let grade = grades(m.max(n), epsilon.powi(fastrand::i32(1..8)));
        let below = fastrand::usize(..2);
        let weight = |i, j| grade(i) * f64::from(j <= i + 1 && i <= j + below);
        (random(m, n).map(|x, i, j| x * weight(i, j)), ANY)
    }),
    ("triangular", |m, n, random, _| {
        let is_lower = fastrand::bool();
        (random(m, n).map(|x, i, j| x * f64::from(i == j || (i > j) == is_lower)), ANY)
    }),
    ("Hessenberg of a triangle", |m, n, random, epsilon| {
        let small = epsilon.powf(2.0 * fastrand::f64());
        let weight = |i, j| if i == j + 1 { small } else { f64::from(i <= j) };
        (random(m, n).map(|x, i, j| x * weight(i, j)), ANY)
    }),
    ("permutation", |m, n, _, _| {
        let order = shuffled(m.max(n));
        (of(m, n, |i, j| f64::from(order[i] == j)), ANY)
    }),
    ("cycle", |m, n, _, epsilon| {
        let corner = [1.0, -1.0, epsilon][fastrand::usize(..3)];
        (of(m, n, |i, j| if (i, j) == (0, n - 1) { corner } else { f64::from(i == j + 1) }), ANY)
    }),
    // The shifts of the QR iteration stall on these.
    ("coupled swaps", |m, n, _, epsilon| {
        let (link, sign) = (epsilon.powf(fastrand::f64()), [1.0, -1.0][fastrand::usize(..2)]);
        let element = |i: usize, j: usize| match i.abs_diff(j) {
            1 if i / 2 == j / 2 => 1.0,
            1 if i < j => link,
            1 => sign * link,
            _ => 0.0,
        };
        (of(m, n, element), ANY)
    }),
    ("Jordan blocks", |m, n, _, _| {
        let (side, value) = (fastrand::usize(2..=n + 1), f64::from(fastrand::bool()));
        let above = |i, j| f64::from(i + 1 == j && j % side != 0);
        (of(m, n, |i, j| if i == j { value } else { above(i, j) }), ANY)
    }),
    ("glued Wilkinson", |m, n, _, epsilon| {
        let (half, glue) = (fastrand::usize(1..=12), epsilon.powf(fastrand::f64()));
        let element = |i: usize, j: usize| match (i.abs_diff(j), i.max(j) % (2 * half + 1)) {
            (0, place) => place.abs_diff(half) as f64,
            (1, 0) => glue,
            (distance, _) => f64::from(distance == 1),
        };
        (of(m, n, element), ANY)
    }),
    ("Toeplitz band", |m, n, _, _| {
        let band = [(); 5].map(|()| f64::from(fastrand::i8(-2..=2) * fastrand::i8(0..=1)));
        (of(m, n, |i, j| band.get((i + 2).wrapping_sub(j)).copied().unwrap_or(0.0)), ANY)
    }),
    ("Hilbert", |m, n, _, _| (of(m, n, |i, j| 1.0 / (1 + i + j) as f64), ANY)),
    ("sparse", |m, n, random, _| {
        let odds = fastrand::usize(1..=n);
        (integers(&random(m, n)).map(|x, _, _| x * f64::from(fastrand::usize(..odds) == 0)), ANY)
    }),
    ("tiny elements among ordinary ones", |m, n, random, epsilon| {
        // They reach the subnormals of double precision.
        let tiny =
            epsilon.powf([5.0, 10.0, 20.0][fastrand::usize(..3)] * (1.0 + fastrand::f64() / 30.0));
        let size =
            |is_first| if is_first { 1.0 } else { [0.0, tiny, tiny, 1.0][fastrand::usize(..4)] };
        (random(m, n).map(|x, i, j| x * size(i + j == 0)), ANY)
    }),
    ("arrow", |m, n, random, _| {
        let (tip, values) = (fastrand::usize(..n), fastrand::usize(1..=n));
        let rest = |i, j| C::from(f64::from(i == j) * (i % values) as f64);
        (random(m, n).map(|x, i, j| if i == tip || j == tip { x } else { rest(i, j) }), ANY)
    }),
];

fn of(m: usize, n: usize, element: impl Fn(usize, usize) -> f64) -> Model {
    Model::new(m, n, |i, j| element(i, j).into())
}

fn integers(a: &Model) -> Model {
    a.map(|x, _, _| C::new((9.0 * x.re).round(), (9.0 * x.im).round()))
}

pub(crate) fn shuffled(n: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..n).collect();
    fastrand::shuffle(&mut order);
    order
}

/// `n` sizes that fall or rise geometrically, over a range of up to `epsilon²`.
fn grades(n: usize, epsilon: f64) -> impl Fn(usize) -> f64 {
    let (least, rises) = (epsilon.powf(2.0 * fastrand::f64()), fastrand::bool());
    move |i| least.powf(if rises { n - 1 - i } else { i } as f64 / n as f64)
}

/// `U S Vᴴ`. Half the square ones have `U = V`, and so these eigenvalues too.
fn with_spectrum(m: usize, n: usize, random: Random<'_>, value: impl Fn(usize) -> f64) -> Model {
    let reflect =
        |a: &Model, v: &Model| a + &(v * &(&v.h() * a)).scaled((-2.0 / v.norm().powi(2)).into());
    let is_normal = m == n && fastrand::bool();
    (0..fastrand::usize(1..8)).fold(Model::diagonal(m, n, |i| value(i).into()), |a, _| {
        let u = random(m, 1);
        let v = if is_normal { u.clone() } else { random(n, 1) };
        reflect(&reflect(&a, &u).h(), &v).h()
    })
}
