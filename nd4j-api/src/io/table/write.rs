//! Writing tables.

use std::io::Write;
use std::path::Path;

use nd4j_buffer::{BufferRead, DataType, with_element};

use super::cell::{Cells, ungrouped};
use super::survey::survey;
use super::{Separator, TableReader, name};
use crate::io::WriteArray;
use crate::io::error::excerpt;
use crate::io::number::{check_real, write_exact};
use crate::io::stored::{Elements, write_path, write_stream};
use crate::{Error, Order, Result};

const OP: &str = "write_table";

/// Writes tables, with a choice of separator and header.
///
/// A matrix is written row by row, and a vector as one column. Each float gets the shortest text
/// that reads back as the same bits, and a `bool` is 0 or 1.
///
/// ```
/// # use nd4j_api::doctest::*;
/// use nd4j_api::io::table::{Separator, TableWriter};
///
/// let mut text = Vec::new();
/// let writer = TableWriter::new().separator(Separator::Semicolon).header(["x", "y"]);
/// writer.write_to(&mut text, &array![[0.1, 2.0], [1e-9, f64::NAN]])?;
/// assert_eq!(text, b"x;y\n0.1;2.0\n1e-9;nan\n");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct TableWriter {
    separator: Option<Separator>,
    header: Option<Vec<String>>,
    bare_formulas: bool,
}

impl TableWriter {
    /// A writer with no header, which puts tabs in a file named `.tsv` and commas elsewhere.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says what to put between the cells.
    pub fn separator(self, separator: Separator) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Names the columns.
    pub fn header(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { header: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Says whether a name that starts with `=`, `+`, `-` or `@` is written as `"'=name "`, as it is
    /// at first. A spreadsheet does not run that as a formula, and [`TableReader`] gives the name back.
    pub fn escape_formulas(self, escapes: bool) -> Self {
        Self { bare_formulas: !escapes, ..self }
    }

    /// Writes a file, [whole or not at all](crate::io::write_atomically).
    ///
    /// # Errors
    /// The array is complex, empty or of a rank above 2; the header has not one name for each
    /// column, or would be read as a title, as one that ends in an empty name is; or the file cannot be written.
    pub fn write(&self, path: impl AsRef<Path>, array: &impl WriteArray) -> Result<()> {
        let path = path.as_ref();
        let tabs = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tsv"));
        let usual = if tabs { Separator::Tab } else { Separator::Comma };
        write_path(OP, path, &mut |out| self.emit(array.to_elements(), usual, out))
    }

    /// Writes to any writer, as [`write`](Self::write) does to a file.
    ///
    /// # Errors
    /// As for [`write`](Self::write).
    pub fn write_to(&self, mut writer: impl Write, array: &impl WriteArray) -> Result<()> {
        write_stream(OP, &mut writer, &mut |out| {
            self.emit(array.to_elements(), Separator::Comma, out)
        })
    }

    fn emit(&self, array: Elements<'_>, usual: Separator, out: &mut dyn Write) -> Result<()> {
        check_real(array.dtype())?;
        let shape = array.layout().shape();
        if shape.len() > 2 || shape.contains(&0) {
            let rule = "a table has at most two axes, and at least one row and one column";
            return Err(Error::shape(OP, shape, rule));
        }
        let width = shape.get(1).copied().unwrap_or(1);
        let separator = self.separator.unwrap_or(usual);
        if let Some(names) = &self.header {
            if names.len() != width {
                let rule = format!("the header has {} names", names.len());
                return Err(Error::shape(OP, shape, rule));
            }
            let names: Vec<_> =
                names.iter().map(|it| name::to_cell(it, !self.bare_formulas)).collect();
            writeln!(out, "{}", header_line(&names, separator, array.dtype())?)?;
        }
        let separator = written(separator);
        let end =
            |index: usize| [if (index + 1).is_multiple_of(width) { b'\n' } else { separator }];
        let mut cell = Vec::new();
        array.in_order(Order::RowMajor, &mut |elements| {
            with_element!(elements.dtype(), T => {
                for (index, &element) in elements.try_as_slice::<T>()?.iter().enumerate() {
                    cell.clear();
                    write_exact(&mut cell, element)?;
                    // Between semicolons, `1.125` could be read as thousands, and `1.1250` cannot.
                    if separator == b';' && ungrouped(&String::from_utf8_lossy(&cell), '.').is_some() {
                        cell.push(b'0');
                    }
                    out.write_all(&cell)?;
                    out.write_all(&end(index))?;
                }
            });
            Ok(())
        })
    }
}

fn written(separator: Separator) -> u8 {
    separator.byte().unwrap_or(b' ')
}

/// The names as a row, unless a reader would pass over it and take the first numbers for names.
fn header_line(names: &[String], separator: Separator, dtype: DataType) -> Result<String> {
    let mark = char::from(written(separator)).to_string();
    let line = names.join(&mark);
    let trial = format!("{line}\n{}", vec!["0"; names.len()].join(&mark));
    let reader = TableReader::new().separator(separator).header(true);
    match survey(&trial, &reader, &Cells::new(&reader, dtype)?) {
        Ok(_) => Ok(line),
        Err(_) => {
            let cause = "would not be read as a header: give each column a name of one line";
            Err(Error::argument(OP, format!("{} {cause}", excerpt(&line))))
        }
    }
}
