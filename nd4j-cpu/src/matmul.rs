//! Hands batches of matrix products to [`gemm`].

use nd4j_api::backend::kernel::ProductKernel;
use nd4j_api::backend::{Input, Op};
use nd4j_api::{Complex32, Complex64, DataType};

use crate::gemm::{self, GemmElement, Matrix, Product};
use crate::level::VectorLevel;
use crate::threads::{for_each_range, task_count};
use crate::tile::Operand;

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

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a matrix product, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, level: VectorLevel) -> Option<()> {
    let multiply: Option<unsafe fn(&Op<'_>, VectorLevel)> =
        instance!(multiply, op.output().dtype());
    // SAFETY: `op` is a product of elements with this type's bits.
    multiply.map(|multiply| unsafe { multiply(op, level) })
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
    let matrix = |input: &Input<'_>| {
        let strides = input.layout().strides();
        Matrix { ptr: input.as_ptr().cast::<T>(), row_stride: strides[0], col_stride: strides[1] }
    };
    let out = Matrix { ptr: out.cast(), row_stride: n as isize, col_stride: 1 };
    let product =
        Product { m, n, k, a: matrix(a), b: matrix(b), out, batch: 1, batch_strides: [0; 3] };
    // SAFETY: no operand is empty, and the output overlaps nothing else.
    unsafe { gemm::multiply(&product, VectorLevel::best()) };
    true
}

/// # Safety
/// `op` is a product of matrices of `T`, on the host.
unsafe fn multiply<T: GemmElement>(op: &Op<'_>, level: VectorLevel) {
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
        let [a, b] = [a, b].map(|Matrix { ptr, row_stride, col_stride }| Matrix {
            ptr: ptr.cast_const(),
            row_stride,
            col_stride,
        });
        let batch_strides = operands.each_ref().map(|operand| operand.strides[inner]);
        let product = Product { m, n, k, a, b, out, batch: batch[inner], batch_strides };
        // SAFETY: no operand is empty, and these outputs overlap nothing else.
        unsafe { gemm::multiply(&product, level) };
    };
    if count == 1 {
        return multiply_at(0);
    }
    // A few large products share out better one at a time.
    let tasks = task_count(op.output().layout().len(), k.saturating_mul(10 * size_of::<T>()));
    let tasks = if count < tasks { 1 } else { tasks };
    for_each_range(count, tasks, &|numbers| numbers.for_each(multiply_at));
}
