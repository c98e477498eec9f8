//! The engine against the reference kernels, and against faults that other libraries have shipped.

mod conformance;
mod extremes;
#[cfg(unix)]
mod fork;
#[cfg(feature = "fft")]
mod fourier;
mod fusion;
mod indexing;
mod joins;
mod layers;
mod long_expressions;
mod maps;
mod model;
mod ordering;
mod products;
mod random;
mod reductions;
mod same_bits;
mod samples;
mod short;
mod traps;
