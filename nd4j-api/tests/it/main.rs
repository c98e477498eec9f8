//! The array API, on the reference backend.

mod arithmetic;
#[cfg(feature = "arrow")]
mod arrow;
mod awkward;
#[cfg(any(feature = "formats", feature = "serde"))]
mod bits;
mod closeness;
mod closures;
mod complex;
mod creation;
#[cfg(any(feature = "formats", feature = "serde"))]
mod damage;
#[cfg(feature = "dlpack")]
mod dlpack;
#[cfg(feature = "serde")]
mod encoding;
#[cfg(feature = "formats")]
mod formats;
mod fourier;
mod inference;
#[cfg(feature = "ndarray")]
mod interop;
mod ownership;
mod parts;
mod printing;
mod products;
mod random;
mod reductions;
mod transforms;
mod views;
