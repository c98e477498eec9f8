//! The oracle: a matrix of `Complex64`, with the textbook loops.

use std::ops::{Add, Index, Mul};

use nd4j_blas::prelude::*;

pub(crate) type C = Complex64;

pub(crate) fn epsilon<T: BlasElement>() -> f64 {
    if size_of::<T::Real>() == 4 { f32::EPSILON.into() } else { f64::EPSILON }
}

pub(crate) fn random<T: Element>() -> T {
    C::new(fastrand::f64() * 2.0 - 1.0, fastrand::f64() * 2.0 - 1.0).cast()
}

pub(crate) fn real<T: Element>(x: f64) -> T {
    x.cast()
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub rows: usize,
    pub cols: usize,
    elements: Vec<C>,
}

impl Model {
    pub(crate) fn new(rows: usize, cols: usize, mut f: impl FnMut(usize, usize) -> C) -> Self {
        Self { rows, cols, elements: (0..rows * cols).map(|i| f(i / cols, i % cols)).collect() }
    }

    /// Values that `T` holds exactly.
    pub(crate) fn random<T: Element>(rows: usize, cols: usize) -> Self {
        Self::new(rows, cols, |_, _| random::<T>().cast())
    }

    pub(crate) fn diagonal(rows: usize, cols: usize, f: impl Fn(usize) -> C) -> Self {
        Self::new(rows, cols, |i, j| if i == j { f(i) } else { C::ZERO })
    }

    pub(crate) fn eye(n: usize) -> Self {
        Self::diagonal(n, n, |_| C::ONE)
    }

    /// `U S Vᴴ`, where `U` and `V` are random reflections.
    pub(crate) fn with_singular_values<T: Element>(
        rows: usize,
        cols: usize,
        s: impl Fn(usize) -> f64,
    ) -> Self {
        &(&Self::reflection::<T>(rows) * &Self::diagonal(rows, cols, |i| s(i).into()))
            * &Self::reflection::<T>(cols)
    }

    pub(crate) fn reflection<T: Element>(n: usize) -> Self {
        let v = Self::random::<T>(n, 1);
        &Self::eye(n) + &(&v * &v.h()).scaled((-2.0 / v.norm().powi(2)).into())
    }

    /// A matrix, or a vector as a column.
    pub(crate) fn of<T: Element>(array: &impl CpuArray<T>) -> Self {
        let (rows, cols) = (array.shape()[0], array.shape().get(1).copied().unwrap_or(1));
        assert_eq!(rows * cols, array.len());
        Self { rows, cols, elements: array.iter().map(|x| x.cast()).collect() }
    }

    pub(crate) fn array<T: Element>(&self) -> Array<T> {
        Array::from_vec([self.rows, self.cols], self.values().map(C::cast).collect()).unwrap()
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = C> {
        self.elements.iter().copied()
    }

    pub(crate) fn map(&self, f: impl Fn(C, usize, usize) -> C) -> Self {
        Self::new(self.rows, self.cols, |i, j| f(self[(i, j)], i, j))
    }

    pub(crate) fn scaled(&self, factor: C) -> Self {
        self.map(|x, _, _| x * factor)
    }

    pub(crate) fn t(&self) -> Self {
        Self::new(self.cols, self.rows, |i, j| self[(j, i)])
    }

    pub(crate) fn h(&self) -> Self {
        self.t().map(|x, _, _| x.conj())
    }

    /// One triangle, with the elements of `rest` in the other.
    pub(crate) fn half(&self, triangle: Triangle, rest: impl Fn(usize, usize) -> C) -> Self {
        self.map(
            |x, i, j| {
                if i == j || (i > j) == (triangle == Triangle::Lower) { x } else { rest(i, j) }
            },
        )
    }

    /// One triangle, with NaN where nothing may be read.
    pub(crate) fn poisoned(&self, triangle: Triangle) -> Self {
        self.half(triangle, |_, _| f64::NAN.into())
    }

    pub(crate) fn norm(&self) -> f64 {
        self.values().fold(0.0, |sum, x| sum.hypot(x.norm()))
    }

    /// Asserts a distance from `expected` of at most `units` epsilons of its norm.
    #[track_caller]
    pub(crate) fn assert_near<T: BlasElement>(&self, expected: &Self, units: f64) {
        self.assert_within::<T>(expected, units * expected.norm());
    }

    #[track_caller]
    pub(crate) fn assert_within<T: BlasElement>(&self, expected: &Self, epsilons: f64) {
        let distance = (self + &expected.scaled(-C::ONE)).norm();
        let (limit, shape) = (epsilons * epsilon::<T>(), [self.rows, self.cols]);
        assert!(distance <= limit, "{} {shape:?}: off by {distance:e}, above {limit:e}", T::DTYPE);
    }

    #[track_caller]
    pub(crate) fn assert_orthonormal<T: BlasElement>(&self) {
        (&self.h() * self).assert_near::<T>(&Self::eye(self.cols), 30.0);
    }

    #[track_caller]
    pub(crate) fn assert_triangular(&self, triangle: Triangle) {
        assert_eq!(self.elements, self.half(triangle, |_, _| C::ZERO).elements);
    }
}

impl Index<(usize, usize)> for Model {
    type Output = C;

    fn index(&self, (row, col): (usize, usize)) -> &C {
        &self.elements[row * self.cols + col]
    }
}

impl Add for &Model {
    type Output = Model;

    #[track_caller]
    fn add(self, other: Self) -> Model {
        assert_eq!((self.rows, self.cols), (other.rows, other.cols));
        self.map(|x, i, j| x + other[(i, j)])
    }
}

impl Mul for &Model {
    type Output = Model;

    #[track_caller]
    fn mul(self, other: Self) -> Model {
        assert_eq!(self.cols, other.rows);
        let (left, right, inner) = (&self.elements[..], &other.elements[..], self.cols);
        // Bare arithmetic, because this loop is most of the time of an unoptimised test.
        Model::new(self.rows, other.cols, |i, j| {
            let (mut re, mut im, mut k) = (0.0, 0.0, 0);
            while k < inner {
                let (a, b) = (left[i * inner + k], right[k * other.cols + j]);
                (re, im, k) =
                    (re + a.re * b.re - a.im * b.im, im + a.re * b.im + a.im * b.re, k + 1);
            }
            C::new(re, im)
        })
    }
}
