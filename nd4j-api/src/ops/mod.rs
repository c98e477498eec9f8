//! The operations on arrays, as extension traits of [`INDArray`](crate::INDArray), by topic.
//!
//! Every array has all of them, and the [`prelude`](crate::prelude) brings them into scope. A method
//! that returns no `Result` can fail only when memory runs out, a device fails, or
//! [`strict`](crate::backend::strict) mode forbids a fallback; it then panics. Those same causes are
//! errors of every method that does return one.
//!
//! An [`Operand`](crate::Operand) may be a number, an array, a view or an expression, by value or by
//! reference. Products and distances borrow their second array: `a.matmul(&b.t())`.

pub(crate) mod assert_close;
mod chain;
mod close;
mod closures;
mod complex;
mod contract;
mod convolve;
mod copies;
mod curves;
mod distance;
mod einsum;
mod elementwise;
mod evaluate;
pub(crate) mod fourier;
mod histogram;
pub(crate) mod index_array;
mod indexing;
mod join;
mod logic;
pub(crate) mod matmul;
mod nan;
mod operators;
mod pad;
mod parts;
mod positions;
mod products;
mod quantile;
mod random;
mod rearrange;
mod reduce;
pub(crate) mod scan;
mod segments;
pub(crate) mod selection;
mod sets;
pub(crate) mod sort;
mod split;
mod statistics;
pub(crate) mod stored;
mod transforms;
mod typed;
mod update;
mod views;

pub use crate::nn::{
    Activations, Attend, Attention, AttentionGradients, Conv, ConvLayers, Layers, Losses, Norm,
    NormGradients, Normalization, Packed, Pair, Pool, Pooling, Weight,
};
pub use chain::multi_dot;
pub use close::Closeness;
pub use closures::Closures;
pub use complex::IComplexNDArray;
pub use convolve::{Convolution, ConvolveMode};
pub use copies::Copies;
pub use curves::Curves;
pub use distance::{Distances, Metric};
pub use einsum::einsum;
pub use elementwise::{Elementwise, ElementwiseMut};
pub use fourier::{FftAxes, FftNorm, Fourier};
pub use histogram::{Bins, ClosedSide, Histograms};
pub use index_array::IndexArray;
pub use indexing::{Indexing, IndexingMut};
pub use join::{AsArray, MeshIndexing, concat, hstack, meshgrid, stack, vstack};
pub use logic::Logic;
pub use matmul::{Matmul, Narrow};
pub use nan::NanReductions;
pub use pad::PadMode;
pub use parts::{Parts, PartsIter, PartsMut};
pub use positions::{Positions, ravel_multi_index};
pub use products::Products;
pub use quantile::{QuantileMethod, Quantiles};
pub use random::Randomize;
pub use rearrange::Rearrange;
pub use reduce::Reductions;
pub use scan::Scans;
pub use segments::Segments;
pub use sets::{Sets, Unique};
pub use sort::{SearchSide, Sorting, SortingMut};
pub use split::Splits;
pub use statistics::Statistics;
pub use transforms::Transforms;
pub use update::{ArrayTuple, ExprTuple, Updates};
pub use views::{Views, ViewsMut};
