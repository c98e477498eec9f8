//! The array API, on the reference backend.

mod arithmetic;
#[cfg(any(feature = "formats", feature = "serde"))]
mod bits;
#[cfg(any(feature = "formats", feature = "serde"))]
mod damage;
#[cfg(feature = "serde")]
mod encoding;
#[cfg(feature = "formats")]
mod formats;
#[cfg(feature = "ndarray")]
mod interop;
mod ownership;
mod reductions;
mod views;
