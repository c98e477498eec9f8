use std::fmt::Debug;

use fastrand::Rng;
use num_complex::Complex;

use super::element::Kernels;
use super::plan::Tuning;
use super::vector::{Interleaved, Lanes, Vector};
use super::{GemmElement, Matrix, Product, Update, schedule};
use crate::VectorLevel;
use crate::machine::{Machine, cost};
use crate::target::Baseline;

/// Blocks so small that matrices of a few dozen rows cross every kind of edge.
const CRAMPED: Tuning = Tuning {
    depth: 8,
    block_bytes: 2048,
    near_bytes: 256,
    stream_rows: 3,
    stream_depth: 2,
    small_terms: 60,
    slice_cycles: 20.0,
};

/// The machine whose caches and threads go with `tuning`.
fn machine_for(tuning: &Tuning) -> Machine {
    let (caches, grain) =
        ([tuning.near_bytes, tuning.block_bytes, 0], tuning.slice_cycles as usize);
    Machine { caches: caches.map(|half| 2 * half), grain: grain * cost::CYCLE, ..*Machine::host() }
}

trait Sample: GemmElement + PartialEq + Debug {
    /// Fills what must be neither read nor written. In floats it is so large that it spoils any sum.
    const GUARD: Self;

    /// A portable vector shaped like AVX-512's, so that its tiles are tested on any machine.
    type Wide: Vector<Element = Self>;

    /// A value whose sums of products are exact in any order.
    fn sample(rng: &mut Rng) -> Self;
}

macro_rules! samples {
    ($($name:ident: $element:ty, $wide:ty, $guard:expr, $sample:expr;)*) => {$(
        impl Sample for $element {
            const GUARD: Self = $guard;
            type Wide = $wide;

            fn sample(rng: &mut Rng) -> Self {
                $sample(rng)
            }
        }

        #[test]
        fn $name() {
            check_random_products::<$element>();
        }
    )*};
}

type Wide<T, const N: usize> = Lanes<T, N, Baseline, 6, 4>;

fn small<T: From<i8>>(rng: &mut Rng) -> T {
    rng.i8(-9..=9).into()
}

fn complex<T: From<i8>>(rng: &mut Rng) -> Complex<T> {
    Complex::new(small(rng), small(rng))
}

samples! {
    f32_matches_a_naive_product: f32, Wide<f32, 16>, f32::INFINITY, small;
    f64_matches_a_naive_product: f64, Wide<f64, 8>, f64::INFINITY, small;
    c32_matches_a_naive_product: Complex<f32>, Interleaved<Wide<f32, 16>>,
        Complex::new(f32::INFINITY, f32::INFINITY), complex;
    c64_matches_a_naive_product: Complex<f64>, Interleaved<Wide<f64, 8>>,
        Complex::new(f64::INFINITY, f64::INFINITY), complex;
    u8_matches_a_naive_product: u8, Wide<u8, 8>, 0xA5, |rng: &mut Rng| rng.u8(..);
    u16_matches_a_naive_product: u16, Wide<u16, 8>, 0xA5A5, |rng: &mut Rng| rng.u16(..);
    u32_matches_a_naive_product: u32, Wide<u32, 8>, 0xA5A5, |rng: &mut Rng| rng.u32(..);
    u64_matches_a_naive_product: u64, Wide<u64, 8>, 0xA5A5, |rng: &mut Rng| rng.u64(..);
}

/// A batch of matrices among guard elements.
#[derive(Clone)]
struct Operand<T> {
    data: Vec<T>,
    origin: usize,
    shape: [usize; 3],
    strides: [isize; 3],
}

impl<T: Sample> Operand<T> {
    fn new(shape: [usize; 3], strides: [isize; 3], margin: usize) -> Self {
        let reach = |axis: usize| (shape[axis] - 1) * strides[axis].unsigned_abs();
        let origin = margin + (0..3).filter(|&axis| strides[axis] < 0).map(reach).sum::<usize>();
        Self {
            data: vec![T::GUARD; (0..3).map(reach).sum::<usize>() + 1 + 2 * margin],
            origin,
            shape,
            strides,
        }
    }

