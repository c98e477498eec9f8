//! The engine against the reference kernels, and against faults that other libraries have shipped.

mod conformance;
mod extremes;
#[cfg(unix)]
mod fork;
#[cfg(feature = "fft")]
mod fourier;
mod indexing;
mod joins;
mod maps;
mod model;
mod ordering;
mod products;
mod random;
mod reductions;
mod samples;
mod short;
mod threads;
mod traps;
