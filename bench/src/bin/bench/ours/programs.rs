//! Whole programs, as a user would write them.

use std::f64::consts::FRAC_1_SQRT_2;

use nd4j_cpu::prelude::*;

/// Each inner point becomes the mean of itself and its four neighbours.
pub(super) fn jacobi_2d(start: &Array<f64>, steps: usize) -> Result<Array<f64>> {
    let (mut a, mut b) = (start.dup(), start.dup());
    for _ in 0..steps {
        let sum = a.slice(s![1..-1, 1..-1])?.expr()
            + a.slice(s![1..-1, ..-2])?
            + a.slice(s![1..-1, 2..])?
            + a.slice(s![2.., 1..-1])?
            + a.slice(s![..-2, 1..-1])?;
        b.slice_mut(s![1..-1, 1..-1])?.assign(sum * 0.2)?;
        (a, b) = (b, a);
    }
    Ok(a)
}

/// Explicit steps of the heat equation in a cube.
pub(super) fn heat_3d(start: &Array<f64>, steps: usize) -> Result<Array<f64>> {
    let (mut a, mut b) = (start.dup(), start.dup());
    let n = start.shape()[0] - 2;
    for _ in 0..steps {
        let at = |i: usize, j: usize, k: usize| a.slice(s![i..i + n, j..j + n, k..k + n]);
        let twice = at(1, 1, 1)?.expr() * 2.0;
        let next = (at(2, 1, 1)?.expr() - twice.clone() + at(0, 1, 1)?) * 0.125
            + (at(1, 2, 1)?.expr() - twice.clone() + at(1, 0, 1)?) * 0.125
            + (at(1, 1, 2)?.expr() - twice + at(1, 1, 0)?) * 0.125
            + at(1, 1, 1)?;
        b.slice_mut(s![1..-1, 1..-1, 1..-1])?.assign(next)?;
        (a, b) = (b, a);
    }
    Ok(a)
}

/// Horizontal diffusion of a `field` that has a border of two, with no flux against its gradient.
pub(super) fn hdiff(field: &Array<f64>, rate: &Array<f64>) -> Result<Array<f64>> {
    let [rows, columns, _] = rate.dims()?;
    let at = |i: usize, j: usize| field.slice(s![i..i + rows, j..j + columns]);
    let laplacian = |i: usize, j: usize| -> Result<_> {
        let around = at(i + 1, j)?.expr() + at(i - 1, j)? + at(i, j + 1)? + at(i, j - 1)?;
        Ok(at(i, j)?.expr() * 4.0 - around)
    };
    let flux = |(i, j), (k, l)| -> Result<_> {
        let flux = laplacian(k, l)? - laplacian(i, j)?;
        let slope = at(k, l)?.expr() - at(i, j)?;
        Ok((flux.clone() * slope).greater(0.0).select(0.0, flux))
    };
    let outflow = flux((2, 2), (3, 2))? - flux((1, 2), (2, 2))? + flux((2, 2), (2, 3))?
        - flux((2, 1), (2, 2))?;
    (at(2, 2)?.expr() - outflow * rate).eval()
}

/// Applies a polynomial so many `times`. Its highest power comes first.
pub(super) fn horner(start: &Array<f32>, coefficients: &[f32], times: usize) -> Result<Array<f32>> {
    let mut x = start.dup();
    for _ in 0..times {
        x.update(|x| {
            let first = x.clone() * coefficients[0] + coefficients[1];
            coefficients[2..].iter().fold(first, |sum, &next| sum * x.clone() + next)
        })?;
    }
    Ok(x)
}

/// The prices of European calls.
pub(super) fn black_scholes(
    [price, strike, years]: &[Array<f64>; 3],
    rate: f64,
    volatility: f64,
) -> Result<Array<f64>> {
    let normal_cdf = |x| Expr::erf(x * FRAC_1_SQRT_2) * 0.5 + 0.5;
    let spread = years.expr().sqrt() * volatility;
    let drift = years.expr() * (rate + 0.5 * volatility * volatility);
    let d1 = ((price.expr() / strike).log() + drift) / spread.clone();
    let discounted = (years.expr() * -rate).exp() * strike;
    (normal_cdf(d1.clone()) * price - normal_cdf(d1 - spread) * discounted).eval()
}

