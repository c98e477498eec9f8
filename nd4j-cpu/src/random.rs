//! Random draws, compiled for each vector level and shared among threads.

use nd4j_api::backend::{Draw, Law, Op};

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
