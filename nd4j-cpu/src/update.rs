//! The matrix product that updates an array, as BLAS's does.

use nd4j_api::prelude::*;
use nd4j_api::{DataType, Error, Number, Result};

use crate::gemm::{self, Matrix, Update};
use crate::{CpuArray, CpuArrayMut};

/// Sets the matrix `c` to `alpha a b + beta c`, in place and on any strides.
///
/// As in BLAS, `c` is not read if `beta` is 0, nor are `a` and `b` if `alpha` is. Integers wrap, and
/// halves are multiplied and summed as `f32`, in copies.
///
/// ```
/// use nd4j_cpu::prelude::*;
///
/// let a = array![[1.0, 2.0], [3.0, 4.0]];
/// let mut c = Array::ones([3, 2])?;
/// nd4j_cpu::gemm(-1.0, &a.t(), &a, 100.0, &mut c.slice_mut(s![1..])?)?;
/// assert_eq!(c, array![[1.0, 1.0], [90.0, 86.0], [86.0, 80.0]]);
/// # Ok::<(), nd4j_cpu::Error>(())
/// ```
///
/// # Errors
/// An operand does not have rank 2, the inner sizes differ, `c` does not have the product's shape, or
/// there is not the memory for the copies of halves.
#[doc(alias("addmm", "general_mat_mul"))]
#[inline]
pub fn gemm<T: Number>(
    alpha: T,
    a: &impl CpuArray<T>,
    b: &impl CpuArray<T>,
    beta: T,
    c: &mut impl CpuArrayMut<T>,
) -> Result<()> {
    let sides = sides(a.shape(), b.shape(), c.shape())?;
    if const { matches!(T::DTYPE, DataType::F16 | DataType::BF16) } {
        let [a, b, before] = [a.view(), b.view(), c.view()]
            .map(|half| half.expr().cast::<f32>().eval().map_err(|error| error.within("gemm")));
        let mut after = before?;
        gemm(alpha.cast(), &a?, &b?, beta.cast(), &mut after)?;
        return c.assign(after.expr().cast::<T>());
    }
    let has_terms = alpha != T::ZERO && !sides.contains(&0);
    if beta == T::ZERO && !has_terms {
        c.fill(T::ZERO);
    } else if beta != T::ZERO && beta != T::ONE {
        let mut c = c.view_mut();
        c *= beta;
    }
    if has_terms {
        let out = Matrix::new(c.as_mut_ptr().cast(), c.strides());
        let inputs = [(a.as_ptr().cast(), a.layout()), (b.as_ptr().cast(), b.layout())];
        let scale = (alpha != T::ONE).then_some((&raw const alpha).cast());
        let update = Update { scale, accumulate: beta != T::ZERO };
        // SAFETY: these are three arrays of `T` with those sides, none empty and `c` borrowed alone.
        unsafe { gemm::update(T::DTYPE, inputs, out, update) };
    }
    Ok(())
}

/// The `[m, n, k]` of `c = a b`.
#[inline]
fn sides(a: &[usize], b: &[usize], c: &[usize]) -> Result<[usize; 3]> {
    let rule = match (a, b) {
        (&[m, k], &[inner, n]) if k == inner && c == [m, n] => return Ok([m, n, k]),
        (&[_, k], &[inner, _]) if k != inner => format!("inner sizes {k} and {inner} differ"),
        (&[m, _], &[_, n]) => {
            format!("their product is {:?}, but the destination is {c:?}", [m, n])
        }
        _ => "expected two matrices".into(),
    };
    Err(Error::mismatch("gemm", a, b, rule))
}

#[cfg(test)]
mod tests {
    use super::gemm;
    use crate::Result;
    use crate::prelude::*;

    fn check_updates<T: Number>() -> Result<()> {
        let (a, number) = (array![[1, -2], [3, 4]].cast::<T>(), |x: i32| x.cast::<T>());
        for (alpha, beta) in [(1, 0), (1, 1), (-2, 0), (3, -1), (0, 2), (0, 0)] {
            let mut c = array![[1, 2, 3], [4, 5, 6]].cast::<T>();
            gemm(number(alpha), &a, &a.flip(0)?, number(beta), &mut c.slice_mut(s![.., 1..])?)?;
            let expected = array![[0, 1, 8], [0, 13, 4]] * alpha
                + array![[0, 2, 3], [0, 5, 6]] * beta
                + array![[1, 0, 0], [4, 0, 0]];
            assert_eq!(c, expected.cast::<T>(), "{alpha} and {beta}");
        }
        Ok(())
    }

    #[test]
    fn gemm_updates_only_its_view() -> Result<()> {
        check_updates::<i8>()?;
        check_updates::<f16>()?;
        check_updates::<Complex32>()
    }

    #[test]
    fn gemm_does_not_read_what_a_zero_multiplies() -> Result<()> {
        let (nan, ones) = (Array::full([2, 2], f64::NAN)?, Array::ones([2, 2])?);
        let mut c = nan.clone();
        gemm(2.0, &ones, &ones, 0.0, &mut c)?;
        gemm(0.0, &nan, &nan, 0.5, &mut c)?;
        gemm(1.0, &Array::ones([2, 0])?, &Array::ones([0, 2])?, 0.5, &mut c)?;
        assert_eq!(c, ones);
        assert!(nan.iter().all(|x| x.is_nan()));
        Ok(())
    }

    #[test]
    fn gemm_refuses_shapes_that_do_not_fit() -> Result<()> {
        let (a, mut c) = (Array::<f64>::ones([2, 3])?, Array::ones([2, 2])?);
        let mut says = |a: ArrayView<'_, f64>, b: ArrayView<'_, f64>, rule: &str| {
            let text = format!("gemm: shapes {:?} and {:?}: {rule}", a.shape(), b.shape());
            assert_eq!(gemm(1.0, &a, &b, 0.0, &mut c).unwrap_err().to_string(), text);
        };
        says(a.view(), a.view(), "inner sizes 3 and 2 differ");
        says(a.t(), a.view(), "their product is [3, 3], but the destination is [2, 2]");
        says(a.view(), a.row(0)?, "expected two matrices");
        assert_eq!(c.sum(), 4.0);
        Ok(())
    }
}