    fn row_major(shape: [usize; 3]) -> Self {
        Self::new(shape, [shape[1] * shape[2], shape[2], 1].map(|stride| stride as isize), 0)
    }

    /// Any order of axes, each perhaps gapped, reversed or, in an input, broadcast.
    fn strided(rng: &mut Rng, shape: [usize; 3], is_input: bool) -> Self {
        let mut axes = [[2, 1, 0], [1, 2, 0]][rng.usize(..2)];
        if rng.usize(..8) == 0 {
            rng.shuffle(&mut axes);
        }
        let (mut strides, mut extent) = ([0; 3], 1);
        for axis in axes {
            let stride = extent + if rng.usize(..5) == 0 { rng.isize(1..4) } else { 0 };
            let broadcast = is_input && rng.usize(..if axis == 0 { 3 } else { 16 }) == 0;
            let sign = if rng.usize(..8) == 0 { -1 } else { 1 };
            strides[axis] = if broadcast { 0 } else { sign * stride };
            extent = stride * shape[axis] as isize;
        }
        // With no margin, a sanitizer sees any stray read.
        Self::new(shape, strides, if is_input { rng.usize(..2) } else { 17 })
    }

    fn position(&self, item: usize, row: usize, col: usize) -> usize {
        let [by_item, by_row, by_col] = self.strides;
        self.origin.strict_add_signed(
            item as isize * by_item + row as isize * by_row + col as isize * by_col,
        )
    }

    fn filled(mut self, mut value: impl FnMut(usize, usize, usize) -> T) -> Self {
        for item in 0..self.shape[0] {
            for row in 0..self.shape[1] {
                for col in 0..self.shape[2] {
                    let position = self.position(item, row, col);
                    self.data[position] = value(item, row, col);
                }
            }
        }
        self
    }

    fn matrix<P>(&self, ptr: P) -> Matrix<P> {
        Matrix { ptr, row_stride: self.strides[1], col_stride: self.strides[2] }
    }
}

fn product<T: Sample>(a: &Operand<T>, b: &Operand<T>, out: &mut Operand<T>) -> Product<T> {
    let ([batch, m, k], n) = (a.shape, b.shape[2]);
    assert_eq!((b.shape, out.shape), ([batch, k, n], [batch, m, n]));
    let input =
        |operand: &Operand<T>| operand.matrix(operand.data.as_ptr().wrapping_add(operand.origin));
    let start = out.data.as_mut_ptr().wrapping_add(out.origin);
    let batch_strides = [a.strides[0], b.strides[0], out.strides[0]];
    let (a, b, out) = (input(a), input(b), out.matrix(start));
    Product { m, n, k, a, b, out, batch, batch_strides, update: Update::REPLACE }
}

/// The memory of `out` after it has been updated with `a · b`.
fn compute<T: Sample>(
    a: &Operand<T>,
    b: &Operand<T>,
    out: &Operand<T>,
    update: Update<T>,
    kernels: &'static Kernels<T>,
    tuning: &Tuning,
) -> Vec<T> {
    let mut out = out.clone();
    let product = Product { update, ..product(a, b, &mut out) };
    // SAFETY: each operand's memory spans its layout, and `out` is separate and has no broadcast axis.
    unsafe { schedule::run(&product, kernels, tuning, &machine_for(tuning)) };
    out.data
}

