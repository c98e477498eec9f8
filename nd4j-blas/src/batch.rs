//! Working through a batch of matrices, and collecting the results.

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef};
use nd4j_api::{Error, INDArray, Layout, Order, Result, broadcast_shapes};
use nd4j_buffer::{Buffer, Element};
use nd4j_cpu::Array;
use smallvec::SmallVec;

use crate::BlasElement;
use crate::element::{is_finite, max_exponent, shift};
use crate::error::Outcome;
use crate::matrix::{Scratch, check_finite, shifted, writable};
use crate::provider::Routines;
use crate::share::{MOVE, try_for_each};
use crate::strided::{Stack, Strided};

type Shape = SmallVec<[usize; 6]>;

/// One operation on one batch.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub op: &'static str,
    pub shape: &'a [usize],
    /// The work at each position, or 0 if positions are not to be shared among threads.
    pub work: usize,
}

impl Batch<'_> {
    /// Lets threads share out the batch, if its matrices are too small to occupy them singly.
    pub(crate) fn shared<T>(self, routines: Routines<T>, [m, n]: [usize; 2]) -> Self {
        /// Below this, faer stays on one thread.
        const LARGEST: usize = 200 * 200 * 200;
        /// The checks and scratch of even the smallest matrix: about 0.3 µs.
        const SETUP: usize = 8 << 10;
        let work = m.saturating_mul(n).saturating_mul(m.min(n) + 4 * MOVE);
        let is_shared = work <= LARGEST && !routines.0.has_own_threads();
        Self { work: if is_shared { SETUP + work } else { 0 }, ..self }
    }

    /// Calls `body` with each position and its share of `results`, and says which matrix failed. It
    /// does nothing if `size` is 0: a batch of empty matrices can be too long to walk.
    pub(crate) fn fill<Item>(
        self,
        size: usize,
        results: impl ExactSizeIterator<Item = Item> + Send,
        body: impl Fn(usize, Item) -> Outcome + Sync,
    ) -> Result<()> {
        if size == 0 {
            return Ok(());
        }
        try_for_each(results, self.work, &body)
            .map_err(|(i, fault)| fault.at(self.op, self.shape, i))
    }

    /// A row-major matrix for each position, each of which `body` is given as zeros.
    pub(crate) fn matrices<T: Element>(
        self,
        sides: [usize; 2],
        body: impl Fn(usize, MatMut<'_, T>) -> Outcome + Sync,
    ) -> Result<Array<T>> {
        let mut results = self.results(&sides)?;
        self.fill(results.runs.size, results.matrices(), body)?;
        Ok(results.finish())
    }

    /// The same, for a vector.
    pub(crate) fn vectors<T: Element>(
        self,
        len: usize,
        body: impl Fn(usize, &mut [T]) -> Outcome + Sync,
    ) -> Result<Array<T>> {
        let mut results = self.results(&[len])?;
        self.fill(len, results.runs(), body)?;
        Ok(results.finish())
    }

    /// Zeros of shape `tail` for each position, in row-major order.
    pub(crate) fn results<T: Element>(self, tail: &[usize]) -> Result<Results<T>> {
        let shape: Shape = self.shape.iter().chain(tail).copied().collect();
        let layout =
            Layout::dense(&shape[..], Order::RowMajor).map_err(|error| error.within(self.op))?;
        Ok(Results { runs: self.runs(product(tail))?, layout, column_major: false })
    }

    /// `size` zeros for each position, which are not to become an array.
    pub(crate) fn runs<T: Element>(self, size: usize) -> Result<Runs<T>> {
        let count = product(self.shape);
        let zeros = Buffer::zeros(count.saturating_mul(size));
        Ok(Runs { buffer: zeros.map_err(|cause| Error::new(self.op, cause))?, count, size })
    }

    /// A matrix of zeros for each position, each in column-major order.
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
        value: impl Fn(usize) -> Outcome<T> + Sync,
    ) -> Result<Array<T>> {
        let mut results = self.results(&[])?;
        self.fill(1, results.runs(), |i, run| value(i).map(|value| run[0] = value))?;
        Ok(results.finish())
    }
}

