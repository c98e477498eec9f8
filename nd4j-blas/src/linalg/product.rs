//! Products and powers of batches, by a provider's `gemm`.

use nd4j_api::Result;
use nd4j_cpu::Array;

use super::{Lu, Using};
use crate::BlasElement;
use crate::batch::Maps;
use crate::copy::copy;
use crate::matrix::set_diagonal;
use crate::strided::Strided;

pub(super) fn matmul<T: BlasElement>(
    op: &'static str,
    a: Using<'_, T>,
    b: Strided<'_, T>,
) -> Result<Array<T>> {
    let is_row = a.array.shape.len() == 1;
    let stack = a.array.stack_or_column(op)?;
    let stack = if is_row { stack.transposed() } else { stack };
    let [m, k] = stack.sides();
    let tail = &a.array.shape[stack.batch.len()..];
    let maps = Maps { batch: stack.batch(op), tail, from: k, to: (!is_row).then_some(m) };
    maps.apply(b, |i, b, c| a.table.select(&[m, k, b.ncols()]).multiply(stack.get(i), b, c))
}

pub(super) fn power<T: BlasElement>(a: Using<'_, T>, exponent: i64) -> Result<Array<T>> {
    const OP: &str = "matrix_power";
    let stack = a.array.squares(OP)?;
    let base = if exponent < 0 {
        Lu::square(OP, a)?.inv().map_err(|error| error.within(OP))?
    } else {
        stack.batch(OP).matrices(stack.sides(), |i, base| {
            match exponent {
                0 => set_diagonal(base, T::ONE),
                _ => copy(base, stack.get(i)),
            }
            Ok(())
        })?
    };
    let times = |x: &Array<T>, y: &Array<T>| {
        matmul(OP, Using { array: Strided::of(x), ..a }, Strided::of(y))
    };
    let (count, mut power) = (exponent.unsigned_abs().max(1), base.clone());
    for bit in (0..count.ilog2()).rev() {
        power = times(&power, &power)?;
        if (count >> bit) & 1 == 1 {
            power = times(&power, &base)?;
        }
    }
    Ok(power)
}