fn check<T: Sample>(rng: &mut Rng, [batch, m, k, n]: [usize; 4], tuning: &Tuning) {
    let a = Operand::strided(rng, [batch, m, k], true).filled(|_, _, _| T::sample(rng));
    let b = Operand::strided(rng, [batch, k, n], true).filled(|_, _, _| T::sample(rng));
    let mut out = Operand::strided(rng, [batch, m, n], false);
    let update = match rng.bool() {
        true => Update::REPLACE,
        false => {
            Update { scale: rng.bool().then(|| T::sample(rng)), accumulate: rng.usize(..4) > 0 }
        }
    };
    if update.accumulate {
        out = out.filled(|_, _, _| T::sample(rng));
    }
    let expected = out.clone().filled(|item, row, col| {
        let term = |p| a.data[a.position(item, row, p)].times(b.data[b.position(item, p, col)]);
        let sum = (0..k).map(term).fold(T::ZERO, T::plus);
        let sum = update.scale.map_or(sum, |factor| sum.times(factor));
        if update.accumulate { sum.plus(out.data[out.position(item, row, col)]) } else { sum }
    });
    let levels =
        VectorLevel::available().into_iter().map(|level| (level.to_string(), T::kernels(level)));
    for (level, kernels) in levels.chain([("wide".into(), const { &Kernels::of::<T::Wide>() })]) {
        let strides = [a.strides, b.strides, out.strides];
        let right = compute(&a, &b, &out, update, kernels, tuning) == expected.data;
        assert!(right, "{batch} of {m} × {k} × {n} at {level}, strides {strides:?}, {update:?}");
    }
}

/// A shape whose sides are spread evenly over the magnitudes up to `2.pow(bits)`.
fn random_shape(rng: &mut Rng, bits: u32, most_terms: usize) -> [usize; 4] {
    loop {
        let [m, k, n] = [(); 3].map(|()| (rng.f32() * bits as f32).exp2() as usize);
        let shape = [if rng.usize(..4) == 0 { rng.usize(2..6) } else { 1 }, m, k, n];
        if shape.iter().product::<usize>() <= most_terms {
            return shape;
        }
    }
}

fn check_random_products<T: Sample>() {
    let rng = &mut Rng::with_seed(size_of::<T>() as u64);
    for (cases, bits, most_terms, tuning) in
        [(600, 8, 8_000, &CRAMPED), (40, 11, 40_000, &Tuning::MEASURED)]
    {
        for _ in 0..cases {
            let shape = random_shape(rng, bits, most_terms);
            check::<T>(rng, shape, tuning);
        }
    }
}

#[test]
fn every_size_of_edge_tile_is_right() {
    let rng = &mut Rng::with_seed(1);
    for m in 1..=14 {
        for n in 1..=66 {
            check::<f32>(rng, [1, m, 3, n], &Tuning::MEASURED);
            check::<Complex<f64>>(rng, [1, m, 2, n.div_ceil(4)], &Tuning::MEASURED);
        }
    }
}

#[test]
fn full_sized_blocks_meet_at_their_edges() {
    let rng = &mut Rng::with_seed(2);
    let Tuning { depth, block_bytes, near_bytes, stream_rows, .. } = Tuning::MEASURED;
    let (width, near) = (block_bytes / 8 / depth, near_bytes / 8);
    for shape in [
        [1, stream_rows + 1, depth, width + 1],
        [1, 50, 70, 70],
        [1, 50, depth + 1, 25],
        [1, 5, near + 1, 1],
        [1, 1, 20, 4 * near + 1],
    ] {
        check::<f64>(rng, shape, &Tuning::MEASURED);
    }
}

#[test]
fn bits_do_not_depend_on_the_thread_count() {
    let rng = &mut Rng::with_seed(3);
    let pools = [1, 2, 7]
        .map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for _ in 0..200 {
        let [batch, m, k, n] = random_shape(rng, 9, 20_000);
        let a = Operand::strided(rng, [batch, m, k], true).filled(|_, _, _| rng.f32() - 0.5);
        let b = Operand::strided(rng, [batch, k, n], true).filled(|_, _, _| rng.f32() - 0.5);
        let out = Operand::strided(rng, [batch, m, n], false).filled(|_, _, _| rng.f32());
        let update = Update { scale: rng.bool().then_some(0.3), accumulate: rng.bool() };
        let [one, two, seven] = pools.each_ref().map(|pool| {
            let kernels = f32::kernels(VectorLevel::best());
            pool.install(|| compute(&a, &b, &out, update, kernels, &CRAMPED))
        });
        assert!(one == two && one == seven, "{batch} of {m} × {k} × {n}");
    }
}

