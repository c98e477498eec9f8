//! Working through a batch of matrices, and collecting the results.

use faer::{MatMut, MatRef};

use nd4j_api::{Error, INDArray, Layout, Order, Result, broadcast_shapes};
use nd4j_buffer::{Buffer, Element};
use nd4j_cpu::Array;
use smallvec::SmallVec;

use crate::error::Outcome;
use crate::matrix::writable;
use crate::strided::{Stack, Strided};

type Shape = SmallVec<[usize; 6]>;

/// One operation on one batch.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub op: &'static str,
    pub shape: &'a [usize],
}

impl Batch<'_> {
    /// Calls `body` with each position, and says which matrix failed.
    pub(crate) fn each(self, mut body: impl FnMut(usize) -> Outcome) -> Result<()> {
        (0..self.shape.iter().product())
            .try_for_each(|i| body(i).map_err(|fault| fault.at(self.op, self.shape, i)))
    }

    /// The same, unless `size` is 0: a batch of empty matrices can be too long to walk.
    pub(crate) fn each_of_size(
        self,
        size: usize,
        body: impl FnMut(usize) -> Outcome,
    ) -> Result<()> {
        if size == 0 { Ok(()) } else { self.each(body) }
    }

    /// Zeros of shape `tail` for each position, in row-major order.
    pub(crate) fn results<T: Element>(self, tail: &[usize]) -> Result<Results<T>> {
        let shape: Shape = self.shape.iter().chain(tail).copied().collect();
        let layout =
            Layout::dense(&shape[..], Order::RowMajor).map_err(|error| error.within(self.op))?;
        let buffer = Buffer::zeros(layout.len()).map_err(|cause| Error::new(self.op, cause))?;
        Ok(Results { buffer, layout, size: tail.iter().product(), column_major: false })
    }

    /// A matrix of zeros for each position, each in the column-major order that kernels work in.
    pub(crate) fn factors<T: Element>(self, rows: usize, cols: usize) -> Result<Results<T>> {
        let results = self.results(&[cols, rows])?;
        let mut shape = Shape::from_slice(results.layout.shape());
        let mut strides = SmallVec::<[isize; 6]>::from_slice(results.layout.strides());
        shape.swap(self.shape.len(), self.shape.len() + 1);
        strides.swap(self.shape.len(), self.shape.len() + 1);
        Ok(Results { layout: Layout::new(&shape[..], &strides, 0)?, column_major: true, ..results })
    }

    /// An array of one value for each position.
    pub(crate) fn map<T: Element>(
        self,
        mut value: impl FnMut(usize) -> Outcome<T>,
    ) -> Result<Array<T>> {
        let mut results = self.results(&[])?;
        self.each(|i| value(i).map(|value| results.run(i)[0] = value))?;
        Ok(results.finish())
    }
}

/// An array that is being filled, one position of a batch at a time.
pub(crate) struct Results<T> {
    buffer: Buffer<T>,
    layout: Layout,
    /// The elements at each position.
    size: usize,
    column_major: bool,
}

impl<T: Element> Results<T> {
    pub(crate) fn run(&mut self, position: usize) -> &mut [T] {
        &mut writable(&mut self.buffer)[position * self.size..][..self.size]
    }

    /// The results at `position`, for a shape that ends in two axes of a matrix.
    pub(crate) fn matrix(&mut self, position: usize) -> MatMut<'_, T> {
        let &[rows, cols] = self.layout.shape().last_chunk().expect("the results are matrices");
        match self.column_major {
            true => MatMut::from_column_major_slice_mut(self.run(position), rows, cols),
            false => MatMut::from_row_major_slice_mut(self.run(position), rows, cols),
        }
    }

    pub(crate) fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }

    pub(crate) fn finish(self) -> Array<T> {
        Array::from_buffer(self.buffer, self.layout).expect("the layout is the buffer's own")
    }
}

/// The elements of finished, row-major [`Results`].
pub(crate) fn elements<T: Element>(results: &Array<T>) -> &[T] {
    results.as_slice().expect("results are dense")
}

/// Those at one position, for results that have one axis after the batch.
pub(crate) fn run_of<T: Element>(results: &Array<T>, position: usize) -> &[T] {
    let len = results.shape()[results.rank() - 1];
    &elements(results)[position * len..][..len]
}

/// What is applied to right-hand sides: a batch of linear maps.
#[derive(Clone, Copy)]
pub(crate) struct Maps<'a> {
    pub batch: Batch<'a>,
    /// The shape by which an error names the caller's left operand, after the batch.
    pub tail: &'a [usize],
    /// The rows of a right-hand side.
    pub from: usize,
    /// The rows of a result, or `None` for one row that is no axis of the result.
    pub to: Option<usize>,
}

impl<'a> Maps<'a> {
    /// The maps that solve with matrices of these sides.
    pub(crate) fn solving(batch: Batch<'a>, sides: &'a [usize; 2]) -> Self {
        Self { batch, tail: sides, from: sides[0], to: Some(sides[1]) }
    }

    /// Calls `body` with a position in this batch, a matrix of `b` and the zeros that are to be their
    /// result, which are never empty. The two batches broadcast, and a `b` of rank 1 is a column.
    pub(crate) fn apply<T: Element>(
        self,
        b: Strided<'_, T>,
        mut body: impl FnMut(usize, MatRef<'_, T>, MatMut<'_, T>) -> Outcome,
    ) -> Result<Array<T>> {
        let Batch { op, shape: own } = self.batch;
        let b = b.stack_or_column(op)?;
        let refuse = |rule| Error::mismatch(op, &[own, self.tail].concat(), b.whole.shape, rule);
        if b.rows() != self.from {
            return Err(refuse(format!(
                "the second needs {} rows, and has {}",
                self.from,
                b.rows()
            )));
        }
        let widened;
        let common = match (own, b.batch) {
            (shape, []) | ([], shape) => shape,
            (own, other) if own == other => own,
            (own, other) => {
                let shapes = broadcast_shapes(&[own, other]);
                widened = shapes.map_err(|_| refuse("the batches do not broadcast".into()))?;
                &widened
            }
        };
        let tail: Shape =
            self.to.into_iter().chain((b.whole.shape.len() > 1).then(|| b.cols())).collect();
        let mut results = Batch { op, shape: common }.results(&tail)?;
        for i in 0..results.buffer.len().checked_div(results.size).unwrap_or(0) {
            let position = source(own, common, i);
            let x =
                MatMut::from_row_major_slice_mut(results.run(i), self.to.unwrap_or(1), b.cols());
            body(position, b.get(source(b.batch, common, i)), x)
                .map_err(|fault| fault.at(op, own, position))?;
        }
        Ok(results.finish())
    }
}

/// The position in `shape` that broadcasts to `position` in `common`.
fn source(shape: &[usize], common: &[usize], mut position: usize) -> usize {
    let (mut source, mut step) = (0, 1);
    for (&len, &widened) in shape.iter().rev().zip(common.iter().rev()) {
        source += position % widened % len * step;
        (position, step) = (position / widened, step * len);
    }
    source
}

impl<'a, T> Stack<'a, T> {
    pub(crate) fn batch(&self, op: &'static str) -> Batch<'a> {
        Batch { op, shape: self.batch }
    }
}
