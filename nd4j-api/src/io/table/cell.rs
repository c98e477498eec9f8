//! What a cell's text means, given the marks that the table writes numbers with.

use std::borrow::Cow;

use nd4j_buffer::DataType;

use super::rows::is_spreadsheet_error;
use super::{Decimal, Separator, TableReader, cell_error};
use crate::Result;
use crate::io::error::excerpt;
use crate::io::number::{self, Misfit};

/// What people put between thousands.
const GROUP_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

const SIGNS: [char; 3] = ['+', '-', '−'];

/// Turns cells into elements, and holds the whole table to one decimal mark.
pub(super) struct Cells {
    dtype: DataType,
    thousands: Option<char>,
    fill: Option<u64>,
    decimal: Option<Decimal>,
    /// The line whose number settled `decimal`, unless an option did.
    settled_on: Option<usize>,
    /// The mark that may stand between thousands instead.
    doubted: Decimal,
    /// The first number like `1,234`, for as long as every mark may be of that kind.
    doubt: Option<(usize, usize, String)>,
    pub(super) filled: usize,
}

impl Cells {
    pub(super) fn new(options: &TableReader, dtype: DataType) -> Result<Self> {
        let refuse = |text: String| crate::Error::argument("read_table", text);
        let fill = options.fill.as_ref().map(|text| {
            let unfit = |_| refuse(format!("the fill value {text} does not fit {dtype}"));
            number::parse(text, dtype).map_err(unfit)
        });
        let decimal = match (options.thousands, options.decimal) {
            (Some(mark), Some(decimal)) if mark == decimal.mark() => {
                return Err(refuse(format!("{mark:?} cannot mark both thousands and decimals")));
            }
            (Some(mark), _) if mark.is_alphanumeric() || SIGNS.contains(&mark) => {
                return Err(refuse(format!(
                    "{mark:?} cannot mark thousands: numbers are spelt with it"
                )));
            }
            (Some(','), _) => Some(Decimal::Point),
            (Some('.'), _) => Some(Decimal::Comma),
            (_, decimal) => decimal,
        };
        let (thousands, fill) = (options.thousands, fill.transpose()?);
        let doubted = Decimal::Comma;
        Ok(Self {
            dtype,
            thousands,
            fill,
            decimal,
            settled_on: None,
            doubted,
            doubt: None,
            filled: 0,
        })
    }

    /// Semicolons are what a spreadsheet turns to when the comma is its decimal mark, so between
    /// them it is `1.234` that is in doubt.
    pub(super) fn between(self, separator: Separator) -> Self {
        let doubted =
            if separator == Separator::Semicolon { Decimal::Point } else { Decimal::Comma };
        Self { doubted, ..self }
    }

    /// Whether `text` is a number under some convention.
    pub(super) fn looks_numeric(&self, text: &str) -> bool {
        let parses = |text: &str| number::parse(text, self.dtype) != Err(Misfit::NotANumber);
        let written_with = |mark| ungrouped(text, mark).is_some_and(|text| parses(&pointed(&text)));
        parses(&pointed(text)) || GROUP_MARKS.into_iter().chain(self.thousands).any(written_with)
    }

    #[inline]
    pub(super) fn parse(&mut self, text: &str, line: usize, column: usize) -> Result<u64> {
        // Most cells can settle or contradict nothing.
        let plain = match self.decimal {
            _ if self.thousands.is_some() || self.doubt.is_some() => None,
            Some(Decimal::Point) => Some(text.into()),
            _ if text.bytes().any(|byte| byte == b'.') => None,
            Some(Decimal::Comma) => Some(pointed(text)),
            None => Some(text.into()),
        };
        if let Some(Ok(bits)) = plain.map(|text| number::parse(&text, self.dtype)) {
            return Ok(bits);
        }
        self.parse_marked(text, line, column)
    }

