//! The engine against the reference kernels, and against faults that other libraries have shipped.

mod maps;
mod products;
mod reductions;
mod samples;
mod threads;
mod traps;
