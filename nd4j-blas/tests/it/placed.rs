//! Matrices laid out in every way, in memory whose gaps are watched.

use nd4j_blas::Layout;
use nd4j_blas::prelude::*;

use crate::model::Model;

/// The step between neighbours on the fast axis, the padding of the slow one, and whether the slow
/// one runs backwards. Each comes in both orders.
const PATTERNS: [(isize, isize, bool); 6] =
    [(1, 0, false), (1, 3, false), (2, 1, false), (1, 0, true), (-1, 2, false), (-3, 0, true)];

pub(crate) const LAYOUTS: usize = 2 * PATTERNS.len();

/// Large enough to spoil any result that it is read into.
const GAP: f64 = 1e30;

pub(crate) struct Placed<T> {
    pub memory: Vec<T>,
    layout: Layout,
}

impl<T: BlasElement> Placed<T> {
    pub(crate) fn new(model: &Model, layout: usize) -> Self {
        let ((step, padding, backwards), by_rows) =
            (PATTERNS[layout / 2], layout.is_multiple_of(2));
        let shape = [model.rows, model.cols];
        let pitch = shape[usize::from(by_rows)] as isize * step.abs() + padding;
        let slow = if backwards { -pitch } else { pitch };
        let strides = if by_rows { [slow, step] } else { [step, slow] };
        let below =
            |axis: usize| shape[axis].saturating_sub(1) * strides[axis].min(0).unsigned_abs();
        let layout = Layout::new(shape, &strides, 2 + below(0) + below(1)).unwrap();
        let mut memory = vec![GAP.cast(); layout.span().end + 2];
        layout.offsets().zip(model.values()).for_each(|(at, x)| memory[at] = x.cast());
        Self { memory, layout }
    }

    pub(crate) fn anyhow(model: &Model) -> Self {
        Self::new(model, fastrand::usize(..LAYOUTS))
    }

    pub(crate) fn view(&self) -> ArrayView<'_, T> {
        ArrayView::from_layout(self.layout.clone(), &self.memory).unwrap()
    }

    pub(crate) fn view_mut(&mut self) -> ArrayViewMut<'_, T> {
        ArrayViewMut::from_layout(self.layout.clone(), &mut self.memory).unwrap()
    }

    /// The elements, once it is checked that nothing else was written.
    #[track_caller]
    pub(crate) fn read(&self) -> Model {
        let mut gaps = self.memory.clone();
        self.layout.offsets().for_each(|at| gaps[at] = GAP.cast());
        assert!(gaps.iter().all(|&x| x == GAP.cast()), "a gap of {:?} was written", self.layout);
        Model::of(&self.view())
    }
}
