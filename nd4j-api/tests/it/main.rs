//! The array API, on the reference backend.

mod arithmetic;
mod ownership;
mod reductions;
mod views;