#[test]
fn long_sums_stay_accurate() {
    // Added one by one, these terms would be off by about a part in a hundred.
    let k = 1 << 20;
    for (m, n) in [(1, 1), (1, 3)] {
        let a = Operand { data: vec![0.1_f32; m * k], ..Operand::row_major([1, m, k]) };
        let b = Operand { data: vec![1.0; k * n], ..Operand::row_major([1, k, n]) };
        for sum in compute(
            &a,
            &b,
            &Operand::row_major([1, m, n]),
            Update::REPLACE,
            f32::kernels(VectorLevel::best()),
            &Tuning::MEASURED,
        ) {
            assert!((sum / (0.1 * k as f32) - 1.0).abs() < 5e-6, "{sum}");
        }
    }
}

#[test]
fn nan_and_infinity_reach_only_their_own_row() {
    for level in VectorLevel::available() {
        for (k, n) in [(3, 3), (37, 1), (37, 21)] {
            let a = Operand::row_major([1, 3, k]).filled(|_, row, col| {
                if col == k - 1 { [f64::NAN, 1.0, f64::INFINITY][row] } else { 1.0 }
            });
            let b = Operand::row_major([1, k, n]).filled(|_, _, _| 1.0);
            let out = compute(
                &a,
                &b,
                &Operand::row_major([1, 3, n]),
                Update::REPLACE,
                f64::kernels(level),
                &Tuning::MEASURED,
            );
            assert!(out[..n].iter().all(|sum| sum.is_nan()));
            assert_eq!(out[n..], [vec![k as f64; n], vec![f64::INFINITY; n]].concat());
        }
    }
}

#[test]
fn layouts_that_trip_up_blas_give_the_right_values() {
    let operand = |data: &[f64], origin, shape, strides| Operand {
        data: data.to_vec(),
        origin,
        shape,
        strides,
    };
    let result = |a: &Operand<f64>, b: &Operand<f64>, out: Operand<f64>| {
        compute(a, b, &out, Update::REPLACE, f64::kernels(VectorLevel::best()), &Tuning::MEASURED)
    };
    let counting: Vec<f64> = (0..12).map(f64::from).collect();

    let powers = operand(&[1.0, 10.0, 100.0], 0, [1, 3, 1], [0, 1, 0]);
    let every_other_reversed = operand(&counting, 6, [1, 1, 3], [0, 0, -2]);
    assert_eq!(result(&every_other_reversed, &powers, Operand::row_major([1, 1, 1])), [246.0]);
    let flipped = operand(&counting, 6, [1, 2, 3], [0, -3, -1]);
    assert_eq!(result(&flipped, &powers, Operand::row_major([1, 2, 1])), [456.0, 123.0]);

    let transposed_column = operand(&[2.0, 3.0, 5.0], 0, [1, 1, 3], [0, 1, 1]);
    let primes = operand(&[7.0, 11.0, 13.0], 0, [1, 3, 1], [0, 1, 0]);
    assert_eq!(result(&transposed_column, &primes, Operand::row_major([1, 1, 1])), [112.0]);

    let (broadcast, stack) =
        (operand(&counting, 1, [3, 2, 2], [0, 2, 1]), operand(&counting, 0, [3, 2, 2], [4, 2, 1]));
    let expected = [4, 7, 8, 15, 16, 19, 36, 43, 28, 31, 64, 71].map(f64::from);
    assert_eq!(result(&broadcast, &stack, Operand::row_major([3, 2, 2])), expected);

    let (square, column) =
        (operand(&counting, 1, [1, 2, 2], [0, 2, 1]), operand(&counting, 5, [1, 2, 1], [0, 1, 1]));
    let row_of_column_major = operand(&[-1.0; 6], 1, [1, 2, 1], [0, 3, 1]);
    assert_eq!(result(&square, &column, row_of_column_major), [-1.0, 17.0, -1.0, -1.0, 39.0, -1.0]);
}