/// For how many `steps` each point of a grid stays within the circle of radius 2.
pub(super) fn mandelbrot(re: &Array<f64>, im: &Array<f64>, steps: usize) -> Result<Array<i32>> {
    let (shape, im) = ([im.len(), re.len()], im.slice(s![.., NewAxis])?);
    let (mut x, mut y, mut count) =
        (Array::zeros(shape)?, Array::zeros(shape)?, Array::zeros(shape)?);
    for _ in 0..steps {
        (&mut x, &mut y, &mut count).update(|(x, y, count)| {
            let (xx, yy) = (x.clone().square(), y.clone().square());
            let is_inside = (xx.clone() + yy.clone()).less(4.0);
            let (next_x, next_y) = (xx - yy + re, x.clone() * y.clone() * 2.0 + &im);
            let count = count + is_inside.clone().cast::<i32>();
            (is_inside.clone().select(next_x, x), is_inside.select(next_y, y), count)
        })?;
    }
    Ok(count)
}

/// The acceleration of each body by all the others, with a row for each coordinate.
pub(super) fn nbody([x, y, z, mass]: &[Array<f64>; 4], softening: f64) -> Result<Array<f64>> {
    let [dx, dy, dz] = [x, y, z].map(|it| Result::<_>::Ok(it.expr() - it.slice(s![.., NewAxis])?));
    let (dx, dy, dz) = (dx?, dy?, dz?);
    let square = dx.clone().square() + dy.clone().square() + dz.clone().square() + softening;
    let pull = mass.expr() / (square.clone().sqrt() * square);
    let [ax, ay, az] = [dx, dy, dz].map(|along| (along * pull.clone()).row_sum());
    let (ax, ay, az) = (ax, ay, az).eval()?;
    concat(0, [ax.t(), ay.t(), az.t()])
}

/// The angles between pairs of places on a sphere.
pub(super) fn arc_distance([lat1, lon1, lat2, lon2]: &[Array<f64>; 4]) -> Result<Array<f64>> {
    let haversine = |angle| Expr::sin(angle * 0.5).square();
    let h = haversine(lat2.expr() - lat1)
        + lat1.expr().cos() * lat2.expr().cos() * haversine(lon2.expr() - lon1);
    (h.clone().sqrt().atan2((1.0 - h).sqrt()) * 2.0).eval()
}

/// Moves each centre to the mean of the points that are nearest to it.
pub(super) fn kmeans_step(points: &Array<f64>, centres: &Array<f64>) -> Result<Array<f64>> {
    let lengths = centres.expr().square().sum_axis(1)?;
    let labels =
        (lengths.expr() - points.matmul(&centres.t())?.into_expr() * 2.0).argmin_axis(1)?;
    let (mut sums, mut counts) = (centres.zeros_like(), lengths.zeros_like());
    sums.put_add(0, &labels, points)?;
    counts.put_add(0, &labels, 1.0)?;
    Ok(sums / counts.slice(s![.., NewAxis])?)
}

/// The product of a CSR matrix and `x`.
pub(super) fn spmv(
    (values, columns, starts): &(Array<f64>, Array<i64>, Array<i64>),
    x: &Array<f64>,
) -> Result<Array<f64>> {
    (values.expr() * x.take(0, columns)?).segment_sum(starts)
}

/// The lower Cholesky factor, an element at a time.
pub(super) fn cholesky_loop(a: &Array<f64>) -> Result<Array<f64>> {
    let mut l = a.zeros_like();
    for i in 0..a.shape()[0] {
        for j in 0..=i {
            let rest = a[[i, j]] - l.slice(s![i, ..j])?.dot(&l.slice(s![j, ..j])?)?;
            l[[i, j]] = if i == j { rest.sqrt() } else { rest / l[[j, j]] };
        }
    }
    Ok(l)
}
