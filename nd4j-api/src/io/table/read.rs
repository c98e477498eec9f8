//! The reader's options, and the pass over the data.

use std::io::Read;
use std::path::Path;

use nd4j_buffer::{DataType, Element};

use super::cell::Cells;
use super::rows::Row;
use super::survey::{Survey, survey, unescape};
use super::{Column, Decimal, Separator, Table, cell_error};
use crate::error::ResultExt;
use crate::io::error::excerpt;
use crate::io::number::Collected;
use crate::io::stored::{Stored, read_path};
use crate::io::{FormatError, ReadArray};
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
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct TableReader {
    pub(super) separator: Option<Separator>,
    pub(super) decimal: Option<Decimal>,
    pub(super) thousands: Option<char>,
    pub(super) header: Option<bool>,
    pub(super) skip_lines: usize,
    pub(super) comment: Option<String>,
    pub(super) fill: Option<String>,
    columns: Option<Vec<Column>>,
}

impl Default for TableReader {
    fn default() -> Self {
        Self {
            separator: None,
            decimal: None,
            thousands: None,
            header: None,
            skip_lines: 0,
            comment: Some("#".into()),
            fill: None,
            columns: None,
        }
    }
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

    /// Says whether the first full row names the columns, whatever it holds.
    pub fn header(self, present: bool) -> Self {
        Self { header: Some(present), ..self }
    }

    /// Takes the first `count` lines as a title, whatever they hold.
    #[doc(alias = "skiprows")]
    pub fn skip_lines(self, count: usize) -> Self {
        Self { skip_lines: count, ..self }
    }

    /// Says what starts a comment line, in place of `#`. With `""`, nothing does.
    pub fn comment(self, mark: &str) -> Self {
        Self { comment: (!mark.is_empty()).then(|| mark.into()), ..self }
    }

    /// Reads only these columns, in this order: by name, or by position from 0. The others may hold
    /// any text.
    #[doc(alias = "usecols")]
    pub fn columns(self, columns: impl IntoIterator<Item: Into<Column>>) -> Self {
        Self { columns: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// Puts `value` for each cell that is empty or not a number. A row of bare separators is then a
    /// row of such cells, not a blank one.
    pub fn fill(self, value: impl Element) -> Self {
        Self { fill: Some(value.to_scalar().to_string()), ..self }
    }

    /// Reads a file into a matrix. An [`AnyArray`](crate::AnyArray) gets `f64`.
    ///
    /// # Errors
    /// The file cannot be read or has no rows of numbers; a row has too few or too many cells; a
    /// cell is empty, no number, ambiguous, or does not fit the element type; or a column asked for
    /// does not exist.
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
        let mut elements = Collected::new(dtype)?;
        let cells = Cells::new(self, dtype)?;
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes)?;
        // This heeds a byte-order mark, UTF-16's included.
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let survey = survey(&text, self, &cells)?;
        let width = width(&survey)?;
        let Survey { title, header, first, mut data } = survey;
        let mut cells = cells.between(data.separator);
        let model = header.as_ref().unwrap_or(&first).line;
        let name = |row: &Row<'_>, i| row.cells.get(i).copied().map(unescape).unwrap_or_default();
        let names: Option<Vec<_>> = header.map(|row| (0..width).map(|i| name(&row, i)).collect());
        let columns: Vec<_> = match &self.columns {
            Some(wanted) => {
                wanted.iter().map(|c| find(c, names.as_deref(), width)).collect::<Result<_>>()?
            }
            None => (0..width).collect(),
        };

        let (mut row, mut lines) = (Row::default(), Vec::new());
        while data.next_into(&mut row)? {
            let is_missing = self.fill.is_some() && row.cells.len() >= width.max(2);
            if row.is_blank() && !is_missing {
                continue;
            }
            if row.cells.len() < width || row.used() > width {
                return Err(ragged(&row, width, model));
            }
            for &column in &columns {
                elements.push(cells.parse(row.cells[column], row.line, column)?);
            }
            lines.push(row.line);
        }

        let header = names.map(|names| columns.iter().map(|&i| names[i].clone()).collect());
        if header.is_some() || !title.is_empty() {
            tracing::info!(?title, ?header, "a table has text above its numbers");
        }
        let layout = Layout::dense([lines.len(), columns.len()], Order::RowMajor)?;
        let (separator, decimal) = (data.separator, cells.decimal()?);
        let array = Stored { buffer: elements.finish()?, layout };
        Ok(Table { array, title, header, lines, filled: cells.filled, separator, decimal })
    }
}

/// The number of columns. Empty cells at the end of a row are trailing separators only if no row has
/// anything there, the header included.
fn width(survey: &Survey<'_>) -> Result<usize> {
    let model = survey.header.as_ref().unwrap_or(&survey.first);
    let (mut rows, mut row, mut width) = (survey.data.clone(), Row::default(), model.used().max(1));
    while width < model.cells.len() && rows.next_into(&mut row)? {
        width = width.max(row.used()).min(model.cells.len());
    }
    Ok(width)
}

fn ragged(row: &Row<'_>, width: usize, model: usize) -> Error {
    let count = if row.cells.len() < width { row.cells.len() } else { row.used() };
    let (text, plural) = (excerpt(row.text), if count == 1 { "" } else { "s" });
    let problem = format!("the row {text} has {count} cell{plural}, but line {model} has {width}");
    cell_error(row.line, count.min(width), problem)
}

/// The position of a column. A name that matches nothing exactly may differ in case.
fn find(column: &Column, names: Option<&[String]>, width: usize) -> Result<usize> {
    let refuse = |text: String| Err(Error::argument(OP, text));
    let (name, names) = match (column, names) {
        (&Column::Index(index), _) if index < width => return Ok(index),
        (Column::Index(index), _) => {
            return refuse(format!("column {index} is out of range for {width} columns"));
        }
        (Column::Name(name), None) => return refuse(format!("no header names a column {name:?}")),
        (Column::Name(name), Some(names)) => (name, names),
    };
    let exact = names.contains(name);
    let fold = |text: &str| if exact { text.to_owned() } else { text.to_lowercase() };
    let mut matches = (0..width).filter(|&i| fold(&names[i]) == fold(name));
    match (matches.next(), matches.next()) {
        (Some(index), None) => Ok(index),
        (Some(one), Some(other)) => refuse(format!("columns {one} and {other} are both {name:?}")),
        (None, _) => Err(FormatError::NotFound { name: name.clone(), names: names.into() }.into()),
    }
}
