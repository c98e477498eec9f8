//! The innermost loops of maps and reductions, as function pointers chosen for a vector level.

mod convert;
mod copy;
mod elementwise;
mod fold;
mod guarded;
mod magnitude;
mod position;
mod quotient;
mod reducer;
mod runs;
mod stream;
#[cfg(target_arch = "x86_64")]
mod streaming;
#[cfg(target_arch = "x86_64")]
mod transpose;

pub(crate) use copy::{Copier, Plane, Transfer, copier};
pub(crate) use elementwise::{betainc, cast, map, select};
pub(crate) use reducer::{Columns, Merge, Partial, Reducer, Rows, Runs};
pub(crate) use stream::{LINE, end_streaming, prefetch, stream};
