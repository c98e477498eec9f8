//! Functions of single numbers that the standard library lacks, or computes carelessly.

pub(crate) mod complex;
pub(crate) mod gamma;
pub(crate) mod real;
