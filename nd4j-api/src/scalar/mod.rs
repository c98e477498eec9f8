//! Functions of single numbers that the standard library lacks, or computes carelessly.

mod class;
pub(crate) mod complex;
pub(crate) mod gamma;
pub(crate) mod incomplete;
pub(crate) mod real;
pub(crate) mod saddle;
pub(crate) mod special;

pub use class::{Bitwise, ComplexNumber, Float, Inexact, Integer, Number, Ordered, RealNumber};
