//! Tables of numbers: CSV, TSV and columns between spaces, as people save them.
//!
//! ```
//! # use nd4j_api::doctest::*;
//! let saved = "\u{feff}Weights\r\n\r\nnet;gross;\r\n\"1,5\"; 2E3;\r\n# checked\r\n-4;Inf;\r\n";
//! let table = Array::<f64>::read_table_from(saved.as_bytes())?;
//! assert_eq!(table, array![[1.5, 2000.0], [-4.0, f64::INFINITY]]);
//!
//! let error = Array::<f64>::read_table_from("1,2\n3,\n".as_bytes()).unwrap_err();
//! assert!(error.to_string().starts_with("read_table: line 2, column 2: the cell is empty"));
//! # Ok::<(), Error>(())
//! ```
//!
//! The separator, the decimal mark, a title and a header are worked out from the text. A line is
//! passed over only if it cannot be data. What is ambiguous is an error that gives the line and
//! column, and the option of [`TableReader`] that settles it. That reader also reports, in a
//! [`Table`], what it took for title and header. Below those, only blank rows and comments are
//! passed over.

mod cell;
mod frame;
mod name;
mod read;
mod rows;
mod separator;
mod survey;
mod write;

pub use read::TableReader;
pub use write::TableWriter;

use super::FormatError;
use crate::Error;

/// A matrix of numbers, and how [`TableReader`] understood the text around it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Table<A> {
    /// The numbers, with two axes even if there is one row or one column.
    pub array: A,
    /// The lines above the header or the data, but for blank ones and comments.
    pub title: Vec<String>,
    /// The name of each column of `array`, if there was a header.
    pub header: Option<Vec<String>>,
    /// The line that each row of `array` came from, counted from 1.
    pub lines: Vec<usize>,
    /// How many cells got the [`fill`](TableReader::fill) value.
    pub filled: usize,
    /// What stood between the cells.
    pub separator: Separator,
    /// What stood before the fractions.
    pub decimal: Decimal,
}

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Separator {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// One tab, so that two enclose an empty cell.
    Tab,
    /// `|`
    Pipe,
    /// Any run of spaces and tabs.
    Whitespace,
}

impl Separator {
    fn byte(self) -> Option<u8> {
        match self {
            Self::Comma => Some(b','),
            Self::Semicolon => Some(b';'),
            Self::Tab => Some(b'\t'),
            Self::Pipe => Some(b'|'),
            Self::Whitespace => None,
        }
    }
}

/// What stands between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Decimal {
    /// `1.5`
    Point,
    /// `1,5`
    Comma,
}

impl Decimal {
    fn mark(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }
}

/// A column to read. [`TableReader::columns`] takes `usize` and strings as they are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Column {
    /// Its position, counted from 0.
    Index(usize),
    /// Its name in the header.
    Name(String),
}

impl From<usize> for Column {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for Column {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl From<String> for Column {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

const ENCODING_HINT: &str = "the text seems to be in another encoding: name it with `encoding`";

/// Whether `text` shows signs of having been decoded as what it is not.
fn is_garbled(text: &str) -> bool {
    text.contains(['\u{fffd}', '\0'])
}

/// A fault in the cell at `index`, which counts from 0 where the message counts from 1.
fn cell_error(line: usize, index: usize, problem: impl Into<String>) -> Error {
    FormatError::Cell { line, column: index + 1, problem: problem.into() }.into()
}
