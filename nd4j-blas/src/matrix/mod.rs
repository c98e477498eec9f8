//! Single matrices, as the providers take them. faer's views carry the pointers and strides.

mod elements;
mod range;
mod scratch;

use faer::MatRef;

pub(crate) use elements::*;
pub(crate) use range::{excess, peak, shift_all, shifted};
pub(crate) use scratch::{Scratch, writable};

use crate::element::is_complex;
use crate::error::Outcome;
use crate::{BlasElement, Diagonal, LinalgErrorKind, Triangle};

/// A matrix that is read, perhaps as its conjugate.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a, T> {
    pub mat: MatRef<'a, T>,
    /// Never set for a real type.
    pub conj: bool,
}

impl<'a, T> From<MatRef<'a, T>> for Input<'a, T> {
    fn from(mat: MatRef<'a, T>) -> Self {
        Self { mat, conj: false }
    }
}

impl<T: BlasElement> Input<'_, T> {
    pub(crate) fn transposed(self) -> Self {
        Self { mat: self.mat.transpose(), ..self }
    }

    pub(crate) fn conj_if(self, wanted: bool) -> Self {
        Self { conj: self.conj ^ (wanted && is_complex::<T>()), ..self }
    }

    pub(crate) fn adjoint(self) -> Self {
        self.transposed().conj_if(true)
    }
}

pub(crate) fn adjoint<T: BlasElement>(mat: MatRef<'_, T>) -> Input<'_, T> {
    Input::from(mat).adjoint()
}

/// One triangle of a square matrix, with zeros in the other.
#[derive(Clone, Copy)]
pub(crate) struct Triangular<'a, T> {
    pub input: Input<'a, T>,
    pub triangle: Triangle,
    pub diagonal: Diagonal,
}

impl<'a, T: BlasElement> Triangular<'a, T> {
    pub(crate) fn new(mat: MatRef<'a, T>, triangle: Triangle) -> Self {
        Self { input: mat.into(), triangle, diagonal: Diagonal::Stored }
    }

    pub(crate) fn unit_lower(mat: MatRef<'a, T>) -> Self {
        Self { input: mat.into(), triangle: Triangle::Lower, diagonal: Diagonal::Unit }
    }

    pub(crate) fn transposed(self) -> Self {
        Self { input: self.input.transposed(), triangle: self.triangle.transposed(), ..self }
    }

    pub(crate) fn adjoint(self) -> Self {
        Self { input: self.input.conj_if(true), ..self }.transposed()
    }

    /// What is left without the first `start` rows and columns.
    pub(crate) fn trailing(self, start: usize) -> Self {
        Self { input: Input { mat: self.input.mat.get(start.., start..), ..self.input }, ..self }
    }

    pub(crate) fn check_pivots(self) -> Outcome {
        let mat = self.input.mat;
        let pivots = if self.diagonal == Diagonal::Stored { mat.nrows() } else { 0 };
        match (0..pivots).find(|&i| mat[(i, i)] == T::ZERO) {
            Some(pivot) => Err(LinalgErrorKind::Singular { pivot }.into()),
            None => Ok(()),
        }
    }
}

/// What a triangular matrix is used for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Multiply,
    Solve,
}

/// How a square matrix follows from one triangle of it.
#[derive(Clone, Copy)]
pub(crate) struct Mirror {
    pub triangle: Triangle,
    /// Whether the other triangle is conjugated, and the diagonal real.
    pub hermitian: bool,
}
