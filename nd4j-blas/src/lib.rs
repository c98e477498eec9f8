//! BLAS and matrix decompositions on any array view.
