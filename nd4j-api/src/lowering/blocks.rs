//! Running a lowering on a few rows at a time, so that its passes find them in the cache.

use smallvec::SmallVec;

use crate::backend::{Engine, HostBackend, Input, Op, OpKind, Output};
use crate::{Layout, Result};

/// A composite on the host, cut into blocks of whole rows; see [`Op::row_blocks`].
#[derive(Debug)]
pub struct RowBlocks<'a> {
    kind: OpKind<'a>,
    inputs: &'a [Input<'a>],
    /// Each with whether it holds values.
    outputs: SmallVec<[(&'a Input<'a>, bool); 4]>,
    /// The axes up to the one that is cut. A block takes one index of each of the others.
    shape: &'a [usize],
    /// How many pieces that axis is cut into.
    pieces: usize,
    bytes: usize,
}

// SAFETY: the blocks only name host memory. Reaching it is unsafe, and different blocks write apart.
unsafe impl Sync for RowBlocks<'_> {}

impl Op<'_> {
    /// Cuts a composite into blocks of about so many `bytes`, or of one row where that is longer. A row
    /// is all that goes into one reduction. The blocks depend on nothing but the operands and `bytes`.
    ///
    /// A host backend can then have each block lowered, on any thread, instead of declining the whole.
    /// The answer is `None` off the host, where the lowering is not by rows, and where the rows are
    /// interleaved in memory.
    pub fn row_blocks(&self, bytes: usize) -> Option<RowBlocks<'_>> {
        let rank = self.output.layout().rank();
        let kept = match self.kind {
            OpKind::Rows { .. } => rank - 1,
            OpKind::Softmax { axes, .. } => rank - axes,
            OpKind::Variance { .. } | OpKind::Norm { .. } | OpKind::LogSumExp { .. } => rank,
            _ => return None,
        };
        let row_bytes =
            |it: &Input<'_>| it.shape()[kept..].iter().product::<usize>() * it.dtype().size();
        let is_interleaved = |it: &Input<'_>| {
            let moves = |&(len, stride): &(usize, isize)| len > 1 && stride != 0;
            let fastest = it.layout().axes().enumerate().filter(|(_, axis)| moves(axis));
            let fastest = fastest.min_by_key(|(_, (_, stride))| stride.unsigned_abs());
            it.layout().axes().skip(kept).any(|it| moves(&it))
                && fastest.is_some_and(|it| it.0 < kept)
        };
        let all = || self.inputs.iter().chain(self.outputs().map(Output::as_input));
        if !self.is_on_host() || all().any(is_interleaved) {
            return None;
        }
        let (mut shape, mut slab) = (&self.output.shape()[..kept], all().map(row_bytes).max()?);
        while let [before @ .., last] = shape
            && !before.is_empty()
            && slab.saturating_mul(*last) <= bytes
        {
            (shape, slab) = (before, slab * last);
        }
        let len = *shape.last()?;
        let pieces = len.div_ceil((bytes / slab).max(1));
        let outputs = self.outputs().map(|it| (it.as_input(), it.is_initialised())).collect();
        let bytes = slab * len.div_ceil(pieces);
        Some(RowBlocks { kind: self.kind, inputs: self.inputs, outputs, shape, pieces, bytes })
    }
}

impl RowBlocks<'_> {
    /// How many blocks there are: at least one.
    pub fn count(&self) -> usize {
        self.shape[..self.shape.len() - 1].iter().product::<usize>() * self.pieces
    }

    /// The bytes that the largest operand has in the largest block.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Writes one block of each output, by handing simpler operations to `backend`. Once every block
    /// is done, the outputs may be [declared written](Output::assume_written).
    ///
    /// # Safety
    /// No block is lowered twice, and the outputs are not otherwise used meanwhile.
    ///
    /// # Errors
    /// Memory ran out, or the backend failed.
    ///
    /// # Panics
    /// There is no such block.
    pub unsafe fn lower(&self, backend: &impl HostBackend, block: usize) -> Result<()> {
        // SAFETY: the caller makes the same promises.
        unsafe { self.lower_on(backend, block) }
    }

    unsafe fn lower_on(&self, engine: &dyn Engine, block: usize) -> Result<()> {
        assert!(block < self.count(), "there is no block {block}");
        let narrow = |whole: &Layout| {
            let (cut, piece) = (self.shape.len() - 1, block % self.pieces);
            let (each, longer) = (self.shape[cut] / self.pieces, self.shape[cut] % self.pieces);
            let start = piece * each + piece.min(longer);
            let mut layout = whole.narrowed(cut, start, each + usize::from(piece < longer));
            let mut left = block / self.pieces;
            for axis in (0..cut).rev() {
                (layout, left) =
                    (layout.narrowed(axis, left % self.shape[axis], 1), left / self.shape[axis]);
            }
            layout
        };
        let inputs: SmallVec<[_; 8]> =
            self.inputs.iter().map(|it| it.with_layout(narrow(it.layout()))).collect();
        // SAFETY: these are the outputs' elements of this block, which nothing else is using.
        let mut outputs = self.outputs.iter().map(|&(whole, has_values)| unsafe {
            Output::new(whole.with_layout(narrow(whole.layout())), has_values)
        });
        let output = outputs.next().expect("there is an output");
        let others: SmallVec<[_; 3]> = outputs.collect();
        let op = Op { kind: self.kind, inputs: &inputs, output, others: &others };
        super::run(engine, &op).expect("it is a composite").map(drop)
    }
}
