//! Layer and RMS normalisation, a row at a time.

use std::marker::PhantomData;
use std::slice;

use nd4j_api::Float;
use nd4j_api::backend::Op;

use crate::machine::{Machine, cost};
use crate::target::{self, Routine, array_of, end_group};
use crate::threads::for_each_range;
use crate::walk::{Lane, Operand};

/// How many partial sums a row has. It orders sums.
const LANES: usize = 32;

/// Beyond this length, the lowering's pairwise sums are worth their time.
const LONGEST: usize = 16 << 10;

/// Runs of one length. Only `out` is written, and it is apart from the others.
struct Row<T> {
    x: *const [T],
    weights: *const T,
    biases: *const T,
    out: *mut T,
    centred: bool,
    epsilon: T,
}

struct Normalizing<T>(PhantomData<T>);

impl<T: Float> Routine for Normalizing<T> {
    type Args = Row<T>;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(row: &Row<T>) {
        // SAFETY: the caller vouches for the three runs that are read.
        let (x, [weights, biases]) = unsafe {
            (&*row.x, [row.weights, row.biases].map(|it| slice::from_raw_parts(it, row.x.len())))
        };
        // Measured from the first, equal values have no deviation at all.
        let first = if row.centred { x[0] } else { T::ZERO };
        let centre = if row.centred { mean(x, |value| value - first) } else { T::ZERO };
        let deviation = |value: T| value - first - centre;
        let variance = mean(x, |value| deviation(value) * deviation(value)) + row.epsilon;
        let factor = T::of(variance.cast::<f64>().sqrt().recip());
        for (at, ((&value, &weight), &bias)) in x.iter().zip(weights).zip(biases).enumerate() {
            // SAFETY: the caller vouches for `out`, which is as long.
            unsafe { row.out.add(at).write(deviation(value) * factor * weight + bias) };
        }
    }
}

#[inline(always)]
fn mean<T: Float>(values: &[T], term: impl Fn(T) -> T) -> T {
    let ((groups, rest), mut sums) = (values.as_chunks::<LANES>(), [T::ZERO; LANES]);
    for group in groups {
        sums = array_of(|lane| sums[lane] + term(group[lane]));
        end_group();
    }
    let eight: [T; 8] = array_of(|k| (sums[k] + sums[k + 8]) + (sums[k + 16] + sums[k + 24]));
    let total =
        eight.into_iter().chain(rest.iter().map(|&value| term(value))).fold(T::ZERO, T::plus);
    total / T::of(values.len() as f64)
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a normalisation of `T`, on the host.
pub(super) unsafe fn run<T: Float>(
    op: &Op<'_>,
    centred: bool,
    epsilon: f64,
    machine: &Machine,
) -> Option<()> {
    let (x, out) = (&Operand::reading(&op.inputs()[0]), &Operand::writing(op.output()));
    let &[rows, len] = op.output().shape() else { return None };
    if len > LONGEST || len > 1 && (x.stride(1) != 1 || out.stride(1) != 1) {
        return None;
    }
    let vectors = [1, 2].map(|at| Lane::<T>::of(&Operand::reading(&op.inputs()[at]), &[], 0));
    // SAFETY: each vector has an element for each of a row's.
    let copies = vectors
        .map(|it| (it.step != 1).then(|| Vec::from_iter((0..len).map(|at| unsafe { *it.at(at) }))));
    let normalize = target::routine::<Normalizing<T>>(machine.level);
    for_each_range(
        rows,
        machine.tasks(rows * len, (2 * cost::READ + cost::WRITE) * size_of::<T>()),
        &|rows| {
            let [weights, biases] = [0, 1]
                .map(|at| copies[at].as_ref().map_or(vectors[at].first.cast_const(), Vec::as_ptr));
            for row in rows {
                let (x, out) = (
                    std::ptr::slice_from_raw_parts(x.at(&[row]).cast(), len),
                    out.at(&[row]).cast(),
                );
                // SAFETY: the rows have no gaps, and each falls to one task.
                unsafe {
                    normalize(&Row { x, weights, biases, out, centred, epsilon: T::of(epsilon) })
                };
            }
        },
    );
    Some(())
}
