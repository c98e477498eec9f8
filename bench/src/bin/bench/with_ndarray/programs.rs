//! Whole programs in ndarray, with a parallel `Zip` wherever one fuses the work.

// ndarray's `s!` counts a negative bound from the end.
#![expect(clippy::reversed_empty_ranges)]

use std::f64::consts::FRAC_1_SQRT_2;

use ndarray::parallel::prelude::*;
use ndarray::{Array1, Array2, Array3, Axis, Zip, s};

pub(super) fn jacobi_2d(start: &Array2<f64>, steps: usize) -> Array2<f64> {
    let (mut a, mut b) = (start.clone(), start.clone());
    for _ in 0..steps {
        Zip::from(b.slice_mut(s![1..-1, 1..-1]))
            .and(a.slice(s![1..-1, 1..-1]))
            .and(a.slice(s![1..-1, ..-2]))
            .and(a.slice(s![1..-1, 2..]))
            .and(a.slice(s![2.., 1..-1]))
            .and(a.slice(s![..-2, 1..-1]))
            .par_for_each(|next, c, w, e, s, n| *next = (c + w + e + s + n) * 0.2);
        (a, b) = (b, a);
    }
    a
}

pub(super) fn heat_3d(start: &Array3<f64>, steps: usize) -> Array3<f64> {
    let (mut a, mut b) = (start.clone(), start.clone());
    for _ in 0..steps {
        let inner = Zip::from(b.slice_mut(s![1..-1, 1..-1, 1..-1]));
        inner.and(a.windows([3, 3, 3])).par_for_each(|next, w| {
            let twice = w[[1, 1, 1]] * 2.0;
            *next = (w[[2, 1, 1]] - twice + w[[0, 1, 1]]) * 0.125
                + (w[[1, 2, 1]] - twice + w[[1, 0, 1]]) * 0.125
                + (w[[1, 1, 2]] - twice + w[[1, 1, 0]]) * 0.125
                + w[[1, 1, 1]];
        });
        (a, b) = (b, a);
    }
    a
}

pub(super) fn hdiff(field: &Array3<f64>, rate: &Array3<f64>) -> Array3<f64> {
    Zip::from(field.windows([5, 5, 1])).and(rate).par_map_collect(|w, rate| {
        let at = |i: usize, j: usize| w[[i, j, 0]];
        let laplacian = |i: usize, j: usize| {
            at(i, j) * 4.0 - (at(i + 1, j) + at(i - 1, j) + at(i, j + 1) + at(i, j - 1))
        };
        let flux = |(i, j), (k, l)| {
            let flux = laplacian(k, l) - laplacian(i, j);
            if flux * (at(k, l) - at(i, j)) > 0.0 { 0.0 } else { flux }
        };
        let outflow = flux((2, 2), (3, 2)) - flux((1, 2), (2, 2)) + flux((2, 2), (2, 3))
            - flux((2, 1), (2, 2));
        at(2, 2) - outflow * rate
    })
}

pub(super) fn horner(start: &Array1<f32>, coefficients: &[f32; 9], times: usize) -> Array1<f32> {
    let (mut x, [first, rest @ ..]) = (start.clone(), *coefficients);
    for _ in 0..times {
        x.mapv_inplace(|x| rest.iter().fold(first, |sum, next| sum * x + next));
    }
    x
}

pub(super) fn black_scholes(
    [price, strike, years]: &[Array1<f64>; 3],
    rate: f64,
    volatility: f64,
) -> Array1<f64> {
    let normal_cdf = |x: f64| libm::erf(x * FRAC_1_SQRT_2) * 0.5 + 0.5;
    Zip::from(price).and(strike).and(years).par_map_collect(|price, strike, years| {
        let spread = years.sqrt() * volatility;
        let d1 = ((price / strike).ln() + years * (rate + 0.5 * volatility * volatility)) / spread;
        normal_cdf(d1) * price - normal_cdf(d1 - spread) * (years * -rate).exp() * strike
    })
}

