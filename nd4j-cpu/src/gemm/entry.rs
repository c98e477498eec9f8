//! The callers of a product: a plan, the short cut, and an update. Each ends in [`schedule::run`].

use nd4j_api::backend::kernel::Kernel;
use nd4j_api::backend::{Input, Op};
use nd4j_api::{DataType, Layout};

use super::plan::Tuning;
use super::{GemmElement, Matrix, Product, Update, schedule};
use crate::machine::Machine;
use crate::threads::for_each_range;
use crate::types::with_number;
use crate::walk::{Operand, PerAxis, for_each_index};

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a matrix product, on the host.
pub(crate) unsafe fn run(op: &Op<'_>, machine: &Machine) -> Option<()> {
    // SAFETY: `op` is a product of elements with this type's bits.
    with_number!(op.output().dtype(), T => unsafe { batched::<T>(op, machine) })
}

/// # Safety
/// As for a [`ProductKernel`](nd4j_api::backend::kernel::ProductKernel).
pub(crate) unsafe fn direct(out: *mut u8, a: &Input<'_>, b: &Input<'_>) -> bool {
    #[inline(never)]
    unsafe fn typed<T: GemmElement>(out: *mut u8, a: &Input<'_>, b: &Input<'_>) {
        let inputs = [(a.as_ptr(), a.layout()), (b.as_ptr(), b.layout())];
        // SAFETY: no operand is empty, and the output overlaps nothing else.
        unsafe { single::<T>(inputs, Matrix::row_major(out, b.shape()[1]), Update::REPLACE) }
    }
    // SAFETY: the elements have this type's bits, and the caller vouches for the rest.
    with_number!(a.dtype(), T => unsafe { typed::<T>(out, a, b) }).is_some()
}

/// The kernel for one row by one column, both without gaps, that a plan uses for up to 4,096 terms.
pub(crate) fn dot(dtype: DataType) -> Option<Kernel> {
    with_number!(dtype, T => (T::kernels(Machine::host().level).dot)())
}

/// Being neither generic nor inlined, this keeps the kernels out of the crates that call it.
///
/// # Safety
/// As for [`single`], with elements of `dtype`, which is a number but no half.
#[inline(never)]
pub(crate) unsafe fn update(
    dtype: DataType,
    inputs: [(*const u8, &Layout); 2],
    out: Matrix<*mut u8>,
    update: Update<*const u8>,
) {
    // SAFETY: the elements have this type's bits, and the caller vouches for the rest.
    with_number!(dtype, T => unsafe { single::<T>(inputs, out, update) }).expect("it has kernels")
}

/// # Safety
/// As for [`schedule::run`], with every pointer, the scale's too, to elements with `T`'s bits.
#[inline(always)]
unsafe fn single<T: GemmElement>(
    [(a, left), (b, right)]: [(*const u8, &Layout); 2],
    out: Matrix<*mut u8>,
    Update { scale, accumulate }: Update<*const u8>,
) {
    let (&[m, k], &[_, n]) = (left.shape(), right.shape()) else {
        unreachable!("they are matrices")
    };
    let (a, b) = (Matrix::new(a.cast(), left.strides()), Matrix::new(b.cast(), right.strides()));
    let (out, machine) = (out.with_ptr(out.ptr.cast()), Machine::host());
    // SAFETY: the caller vouches for the scale and for the matrices.
    unsafe {
        let update = Update { scale: scale.map(|factor| *factor.cast::<T>()), accumulate };
        let product = Product { m, n, k, a, b, out, batch: 1, batch_strides: [0; 3], update };
        schedule::run(&product, T::kernels(machine.level), &Tuning::MEASURED, machine);
    }
}

/// # Safety
/// `op` is a product of matrices of `T`, on the host.
#[inline(never)]
unsafe fn batched<T: GemmElement>(op: &Op<'_>, machine: &Machine) {
    let (a, b) = (&op.inputs()[0], &op.inputs()[1]);
    let operands = [Operand::reading(a), Operand::reading(b), Operand::writing(op.output())];
    let (batch, &[m, n]) = op.output().shape().split_last_chunk().expect("a product has matrices");
    let (rank, k) = (batch.len(), a.shape()[batch.len() + 1]);
    // The longest batch axis goes to the kernels, and the others are walked here.
    let inner = (0..rank).max_by_key(|&axis| batch[axis]).expect("a product has a batch axis");
    let mut outer = PerAxis::from_slice(batch);
    let batch = std::mem::replace(&mut outer[inner], 1);
    let multiply_at = |index: &[usize]| {
        let [a, b, out] = operands.map(|it| Matrix::new(it.at(index).cast(), &it.strides[rank..]));
        let [a, b] = [a, b].map(|input: Matrix<*mut T>| input.with_ptr(input.ptr.cast_const()));
        let batch_strides = operands.map(|operand| operand.strides[inner]);
        let product = Product { m, n, k, a, b, out, batch, batch_strides, update: Update::REPLACE };
        // SAFETY: no operand is empty, and these outputs overlap nothing else.
        unsafe { schedule::run(&product, T::kernels(machine.level), &Tuning::MEASURED, machine) };
    };
    // A few large products share out better one at a time.
    let tasks = machine.tasks(op.output().layout().len(), k.saturating_mul(10 * size_of::<T>()));
    let count = outer.iter().product();
    let tasks = if count < tasks { 1 } else { tasks };
    for_each_range(count, tasks, &|numbers| for_each_index(&outer, numbers, multiply_at));
}
