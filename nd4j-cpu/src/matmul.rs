//! Hands batches of matrix products to [`gemm`].

use nd4j_api::backend::Op;
use nd4j_api::{Complex32, Complex64, DataType};

use crate::gemm::{self, GemmElement, Matrix, Product};
use crate::level::VectorLevel;
use crate::threads::{for_each_range, task_count};
use crate::tile::Operand;

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a matrix product, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, level: VectorLevel) -> Option<()> {
    // Signed and unsigned integers wrap to the same bits.
    let multiply = match op.output().dtype() {
        DataType::F32 => multiply::<f32>,
        DataType::F64 => multiply::<f64>,
        DataType::Complex32 => multiply::<Complex32>,
        DataType::Complex64 => multiply::<Complex64>,
        DataType::I8 | DataType::U8 => multiply::<u8>,
        DataType::I16 | DataType::U16 => multiply::<u16>,
        DataType::I32 | DataType::U32 => multiply::<u32>,
        DataType::I64 | DataType::U64 => multiply::<u64>,
        _ => return None,
    };
    // SAFETY: `op` is a product of elements with this type's bits.
    unsafe { multiply(op, level) };
    Some(())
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