    fn parse_marked(&mut self, text: &str, line: usize, column: usize) -> Result<u64> {
        let refuse =
            |problem: &str| cell_error(line, column, format!("{} {problem}", excerpt(text)));
        let plain = self.thousands.and_then(|mark| ungrouped(text, mark));
        let plain = plain.as_deref().unwrap_or(text);
        let bits = match (number::parse(&pointed(plain), self.dtype), self.fill) {
            (Ok(bits), _) => bits,
            (Err(Misfit::NotOfType), _) => {
                return Err(refuse(&format!("does not fit {}", self.dtype)));
            }
            _ if self.looks_numeric(text) => {
                return Err(refuse("has marks between its thousands: name them with `thousands`"));
            }
            (_, Some(fill)) => {
                self.filled += 1;
                return Ok(fill);
            }
            _ if text.is_empty() => {
                return Err(cell_error(
                    line,
                    column,
                    "the cell is empty (the option `fill` allows that)",
                ));
            }
            _ => {
                let options = "the options `columns`, `fill`, `header` and `skip_lines` allow text";
                return Err(refuse(&format!("is not a number ({options})")));
            }
        };
        let decimal = match plain.find(['.', ',']) {
            Some(at) if plain[at + 1..].starts_with(['#', 'n', 'N', 'i', 'I']) => return Ok(bits),
            Some(at) if plain[at..].starts_with('.') => Decimal::Point,
            Some(_) => Decimal::Comma,
            None => return Ok(bits),
        };
        let doubtful = decimal == self.doubted && ungrouped(plain, decimal.mark()).is_some();
        match (self.decimal, self.settled_on) {
            (None, _) => {
                (self.decimal, self.settled_on) = (Some(decimal), Some(line));
                self.doubt = doubtful.then(|| (line, column, excerpt(text)));
            }
            (Some(known), _) if known == decimal => drop(self.doubt.take_if(|_| !doubtful)),
            (Some(known), settled_on) => {
                let place = settled_on.map_or_else(String::new, |line| format!(" on line {line}"));
                let (mark, known) = (decimal.mark(), known.mark());
                return Err(refuse(&format!(
                    "has a {mark:?}, but the decimal mark{place} is {known:?}: \
                     if one stands between thousands, name it with `thousands`"
                )));
            }
        }
        Ok(bits)
    }

    /// The table's decimal mark, once every cell has been seen.
    pub(super) fn decimal(&self) -> Result<Decimal> {
        let Some((line, column, text)) = &self.doubt else {
            return Ok(self.decimal.unwrap_or(Decimal::Point));
        };
        let problem = "may mark decimals or thousands: set `decimal` or `thousands`";
        Err(cell_error(
            *line,
            *column,
            format!("the {:?} in {text} {problem}", self.doubted.mark()),
        ))
    }
}

/// Whether `text`, though no number, is a value rather than a name: `n/a`, `(3.5)`, `12%`.
pub(super) fn looks_like_value(text: &str) -> bool {
    let missing = ["na", "n/a", "n.a.", "null", "none", "nil", "missing", "?", "-", "--", "."];
    missing.iter().any(|word| text.eq_ignore_ascii_case(word))
        || is_spreadsheet_error(text)
        || text.contains(char::is_numeric) && !text.contains(char::is_alphabetic)
}

/// `text` with a point in place of a comma that stands between digits.
fn pointed(text: &str) -> Cow<'_, str> {
    let digit = |c: char| c.is_ascii_digit();
    match text.split_once(',') {
        Some((whole, rest)) if whole.ends_with(digit) && rest.starts_with(digit) => {
            [whole, ".", rest].concat().into()
        }
        _ => text.into(),
    }
}

/// `text` without `mark`, if that cuts its whole part into thousands.
pub(super) fn ungrouped(text: &str, mark: char) -> Option<String> {
    let unsigned = text.trim_start_matches(SIGNS);
    let end = unsigned.find(|c: char| c != mark && !c.is_ascii_digit()).unwrap_or(unsigned.len());
    let (first, others) = unsigned[..end].split_once(mark)?;
    let grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && others.split(mark).all(|group| group.len() == 3)
        && !unsigned[end..].contains([mark, 'e', 'E']);
    grouped.then(|| text.replace(mark, ""))
}
