//! The reflections that faer's reductions leave.

use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as apply,
};
use faer::linalg::qr::no_pivoting::factor::recommended_block_size;
use faer::{Conj, MatMut, MatRef, Par};

use super::Double;
use crate::error::Outcome;
use crate::matrix::Scratch;

/// A product of reflections.
#[derive(Clone, Copy)]
pub(super) struct Sequence<'a, D> {
    /// One below the diagonal of each column.
    pub vectors: MatRef<'a, D>,
    /// The triangles that join them into blocks.
    pub blocks: MatRef<'a, D>,
}

impl<D: Double> Sequence<'_, D> {
    /// Room for the `blocks` of `count` reflections of up to `len` elements.
    pub(super) fn blocks(len: usize, count: usize) -> Outcome<Scratch<D>> {
        Scratch::zeros(recommended_block_size::<D>(len, count), count)
    }

    /// The stack that applying those to a square matrix takes.
    pub(super) fn need(len: usize, count: usize) -> StackReq {
        scratch::<D>(len, recommended_block_size::<D>(len, count), len)
    }

    /// Multiplies `target` on the left.
    pub(super) fn apply(self, conj: Conj, target: MatMut<'_, D>, par: Par, stack: &mut MemStack) {
        apply(self.vectors, self.blocks, conj, target, par, stack);
    }
}
