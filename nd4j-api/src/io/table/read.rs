//! The reader's options, and the pass over the data.

use std::io::Read;
use std::path::Path;

use encoding_rs::Encoding;
use nd4j_buffer::{DataType, Element};

use super::cell::Cells;
use super::rows::Row;
use super::survey::{Survey, survey};
use super::{Column, Decimal, Separator, Table, separator};
use crate::error::ResultExt;
use crate::io::error::reserve;
use crate::io::number::Collected;
use crate::io::stored::{Stored, read_path};
use crate::io::{ReadArray, check_downloaded};
use crate::{Error, Layout, Order, Result};

const OP: &str = "read_table";

/// Reads tables, with options for what cannot be told from the text.
///
/// ```
/// # use nd4j_api::doctest::*;
/// use nd4j_api::io::table::{Table, TableReader};
///
/// let text = "Harvest\nfruit;kg;crates\npears;1,5;2\nplums;;4\n";
/// let reader = TableReader::new().columns(["crates", "kg"]).fill(0);
/// let table: Table<Array<f64>> = reader.read_from(text.as_bytes())?;
/// assert_eq!(table.array, array![[2.0, 1.5], [4.0, 0.0]]);
/// assert_eq!(table.title, ["Harvest"]);
/// assert_eq!(table.header.unwrap(), ["crates", "kg"]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct TableReader {
    pub(super) separator: Option<Separator>,
    pub(super) decimal: Option<Decimal>,
    pub(super) thousands: Option<char>,
    pub(super) header: Option<bool>,
    pub(super) skip_lines: usize,
    pub(super) comment: Option<String>,
    pub(super) fill: Option<String>,
    pub(super) columns: Option<Vec<Column>>,
    pub(super) pads: bool,
    encoding: Option<String>,
}

impl TableReader {
    /// A reader that works everything out from the text, and wants a number in every cell.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says what stands between the cells.
    #[doc(alias = "delimiter")]
    pub fn separator(self, separator: Separator) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Says what stands before a fraction.
    pub fn decimal(self, decimal: Decimal) -> Self {
        Self { decimal: Some(decimal), ..self }
    }

    /// Allows `mark` between groups of three digits, as in `1,234.5`. Reading refuses a mark that is
    /// a letter, a digit or a sign.
    pub fn thousands(self, mark: char) -> Self {
        Self { thousands: Some(mark), ..self }
    }

    /// Says whether the first full row names the columns, whatever it holds, or is data.
    pub fn header(self, present: bool) -> Self {
        Self { header: Some(present), ..self }
    }

    /// Takes the first `count` lines as a title, whatever they hold.
    #[doc(alias = "skiprows")]
    pub fn skip_lines(self, count: usize) -> Self {
        Self { skip_lines: count, ..self }
    }

    /// Says what starts a comment, in place of `#`. With `""`, nothing does. A line that starts with
    /// `mark` is then a comment even if it could be a row with a label.
    pub fn comment(self, mark: &str) -> Self {
        Self { comment: Some(mark.into()), ..self }
    }

    /// Says how the text is encoded, in place of UTF-8, by a label of the WHATWG's Encoding Standard
    /// such as `"windows-1252"` or `"shift_jis"`. A byte-order mark overrules it.
    pub fn encoding(self, label: &str) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Reads only these columns, in this order: by name, or by position from 0. The others may hold
    /// any text. Names are also looked for in the comments above the numbers.
    #[doc(alias = "usecols")]
    pub fn columns(self, columns: impl IntoIterator<Item: Into<Column>>) -> Self {
        Self { columns: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// Puts `value` for each cell that is empty or has words but no digit. A row of bare separators
    /// is then a row of such cells, not a blank one.
    pub fn fill(self, value: impl Element) -> Self {
        Self { fill: Some(value.to_scalar().to_string()), ..self }
    }

    /// Says whether a short row ends in empty cells, for [`fill`](Self::fill) to fill. The table is
    /// then as wide as its header, or else as its widest row.
    pub fn pad_rows(self, pads: bool) -> Self {
        Self { pads, ..self }
    }

    /// Reads a file into a matrix. An [`AnyArray`](crate::AnyArray) gets `f64`.
    ///
    /// # Errors
    /// The file cannot be read or has no rows of numbers; a row has too few or too many cells; a
    /// cell is empty, no number, ambiguous, or does not fit the element type; a line could be data
    /// or something else; or a column or an encoding asked for does not exist.
    pub fn read<A: ReadArray>(&self, path: impl AsRef<Path>) -> Result<Table<A>> {
        read_path(OP, path.as_ref(), |file| self.read_from(file))
    }

    /// Reads all that `reader` has, as [`read`](Self::read) does a file.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_from<A: ReadArray>(&self, mut reader: impl Read) -> Result<Table<A>> {
        let table = self.parse(&mut reader, A::TEXT_DTYPE).within(OP)?;
        let Table { array, title, header, lines, filled, separator, decimal } = table;
        let array = A::from_stored(array).within(OP)?;
        Ok(Table { array, title, header, lines, filled, separator, decimal })
    }

    fn parse(&self, reader: &mut dyn Read, dtype: DataType) -> Result<Table<Stored>> {
        let cells = Cells::new(self, dtype)?;
        let label = self.encoding.as_deref().unwrap_or("utf-8");
        let encoding = Encoding::for_label_no_replacement(label.as_bytes())
            .ok_or_else(|| Error::argument(OP, format!("no encoding is called {label:?}")))?;
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        check_downloaded(&bytes)?;
        let (text, ..) = encoding.decode(&bytes);
        let Survey { title, names, frame, mut data } = survey(&text, self, &cells)?;
        if self.comment.is_none() && frame.allows_text(&cells) && data.may_have_comments() {
            frame.check_comments(&data, &cells)?;
        }

        let (separator, columns) = (data.separator, &frame.columns);
        let (mut cells, mut elements) = (cells.between(separator), Collected::new(dtype));
        let (mut row, mut lines) = (Row::default(), Vec::new());
        while data.next_into(&mut row)? {
            if row.is_blank() && !(cells.fills() && row.cells.len() > 1 && frame.fits(&row)) {
                continue;
            }
            if !frame.fits(&row) {
                return Err(frame.ragged(&row));
            }
            if row.cells.len() < frame.width && self.separator.is_none() {
                separator::check_uncut(&row, separator, &cells)?;
            }
            if row.is_joined {
                frame.check_joined(&row, separator, &cells)?;
            }
            for &column in columns {
                cells.read(row.cell(column), (row.line, column), &mut elements)?;
            }
            reserve(&mut lines, 1)?;
            lines.push(row.line);
        }

        let header = names.map(|names| columns.iter().map(|&i| names[i].clone()).collect());
        if header.is_some() || !title.is_empty() {
            tracing::info!(?title, ?header, "a table has text above its numbers");
        }
        let layout = Layout::dense([lines.len(), columns.len()], Order::RowMajor)?;
        let decimal = cells.decimal()?;
        let array = Stored { buffer: elements.finish()?, layout };
        Ok(Table { array, title, header, lines, filled: cells.filled, separator, decimal })
    }
}
