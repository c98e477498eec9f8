//! Random draws, compiled for each vector level and shared among threads.

use nd4j_api::backend::{Draw, Law, Op};

use super::target::{self, Routine};
use crate::level::VectorLevel;
use crate::threads::{for_each_range, task_count};
use crate::tile::Operand;

/// What a block of Philox costs, with its conversion, in picoseconds on AVX2.
const PLAIN_BLOCK: usize = 4_000;
const NORMAL_BLOCK: usize = 10_000;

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
pub(crate) unsafe fn draw(op: &Op<'_>, draw: &Draw, level: VectorLevel) -> Option<()> {
    let (write, out) = (target::routine::<Drawing>(level), &Operand::writing(op.output()));
    let (len, per_block) = (op.output().layout().len(), draw.per_block());
    let cost = if matches!(draw.law, Law::Normal { .. }) { NORMAL_BLOCK } else { PLAIN_BLOCK };
    let blocks = len.div_ceil(per_block);
    for_each_range(blocks, task_count(blocks, cost), &move |blocks| {
        let (start, end) = (blocks.start * per_block, len.min(blocks.end * per_block));
        // SAFETY: these elements are within the contiguous output, and no other task has them.
        unsafe { write(&(draw.skip(blocks.start), out.ptr.add(start * out.size), end - start)) };
    });
    Some(())
}
