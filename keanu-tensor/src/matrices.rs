//! Diagonals and triangles, packed in vectors. Leading axes are a batch.

use std::ops::Range;

use nd4j_blas::Triangle;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Error, Result};

/// The batch of some vectors, and the length of each.
fn batch_and_len<'a, E: Element>(vectors: &'a ArrayView<'_, E>) -> Result<(&'a [usize], usize)> {
    match vectors.shape() {
        [batch @ .., len] => Ok((batch, *len)),
        scalar => Err(Error::shape("vectors", scalar, "has no axis to hold a vector")),
    }
}

/// Each row of the upper triangle of an `n` × `n` matrix, and its place in the packed vector.
fn upper_rows(n: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    (0..n).scan(0, move |end, row| {
        let start = *end;
        *end += n - row;
        Some((row, start..*end))
    })
}

pub(crate) fn from_diagonals<E: Element>(vectors: ArrayView<'_, E>) -> Result<Array<E>> {
    let (batch, n) = batch_and_len(&vectors)?;
    let mut matrices = Array::zeros([batch, &[n, n]].concat())?;
    matrices.diagonal_mut(0)?.assign(vectors)?;
    Ok(matrices)
}

pub(crate) fn pack<E: Element>(matrices: ArrayView<'_, E>, triangle: Triangle) -> Result<Array<E>> {
    let (batch, n) = match matrices.shape() {
        [batch @ .., rows, columns] if rows == columns => (batch, *rows),
        other => return Err(Error::shape("pack", other, "does not end in a square matrix")),
    };
    let upper = if triangle == Triangle::Upper { matrices.clone() } else { matrices.mt()? };
    let mut vectors = Array::zeros([batch, &[n * (n + 1) / 2]].concat())?;
    for (row, place) in upper_rows(n).take(vectors.len()) {
        vectors.slice_axis_mut(-1, place)?.assign(upper.slice(s![..., row, row..])?)?;
    }
    Ok(vectors)
}

pub(crate) fn unpack<E: Element>(
    vectors: ArrayView<'_, E>,
    triangles: &[Triangle],
) -> Result<Array<E>> {
    let (batch, len) = batch_and_len(&vectors)?;
    let n = (2 * len).isqrt();
    if n * (n + 1) != 2 * len {
        let rule = format!("no triangle has {len} elements");
        return Err(Error::shape("unpack", vectors.shape(), rule));
    }
    let mut matrices = Array::zeros([batch, &[n, n]].concat())?;
    for &triangle in triangles {
        let all = matrices.view_mut();
        let mut upper = if triangle == Triangle::Upper { all } else { all.into_mt()? };
        for (row, place) in upper_rows(n).take(vectors.len()) {
            upper.slice_mut(s![..., row, row..])?.assign(vectors.slice_axis(-1, place)?)?;
        }
    }
    Ok(matrices)
}
