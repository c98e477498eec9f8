//! Plane rotations.

use faer::MatMut;
use faer::reborrow::ReborrowMut;

use crate::matrix::column_mut;

#[derive(Clone, Copy)]
pub(super) struct Rotation {
    pub cos: f64,
    pub sin: f64,
}

impl Rotation {
    pub(super) const NONE: Self = Self { cos: 1.0, sin: 0.0 };

    /// The rotation that turns `(x, y)` into `(length, 0)`, and that length. Neither may be huge.
    #[inline(always)]
    pub(super) fn onto_axis(x: f64, y: f64) -> (Self, f64) {
        /// Lifts any number to where its square has full precision.
        const LIFT: f64 = 1e180;
        if y == 0.0 {
            return (Self::NONE, x);
        }
        let (lifted, unit) = match x * x + y * y < 1e-290 {
            true => ([x * LIFT, y * LIFT], 1.0 / LIFT),
            false => ([x, y], 1.0),
        };
        let [x, y] = lifted;
        let length = (x * x + y * y).sqrt();
        (Self { cos: x / length, sin: y / length }, length * unit)
    }

    #[inline(always)]
    pub(super) fn of(self, x: f64, y: f64) -> (f64, f64) {
        (self.cos * x + self.sin * y, self.cos * y - self.sin * x)
    }

    /// Rotates each row's pair of elements in two columns of a column-major matrix.
    #[inline(always)]
    pub(super) fn apply(self, mat: &mut MatMut<'_, f64>, x: usize, y: usize) {
        let (x, y) = mat.rb_mut().two_cols_mut(x, y);
        for (x, y) in column_mut(x.as_mat_mut(), 0).iter_mut().zip(column_mut(y.as_mat_mut(), 0)) {
            (*x, *y) = self.of(*x, *y);
        }
    }
}
