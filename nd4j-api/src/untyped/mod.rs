//! Arrays and expressions with their types erased, so that the work on them is compiled once.

mod bundle;
mod excerpt;
mod flatten;
mod graph;
pub(crate) mod lazy;
mod owned;
mod recording;
pub(crate) mod transfer;

pub(crate) use bundle::Bundle;
pub(crate) use excerpt::{Excerpt, Values};
pub(crate) use graph::{Graph, Term, interleave};
pub(crate) use lazy::Lazy;
pub(crate) use owned::Owned;
pub(crate) use recording::Owner;