pub(super) fn mandelbrot(re: &Array1<f64>, im: &Array1<f64>, steps: usize) -> Array2<i32> {
    let (shape, im) = ([im.len(), re.len()], im.view().insert_axis(Axis(1)));
    let (mut x, mut y) = (Array2::<f64>::zeros(shape), Array2::<f64>::zeros(shape));
    let mut count = Array2::zeros(shape);
    for _ in 0..steps {
        let all = Zip::from(&mut x).and(&mut y).and(&mut count).and_broadcast(re).and_broadcast(im);
        all.par_for_each(|x, y, count, re, im| {
            let (xx, yy) = (*x * *x, *y * *y);
            if xx + yy < 4.0 {
                (*x, *y, *count) = (xx - yy + re, *x * *y * 2.0 + im, *count + 1);
            }
        });
    }
    count
}

pub(super) fn nbody([x, y, z, mass]: &[Array1<f64>; 4], softening: f64) -> Array2<f64> {
    let mut all = Array2::zeros([3, x.len()]);
    Zip::from(all.columns_mut()).and(x).and(y).and(z).par_for_each(|mut own, x0, y0, z0| {
        let others = Zip::from(x).and(y).and(z).and(mass);
        let sums = others.fold([0.0; 3], |[ax, ay, az], x, y, z, mass| {
            let (dx, dy, dz) = (x - x0, y - y0, z - z0);
            let square = dx * dx + dy * dy + dz * dz + softening;
            let pull = mass / (square.sqrt() * square);
            [ax + dx * pull, ay + dy * pull, az + dz * pull]
        });
        own.assign(&ndarray::aview1(&sums));
    });
    all
}

pub(super) fn arc_distance([lat1, lon1, lat2, lon2]: &[Array1<f64>; 4]) -> Array1<f64> {
    let haversine = |angle: f64| (angle * 0.5).sin().powi(2);
    Zip::from(lat1).and(lon1).and(lat2).and(lon2).par_map_collect(|lat1, lon1, lat2, lon2| {
        let h = haversine(lat2 - lat1) + lat1.cos() * lat2.cos() * haversine(lon2 - lon1);
        h.sqrt().atan2((1.0 - h).sqrt()) * 2.0
    })
}

pub(super) fn softmax_rows(a: &Array2<f32>) -> Array2<f32> {
    let mut all = a.clone();
    all.outer_iter_mut().into_par_iter().for_each(|mut row| {
        let greatest = row.fold(f32::NEG_INFINITY, |most, &x| most.max(x));
        row.mapv_inplace(|x| (x - greatest).exp());
        row /= row.sum();
    });
    all
}

pub(super) fn kmeans_step(points: &Array2<f64>, centres: &Array2<f64>) -> Array2<f64> {
    let lengths = centres.pow2().sum_axis(Axis(1));
    let labels = Zip::from(points.dot(&centres.t()).rows()).par_map_collect(|products| {
        let distances =
            lengths.iter().zip(products).map(|(length, product)| length - product * 2.0);
        let nearer =
            |best: (usize, f64), next: (usize, f64)| if next.1 < best.1 { next } else { best };
        distances.enumerate().fold((0, f64::INFINITY), nearer).0
    });
    let (mut sums, mut counts) =
        (Array2::zeros(centres.dim()), Array2::<f64>::zeros([lengths.len(), 1]));
    for (point, &label) in points.outer_iter().zip(&labels) {
        let mut sum = sums.row_mut(label);
        sum += &point;
        counts[[label, 0]] += 1.0;
    }
    sums / counts
}

pub(super) fn spmv(
    (values, columns, starts): &(Array1<f64>, Array1<i64>, Array1<i64>),
    x: &Array1<f64>,
) -> Array1<f64> {
    Zip::from(starts.windows(2)).par_map_collect(|ends| {
        (ends[0] as usize..ends[1] as usize).map(|at| values[at] * x[columns[at] as usize]).sum()
    })
}

pub(super) fn cholesky_loop(a: &Array2<f64>) -> Array2<f64> {
    let mut l = Array2::zeros(a.dim());
    for i in 0..a.nrows() {
        for j in 0..=i {
            let rest: f64 = a[[i, j]] - l.slice(s![i, ..j]).dot(&l.slice(s![j, ..j]));
            l[[i, j]] = if i == j { rest.sqrt() } else { rest / l[[j, j]] };
        }
    }
    l
}
