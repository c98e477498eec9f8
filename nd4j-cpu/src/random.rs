//! Random draws, compiled for each vector level and shared among threads.

use std::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};

use nd4j_api::backend::{Draw, Law, Op, Variates};

use crate::machine::{Machine, cost};
use crate::target::{self, Routine};
use crate::threads::for_each_range;
use crate::walk::Operand;

struct Drawing;

impl Routine for Drawing {
    /// The arguments of [`Draw::write`], with its conditions.
    type Args = (Draw, *mut u8, usize);

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&(draw, out, len): &Self::Args) {
        // SAFETY: the conditions are the same.
        unsafe { draw.write(out, len) }
    }
}

/// Writes the whole output.
///
/// # Safety
/// `op` is this draw, on the host.
pub(crate) unsafe fn draw(op: &Op<'_>, draw: &Draw, machine: &Machine) -> Option<()> {
    let (write, out) = (target::routine::<Drawing>(machine.level), &Operand::writing(op.output()));
    let (len, per_block) = (op.output().layout().len(), draw.per_block());
    let cost =
        if matches!(draw.law, Law::Normal { .. }) { cost::NORMAL_BLOCK } else { cost::PLAIN_BLOCK };
    let blocks = len.div_ceil(per_block);
    for_each_range(blocks, machine.tasks(blocks, cost), &move |blocks| {
        let (start, end) = (blocks.start * per_block, len.min(blocks.end * per_block));
        // SAFETY: these elements are within the contiguous output, and no other task has them.
        unsafe { write(&(draw.skip(blocks.start), out.ptr.add(start * out.size), end - start)) };
    });
    Some(())
}

struct Sampling;

impl Routine for Sampling {
    /// Elements to write, and as many of each parameter, all valid and apart.
    type Args = (Variates, *mut [f64], [*const [f64]; 2]);

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&(variates, out, [first, second]): &Self::Args) {
        // SAFETY: the caller vouches for all three.
        unsafe { variates.write(&mut *out, [&*first, &*second]) }
    }
}

/// Writes the whole output.
///
/// # Safety
/// `op` is a sample of these variates, on the host.
pub(crate) unsafe fn sample(op: &Op<'_>, variates: &Variates, machine: &Machine) -> Option<()> {
    const TILE: usize = 256;
    let (write, out) =
        (target::widest_routine::<Sampling>(machine.level), &Operand::writing(op.output()));
    let (len, given) =
        (op.output().layout().len(), &[0, 1].map(|at| Operand::reading(&op.inputs()[at])));
    for_each_range(len, machine.tasks(len, cost::VARIATE), &move |range| {
        // SAFETY: these elements are within the vectors of `f64`, and no other task writes them. A
        // parameter is one number or a run, and the results are zeroed before they become a slice.
        unsafe {
            let repeated = given.map(|it| [*it.ptr.cast::<f64>(); TILE]);
            for start in range.clone().step_by(TILE) {
                let (len, to) = (TILE.min(range.end - start), out.at(&[start]).cast::<f64>());
                let first = |k: usize| {
                    if given[k].stride(0) == 0 {
                        repeated[k].as_ptr()
                    } else {
                        given[k].at(&[start]).cast()
                    }
                };
                to.write_bytes(0, len);
                let given = [0, 1].map(|k| slice_from_raw_parts(first(k), len));
                write(&(variates.skip(start), slice_from_raw_parts_mut(to, len), given));
            }
        }
    });
    Some(())
}