fn product(lens: &[usize]) -> usize {
    lens.iter().fold(1, |all, &len| len.saturating_mul(all))
}

/// A buffer that is being filled, one position of a batch at a time.
pub(crate) struct Runs<T> {
    pub buffer: Buffer<T>,
    /// The positions.
    count: usize,
    /// The elements at each position.
    size: usize,
}

impl<T: Element> Runs<T> {
    pub(crate) fn each(&mut self) -> impl ExactSizeIterator<Item = &mut [T]> + Send {
        let (mut rest, size) = (writable(&mut self.buffer), self.size);
        (0..self.count).map(move |_| rest.split_off_mut(..size).expect("each position has a run"))
    }
}

/// The same, for an array.
pub(crate) struct Results<T> {
    runs: Runs<T>,
    layout: Layout,
    column_major: bool,
}

impl<T: Element> Results<T> {
    /// The results at each position.
    pub(crate) fn runs(&mut self) -> impl ExactSizeIterator<Item = &mut [T]> + Send {
        self.runs.each()
    }

    /// The same, for a shape that ends in two axes of a matrix.
    pub(crate) fn matrices(&mut self) -> impl ExactSizeIterator<Item = MatMut<'_, T>> + Send {
        let &[rows, cols] = self.layout.shape().last_chunk().expect("the results are matrices");
        let column_major = self.column_major;
        self.runs().map(move |run| match column_major {
            true => MatMut::from_column_major_slice_mut(run, rows, cols),
            false => MatMut::from_row_major_slice_mut(run, rows, cols),
        })
    }

    pub(crate) fn finish(self) -> Array<T> {
        Array::from_buffer(self.runs.buffer, self.layout).expect("the layout is the buffer's own")
    }
}

/// The elements of finished, row-major [`Results`].
pub(crate) fn elements<T: Element>(results: &Array<T>) -> &[T] {
    results.as_slice().expect("results are dense")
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

    /// [`apply`](Self::apply), for solvers. A sum on the way may overflow when the solution does not, so a
    /// column that is not finite is found again from a smaller right-hand side.
    pub(crate) fn solve<T: BlasElement>(
        self,
        b: Strided<'_, T>,
        body: impl Fn(usize, MatRef<'_, T>, MatMut<'_, T>) -> Outcome + Sync,
    ) -> Result<Array<T>> {
        self.apply(b, |i, b, mut x| {
            body(i, b, x.rb_mut())?;
            if check_finite(x.rb(), None).is_ok() {
                return Ok(());
            }
            let (margin, mut again) =
                (max_exponent::<T>() / 2, Scratch::zeros(x.ncols(), x.nrows())?);
            let mut again = again.as_mut().transpose_mut();
            body(i, shifted(b, -margin, &mut None)?, again.rb_mut())?;
            for (x, again) in x.col_iter_mut().zip(again.rb().col_iter()) {
                if !x.rb().iter().all(|&x| is_finite(x)) {
                    x.iter_mut()
                        .zip(again.iter())
                        .for_each(|(x, &again)| *x = shift(again, margin));
                }
            }
            Ok(())
        })
    }

    /// Calls `body` with a position in this batch, a matrix of `b` and the zeros that are to be their
    /// result, which are never empty. The two batches broadcast, and a `b` of rank 1 is a column.
    pub(crate) fn apply<T: Element>(
        self,
        b: Strided<'_, T>,
        body: impl Fn(usize, MatRef<'_, T>, MatMut<'_, T>) -> Outcome + Sync,
    ) -> Result<Array<T>> {
        let Batch { op, shape: own, work } = self.batch;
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
        let mut results = Batch { shape: common, ..self.batch }.results(&tail)?;
        if results.runs.size > 0 {
            try_for_each(results.runs(), work, &|i, run| {
                let x = MatMut::from_row_major_slice_mut(run, self.to.unwrap_or(1), b.cols());
                body(source(own, common, i), b.get(source(b.batch, common, i)), x)
            })
            .map_err(|(i, fault)| fault.at(op, own, source(own, common, i)))?;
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
        Batch { op, shape: self.batch, work: 0 }
    }
}
