//! The methods that write one array.

use std::io::Write;
use std::path::Path;

use super::stored::Source;
use super::*;
use crate::Result;

/// Writes any array, view or [`AnyArray`](crate::AnyArray) to a path or, with the methods that end
/// in `_to`, to any writer. The trait is sealed.
///
/// A file is replaced [whole or not at all](super::write_atomically).
///
/// ```
/// # use nd4j_api::doctest::*;
/// # #[cfg(feature = "table")] {
/// let mut text = Vec::new();
/// array![[1, 2], [3, 4]].t().write_table_to(&mut text)?;
/// assert_eq!(text, b"1,3\n2,4\n");
/// # }
/// # Ok::<(), Error>(())
/// ```
pub trait WriteArray: Source + Sized {
    /// Writes a NumPy [`.npy`](super::npy) file.
    ///
    /// # Errors
    /// The elements are `bf16`, or the file cannot be written.
    #[cfg(feature = "npy")]
    #[doc(alias("save", "writeAsNumpy"))]
    fn write_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        stored::write_path("write_npy", path.as_ref(), &mut |out| {
            npy::write(self.to_elements(), out)
        })
    }

    /// Writes a NumPy [`.npy`](super::npy) array to any writer.
    ///
    /// # Errors
    /// As for [`write_npy`](Self::write_npy).
    #[cfg(feature = "npy")]
    #[doc(alias = "toNpyByteArray")]
    fn write_npy_to(&self, mut writer: impl Write) -> Result<()> {
        stored::write_stream("write_npy", &mut writer, &mut |out| {
            npy::write(self.to_elements(), out)
        })
    }

    /// Writes a file in [ND4J's binary format](super::nd4j).
    ///
    /// # Errors
    /// The elements are complex, or the file cannot be written.
    #[cfg(feature = "nd4j")]
    #[doc(alias = "saveBinary")]
    fn write_nd4j(&self, path: impl AsRef<Path>) -> Result<()> {
        stored::write_path("write_nd4j", path.as_ref(), &mut |out| {
            nd4j::array::write(self.to_elements(), out)
        })
    }

    /// Writes [ND4J's binary format](super::nd4j) to any writer.
    ///
    /// # Errors
    /// As for [`write_nd4j`](Self::write_nd4j).
    #[cfg(feature = "nd4j")]
    #[doc(alias = "toByteArray")]
    fn write_nd4j_to(&self, mut writer: impl Write) -> Result<()> {
        stored::write_stream("write_nd4j", &mut writer, &mut |out| {
            nd4j::array::write(self.to_elements(), out)
        })
    }

    /// Writes a file in [ND4J's text form](super::nd4j).
    ///
    /// # Errors
    /// As for [`write_nd4j`](Self::write_nd4j).
    #[cfg(feature = "nd4j")]
    #[doc(alias = "writeTxt")]
    fn write_nd4j_text(&self, path: impl AsRef<Path>) -> Result<()> {
        let write = &mut |out: &mut dyn Write| nd4j::text::write(self.to_elements(), out);
        stored::write_path("write_nd4j_text", path.as_ref(), write)
    }

    /// Writes [ND4J's text form](super::nd4j) to any writer.
    ///
    /// # Errors
    /// As for [`write_nd4j`](Self::write_nd4j).
    #[cfg(feature = "nd4j")]
    fn write_nd4j_text_to(&self, mut writer: impl Write) -> Result<()> {
        let write = &mut |out: &mut dyn Write| nd4j::text::write(self.to_elements(), out);
        stored::write_stream("write_nd4j_text", &mut writer, write)
    }

    /// Writes a [table](super::table): with tabs if the file is named `.tsv`, or else with commas.
    /// [`TableWriter`](table::TableWriter) has options.
    ///
    /// # Errors
    /// As for [`TableWriter::write`](table::TableWriter::write).
    #[cfg(feature = "table")]
    #[doc(alias("savetxt", "write_csv"))]
    fn write_table(&self, path: impl AsRef<Path>) -> Result<()> {
        table::TableWriter::new().write(path, self)
    }

    /// Writes a [table](super::table) with commas to any writer.
    ///
    /// # Errors
    /// As for [`TableWriter::write`](table::TableWriter::write).
    #[cfg(feature = "table")]
    fn write_table_to(&self, writer: impl Write) -> Result<()> {
        table::TableWriter::new().write_to(writer, self)
    }
}

impl<A: Source> WriteArray for A {}
