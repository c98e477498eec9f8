//! The methods that read one array.

#[cfg(feature = "npy")]
use std::fs::File;
use std::io::Read;
use std::path::Path;

#[cfg(feature = "npy")]
use nd4j_buffer::Access;

use super::stored::Target;
use super::*;
use crate::Result;

/// Reads an [`NdArray`](crate::NdArray) or an [`AnyArray`](crate::AnyArray) from a path or, with the
/// methods that end in `_from`, from any reader. The trait is sealed.
///
/// A binary file's elements are never converted: to take whatever type it has, read an `AnyArray`.
/// The array keeps the file's memory order. A binary reader stops at the array's last byte, so
/// that several can be read from one stream.
///
/// ```
/// # use nd4j_api::doctest::*;
/// # #[cfg(feature = "npy")] {
/// let mut stream = Vec::new();
/// array![1_u8, 2].write_npy_to(&mut stream)?;
/// array![0.5_f32].write_npy_to(&mut stream)?;
///
/// let mut reader = &stream[..];
/// assert_eq!(Array::<u8>::read_npy_from(&mut reader)?, array![1, 2]);
/// let error = Array::<f64>::read_npy_from(&mut reader).unwrap_err();
/// assert_eq!(error.to_string(), "read_npy: the elements are f32, not f64");
/// # }
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    note = "name the array's type, as in `Array<f32>`, or `AnyArray<Cpu>`"
)]
pub trait ReadArray: Target {
    /// Reads a NumPy [`.npy`](super::npy) file.
    ///
    /// # Errors
    /// The file cannot be read, is malformed or truncated, holds no plain numbers, or holds another
    /// element type.
    #[cfg(feature = "npy")]
    #[doc(alias("load", "createFromNpyFile"))]
    fn read_npy(path: impl AsRef<Path>) -> Result<Self> {
        stored::read_path("read_npy", path.as_ref(), |mut file| {
            Self::from_stored(npy::read(binary::Input::of_file(&mut file)?, Self::DTYPE)?)
        })
    }

    /// Reads a NumPy [`.npy`](super::npy) array from any reader.
    ///
    /// # Errors
    /// As for [`read_npy`](Self::read_npy).
    #[cfg(feature = "npy")]
    fn read_npy_from(mut reader: impl Read) -> Result<Self> {
        stored::finish("read_npy", npy::read(binary::Input::new(&mut reader, None), Self::DTYPE))
    }

    /// Maps a `.npy` file without copying it, so it may be larger than memory.
    ///
    /// With [`Access::ReadWrite`], writing to the array writes to the file. With
    /// [`Access::ReadOnly`], it copies the array first.
    ///
    /// # Errors
    /// The file's byte order is not this machine's, or as for [`read_npy`](Self::read_npy).
    ///
    /// # Safety
    /// While the array or a clone of it lives, nothing else changes or shortens the file, nor maps
    /// it if this map is writable. Replacing it, as this crate's writers do, is harmless.
    #[cfg(feature = "npy")]
    #[doc(alias = "mmap_mode")]
    unsafe fn map_npy(path: impl AsRef<Path>, access: Access) -> Result<Self> {
        let path = path.as_ref();
        let map = || {
            let mut file =
                File::options().read(true).write(access == Access::ReadWrite).open(path)?;
            // SAFETY: the caller makes the same promise.
            unsafe { npy::mapped::map(&mut file, access, Self::DTYPE) }
        };
        stored::finish("map_npy", map()).map_err(|error| error.at(path.display()))
    }

    /// Reads a file in [ND4J's binary format](super::nd4j).
    ///
    /// # Errors
    /// The file cannot be read, is malformed or truncated, holds no plain numbers, or holds another
    /// element type.
    #[cfg(feature = "nd4j")]
    #[doc(alias = "readBinary")]
    fn read_nd4j(path: impl AsRef<Path>) -> Result<Self> {
        stored::read_path("read_nd4j", path.as_ref(), |mut file| {
            Self::from_stored(nd4j::array::read(binary::Input::of_file(&mut file)?, Self::DTYPE)?)
        })
    }

    /// Reads [ND4J's binary format](super::nd4j) from any reader.
    ///
    /// # Errors
    /// As for [`read_nd4j`](Self::read_nd4j).
    #[cfg(feature = "nd4j")]
    #[doc(alias = "fromByteArray")]
    fn read_nd4j_from(mut reader: impl Read) -> Result<Self> {
        let input = binary::Input::new(&mut reader, None);
        stored::finish("read_nd4j", nd4j::array::read(input, Self::DTYPE))
    }

    /// Reads a file in [ND4J's text form](super::nd4j), which names no type: an `AnyArray` gets
    /// `f64`.
    ///
    /// # Errors
    /// The file cannot be read, its brackets do not match its shape, or a value does not fit the
    /// element type.
    #[cfg(feature = "nd4j")]
    #[doc(alias = "readTxt")]
    fn read_nd4j_text(path: impl AsRef<Path>) -> Result<Self> {
        stored::read_path("read_nd4j_text", path.as_ref(), Self::read_nd4j_text_from)
    }

    /// Reads [ND4J's text form](super::nd4j) from any reader.
    ///
    /// # Errors
    /// As for [`read_nd4j_text`](Self::read_nd4j_text).
    #[cfg(feature = "nd4j")]
    #[doc(alias = "readTxtString")]
    fn read_nd4j_text_from(mut reader: impl Read) -> Result<Self> {
        stored::finish("read_nd4j_text", nd4j::text::read(&mut reader, Self::TEXT_DTYPE))
    }

    /// Reads a [table](super::table) of numbers into a matrix; an `AnyArray` gets `f64`.
    /// [`TableReader`](table::TableReader) has options, and also gives the title and the header.
    ///
    /// # Errors
    /// As for [`TableReader::read`](table::TableReader::read).
    #[cfg(feature = "table")]
    #[doc(alias("loadtxt", "genfromtxt", "read_csv", "readNumpy"))]
    fn read_table(path: impl AsRef<Path>) -> Result<Self> {
        Ok(table::TableReader::new().read(path)?.array)
    }

    /// Reads a [table](super::table) of numbers from any reader.
    ///
    /// # Errors
    /// As for [`TableReader::read`](table::TableReader::read).
    #[cfg(feature = "table")]
    fn read_table_from(reader: impl Read) -> Result<Self> {
        Ok(table::TableReader::new().read_from(reader)?.array)
    }
}

impl<A: Target> ReadArray for A {}
