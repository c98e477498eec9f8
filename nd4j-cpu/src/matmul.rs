//! Hands matrix products to [`gemm`](mod@gemm): those of a plan, and those that update an array.

use nd4j_api::backend::kernel::ProductKernel;
use nd4j_api::backend::{Input, Op};
use nd4j_api::prelude::*;
use nd4j_api::{Complex32, Complex64, DataType, Error, Layout, Number, Result};

use crate::gemm::{self, GemmElement, Matrix, Product, Update};
use crate::machine::Machine;
use crate::threads::for_each_range;
use crate::walk::Operand;
use crate::{CpuArray, CpuArrayMut};

/// The instance of `$function` for `$dtype`, if there is one. Signed and unsigned integers wrap to the
/// same bits.
macro_rules! instance {
    ($function:ident, $dtype:expr) => {
        match $dtype {
            DataType::F32 => Some($function::<f32> as _),
            DataType::F64 => Some($function::<f64> as _),
            DataType::Complex32 => Some($function::<Complex32> as _),
            DataType::Complex64 => Some($function::<Complex64> as _),
            DataType::I8 | DataType::U8 => Some($function::<u8> as _),
            DataType::I16 | DataType::U16 => Some($function::<u16> as _),
            DataType::I32 | DataType::U32 => Some($function::<u32> as _),
            DataType::I64 | DataType::U64 => Some($function::<u64> as _),
            _ => None,
        }
    };
}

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
        let out = matrix(c.as_mut_ptr().cast(), c.layout());
        let (a, b) = (matrix(a.as_ptr().cast(), a.layout()), matrix(b.as_ptr().cast(), b.layout()));
        let scale = (alpha != T::ONE).then_some((&raw const alpha).cast());
        let update = Update { scale, accumulate: beta != T::ZERO };
        // SAFETY: these are three arrays of `T` with those sides, none empty and `c` borrowed alone.
        unsafe { updater(T::DTYPE)(sides, [a, b], out, update) };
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

#[inline]
fn matrix<P>(ptr: P, layout: &Layout) -> Matrix<P> {
    Matrix { ptr, row_stride: layout.strides()[0], col_stride: layout.strides()[1] }
}

/// [`update_one`], for some type.
type Updater = unsafe fn([usize; 3], [Matrix<*const u8>; 2], Matrix<*mut u8>, Update<*const u8>);

/// Being neither generic nor inlined, this keeps the kernels out of the crates that call [`gemm()`].
#[inline(never)]
fn updater(dtype: DataType) -> Updater {
    let found: Option<Updater> = instance!(update_one, dtype);
    found.expect("every number but a half has kernels")
}

/// # Safety
/// As for [`gemm::multiply`], with every pointer, the scale's too, to elements with `T`'s bits.
unsafe fn update_one<T: GemmElement>(
    [m, n, k]: [usize; 3],
    inputs: [Matrix<*const u8>; 2],
    out: Matrix<*mut u8>,
    Update { scale, accumulate }: Update<*const u8>,
) {
    let [a, b] = inputs.map(|input| input.with_ptr(input.ptr.cast::<T>()));
    let out = out.with_ptr(out.ptr.cast());
    // SAFETY: the caller vouches for the scale and for the matrices.
    unsafe {
        let update = Update { scale: scale.map(|factor| *factor.cast::<T>()), accumulate };
        let product = Product { m, n, k, a, b, out, batch: 1, batch_strides: [0; 3], update };
        gemm::multiply(&product, Machine::host());
    }
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a matrix product, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, machine: &Machine) -> Option<()> {
    let multiply: Option<unsafe fn(&Op<'_>, &Machine)> = instance!(multiply, op.output().dtype());
    // SAFETY: `op` is a product of elements with this type's bits.
    multiply.map(|multiply| unsafe { multiply(op, machine) })
}

/// # Safety
/// As for a [`ProductKernel`].
pub(crate) unsafe fn direct(out: *mut u8, a: &Input<'_>, b: &Input<'_>) -> bool {
    let multiply: Option<ProductKernel> = instance!(multiply_one, a.dtype());
    // SAFETY: the elements have this type's bits, and the caller vouches for the rest.
    multiply.is_some_and(|multiply| unsafe { multiply(out, a, b) })
}

/// # Safety
/// As for a [`ProductKernel`], on matrices of `T`.
unsafe fn multiply_one<T: GemmElement>(out: *mut u8, a: &Input<'_>, b: &Input<'_>) -> bool {
    let (m, k, n) = (a.shape()[0], a.shape()[1], b.shape()[1]);
    let matrix = |input: &Input<'_>| matrix(input.as_ptr().cast::<T>(), input.layout());
    let out = Matrix { ptr: out.cast(), row_stride: n as isize, col_stride: 1 };
    let (a, b, update) = (matrix(a), matrix(b), Update::REPLACE);
    let product = Product { m, n, k, a, b, out, batch: 1, batch_strides: [0; 3], update };
    // SAFETY: no operand is empty, and the output overlaps nothing else.
    unsafe { gemm::multiply(&product, Machine::host()) };
    true
}

/// # Safety
/// `op` is a product of matrices of `T`, on the host.
unsafe fn multiply<T: GemmElement>(op: &Op<'_>, machine: &Machine) {
    let (a, b) = (&op.inputs()[0], &op.inputs()[1]);
    let operands = [Operand::reading(a), Operand::reading(b), Operand::writing(op.output())];
    let (batch, &[m, n]) = op.output().shape().split_last_chunk().expect("a product has matrices");
    let (rank, k) = (batch.len(), a.shape()[batch.len() + 1]);
    // The longest batch axis goes to the kernels, and the others are walked here.
    let inner = (0..rank).max_by_key(|&axis| batch[axis]).expect("a product has a batch axis");
    let outer = (0..rank).rev().filter(|&axis| axis != inner);
    let count: usize = outer.clone().map(|axis| batch[axis]).product();

    let multiply_at = |number: usize| {
        let [a, b, out] = operands.each_ref().map(|operand| {
            let (mut ptr, mut left) = (operand.ptr.cast::<T>(), number);
            for axis in outer.clone() {
                ptr = ptr.wrapping_offset((left % batch[axis]) as isize * operand.strides[axis]);
                left /= batch[axis];
            }
            Matrix { ptr, row_stride: operand.strides[rank], col_stride: operand.strides[rank + 1] }
        });
        let [a, b] = [a, b].map(|input| input.with_ptr(input.ptr.cast_const()));
        let batch_strides = operands.each_ref().map(|operand| operand.strides[inner]);
        let (batch, update) = (batch[inner], Update::REPLACE);
        let product = Product { m, n, k, a, b, out, batch, batch_strides, update };
        // SAFETY: no operand is empty, and these outputs overlap nothing else.
        unsafe { gemm::multiply(&product, machine) };
    };
    if count == 1 {
        return multiply_at(0);
    }
    // A few large products share out better one at a time.
    let tasks = machine.tasks(op.output().layout().len(), k.saturating_mul(10 * size_of::<T>()));
    let tasks = if count < tasks { 1 } else { tasks };
    for_each_range(count, tasks, &|numbers| numbers.for_each(multiply_at));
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
