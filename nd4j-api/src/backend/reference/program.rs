//! Evaluating a program, a few elements at a time.

use nd4j_buffer::pool::vec_with_capacity;
use nd4j_buffer::{Complex64, Element, with_element};

use crate::Result;
use crate::backend::kernel::{self, Kernel};
use crate::backend::{Input, MapOp, Program, StepKind};

const BATCH: usize = 64;

/// Room for a batch of the widest element type.
type Register = [Complex64; BATCH];

/// The program's first `len` results, in row-major order of the inputs.
pub(super) fn evaluate<T: Element>(
    program: &Program,
    inputs: &[Input<'_>],
    len: usize,
) -> Result<Vec<T>> {
    assert!(program.dtype() == T::DTYPE);
    let mut results = vec_with_capacity::<T>(len)?;
    // SAFETY: the vector has room for `len` values of the program's type, which are all written.
    unsafe {
        write(program, inputs, len, results.as_mut_ptr().cast());
        results.set_len(len);
    }
    Ok(results)
}

/// # Safety
/// `results` has room for `len` values of the program's type.
unsafe fn write(program: &Program, inputs: &[Input<'_>], len: usize, results: *mut u8) {
    let steps = program.steps();
    let mut registers: Vec<Register> = vec![[Complex64::ZERO; BATCH]; steps.len()];
    let registers = registers.as_mut_ptr();
    let register = |step: usize| registers.wrapping_add(step).cast::<u8>();
    let mut offsets: Vec<_> = inputs.iter().map(|input| input.layout().offsets()).collect();
    for done in (0..len).step_by(BATCH) {
        let count = BATCH.min(len - done);
        for (index, step) in steps.iter().enumerate() {
            let (out, size) = (register(index), step.dtype().size());
            // SAFETY: a register has room for `count` elements of any type. Each step reads the
            // inputs' own elements, or earlier registers that hold `count` values of the types
            // for which its kernel was found.
            unsafe {
                match step.kind() {
                    StepKind::Input(input) => {
                        let base = inputs[input as usize].host_base();
                        for (k, position) in
                            offsets[input as usize].by_ref().take(count).enumerate()
                        {
                            out.add(k * size)
                                .copy_from_nonoverlapping(base.add(position * size), size);
                        }
                    }
                    StepKind::Constant(_) if done > 0 => {}
                    StepKind::Constant(constant) => with_element!(step.dtype(), U => {
                        let value = U::from_scalar(program.constants()[constant as usize]);
                        out.cast::<[U; BATCH]>().write([value; BATCH]);
                    }),
                    _ => {
                        let kernel =
                            kernel::portable(program, index).expect("a checked step has a kernel");
                        let [a, b, c] = step.args.map(|arg| register(arg as usize));
                        kernel(count, out, a, b, c);
                    }
                }
            }
        }
        let (last, size) = (register(steps.len() - 1), program.dtype().size());
        // SAFETY: the last register now holds `count` values of the program's type.
        unsafe { results.add(done * size).copy_from_nonoverlapping(last, count * size) };
    }
}

/// An operation that makes a `T` from two.
pub(super) struct Combiner<T>(Kernel, std::marker::PhantomData<T>);

impl<T: Element> Combiner<T> {
    pub(super) fn new(op: MapOp) -> Self {
        assert!(op.arity() == 2 && op.result_type(T::DTYPE) == T::DTYPE);
        let kernel = kernel::portable_map(op, T::DTYPE).expect("a checked operation has a kernel");
        Self(kernel, std::marker::PhantomData)
    }

    /// Combines each of `left` with its twin in `right`.
    pub(super) fn apply(&self, left: &mut [T], right: &[T]) {
        assert_eq!(left.len(), right.len());
        let out = left.as_mut_ptr().cast::<u8>();
        // SAFETY: the kernel takes two runs of `T` to one, which may be the first of them.
        unsafe { self.0(right.len(), out, out, right.as_ptr().cast(), std::ptr::null()) };
    }

    /// Combines all of `values`, at least one, pairwise.
    pub(super) fn fold(&self, mut values: &mut [T]) -> T {
        while values.len() > 1 {
            let (kept, folded) = values.split_at_mut(values.len().div_ceil(2));
            self.apply(&mut kept[..folded.len()], folded);
            values = kept;
        }
        values[0]
    }
}
