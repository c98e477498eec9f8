//! A chain of matrix products, in its cheapest order.

use super::typed::Like;
use super::{AsArray, Matmul};
use crate::error::ResultExt;
use crate::{Backend, Error, INDArray, NdArray, NdView, Number, Result};

/// The search for the order takes a time that grows as the cube of this.
const MOST_FACTORS: usize = 500;

/// The product of up to 500 matrices, in the order that takes the fewest multiplications. The first may be a
/// vector, which counts as a row, and the last one that counts as a column.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (a, v) = (array![[1, 2], [3, 4]], array![1, 0]);
/// // The vector goes first, so no two matrices are multiplied.
/// assert_eq!(multi_dot([&a, &a, &v])?, array![7, 15]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// There are no factors or too many, one has another rank, or two neighbours' inner sizes differ.
pub fn multi_dot<A: AsArray<Array: INDArray<Elem: Number>>>(
    factors: impl IntoIterator<Item = A>,
) -> Result<Like<A::Array>> {
    let factors = Vec::from_iter(factors);
    let views = Vec::from_iter(factors.iter().map(|it| it.as_array().view()));
    let sides = sides(&Vec::from_iter(views.iter().map(INDArray::shape)));
    sides.and_then(|sides| multiply(&views, &cuts(&sides), 0, views.len() - 1)).within("multi_dot")
}

/// The rows of each factor, and then the columns of the last.
fn sides(shapes: &[&[usize]]) -> Result<Vec<usize>> {
    if !(1..=MOST_FACTORS).contains(&shapes.len()) {
        return Err(Error::argument(
            "multi_dot",
            format!("{} factors are not from 1 to {MOST_FACTORS}", shapes.len()),
        ));
    }
    let mut sides = Vec::new();
    for (at, &shape) in shapes.iter().enumerate() {
        let [rows, columns] = match *shape {
            [rows, columns] => [rows, columns],
            [len] if at == 0 => [1, len],
            [len] if at + 1 == shapes.len() => [len, 1],
            _ => {
                return Err(Error::shape(
                    "multi_dot",
                    shape,
                    format!("factor {at} is not a matrix"),
                ));
            }
        };
        if let Some(inner) = sides.pop().filter(|&inner| inner != rows) {
            return Err(Error::mismatch(
                "multi_dot",
                shapes[at - 1],
                shape,
                format!("inner sizes {inner} and {rows} differ"),
            ));
        }
        sides.extend([rows, columns]);
    }
    Ok(sides)
}

/// At `[first][last]`, the factor after which the product of those is best cut.
fn cuts(sides: &[usize]) -> Vec<Vec<usize>> {
    let count = sides.len() - 1;
    let (mut costs, mut cuts) = (vec![vec![0.0; count]; count], vec![vec![0; count]; count]);
    for last in 1..count {
        for first in (0..last).rev() {
            let outer = sides[first] as f64 * sides[last + 1] as f64;
            let cost = |cut: usize| {
                (costs[first][cut] + costs[cut + 1][last] + outer * sides[cut + 1] as f64, cut)
            };
            let best = (first..last).map(cost).min_by(|a, b| a.0.total_cmp(&b.0));
            (costs[first][last], cuts[first][last]) = best.expect("there are two factors");
        }
    }
    cuts
}

fn multiply<T: Number, B: Backend>(
    factors: &[NdView<'_, T, B>],
    cuts: &[Vec<usize>],
    first: usize,
    last: usize,
) -> Result<NdArray<T, B>> {
    if first == last {
        return factors[first].expr().eval();
    }
    let part =
        |first, last| (first < last).then(|| multiply(factors, cuts, first, last)).transpose();
    let (left, right) = (part(first, cuts[first][last])?, part(cuts[first][last] + 1, last)?);
    let left = left.as_ref().map_or(factors[first].view(), NdArray::view);
    left.matmul(&right.as_ref().map_or(factors[last].view(), NdArray::view))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_textbook_chain_is_cut_as_the_textbook_does() {
        let cuts = super::cuts(&[30, 35, 15, 5, 10, 20, 25]);
        assert_eq!([cuts[0][5], cuts[0][2], cuts[3][5]], [2, 0, 4]);
    }
}
