//! The engine against the reference kernels, and against faults that other libraries have shipped.

mod indexing;
mod joins;
mod maps;
mod model;
mod ordering;
mod products;
mod reductions;
mod samples;
mod threads;
mod traps;
