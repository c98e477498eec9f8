//! Files of arrays. Each format is a feature, and `formats` turns on the first five.
//!
//! | Feature | Files | Read with | Write with |
//! | --- | --- | --- | --- |
//! | [`npy`] | NumPy's `.npy` | [`ReadArray`] | [`WriteArray`] |
//! | [`table`] | CSV, TSV, columns between spaces | [`ReadArray`], [`table::TableReader`] | [`WriteArray`], [`table::TableWriter`] |
//! | [`nd4j`] | ND4J's binary and text | [`ReadArray`] | [`WriteArray`] |
//! | [`npz`] | NumPy's `.npz` | [`npz::Npz`] | [`NamedArrays`] |
//! | [`safetensors`] | `.safetensors` | [`safetensors::SafeTensors`] | [`NamedArrays`] |
//! | `bincode` | the serde encoding, as bytes | `Bincode` | `Bincode` |
//! | `io` | any other | | [`write_atomically`] |
//!
//! No reader trusts a size that a file claims: memory is set aside only for bytes that are there.
//! What is wrong with a file is a [`FormatError`], inside an error that names the path.

// What formats share is there whichever of them are on.
#![cfg_attr(not(feature = "formats"), allow(dead_code, unused_imports))]
#![cfg_attr(not(feature = "formats"), allow(rustdoc::broken_intra_doc_links))]

#[cfg(any(feature = "npz", feature = "safetensors"))]
mod archive;
mod binary;
#[cfg(feature = "bincode")]
mod bincode;
mod error;
mod file;
mod foreign;
#[cfg(any(feature = "npz", feature = "safetensors"))]
mod named;
#[cfg(feature = "nd4j")]
pub mod nd4j;
#[cfg(feature = "npy")]
pub mod npy;
#[cfg(feature = "npz")]
pub mod npz;
#[cfg(any(feature = "nd4j", feature = "table"))]
mod number;
mod read;
#[cfg(feature = "safetensors")]
pub mod safetensors;
mod stored;
#[cfg(feature = "table")]
pub mod table;
mod write;

#[cfg(feature = "bincode")]
pub use self::bincode::Bincode;
pub use error::FormatError;
pub use file::write_atomically;
#[doc(hidden)]
pub use foreign::check_downloaded;
#[cfg(any(feature = "npz", feature = "safetensors"))]
pub use named::NamedArrays;
pub use nd4j_buffer::Access;
pub use read::ReadArray;
pub use write::WriteArray;
