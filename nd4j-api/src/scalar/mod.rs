//! Functions of single numbers that the standard library lacks, or computes carelessly.

mod class;
pub(crate) mod complex;
pub(crate) mod gamma;
pub(crate) mod real;

pub use class::{Bitwise, ComplexNumber, Float, Inexact, Integer, Number, Ordered, RealNumber};
