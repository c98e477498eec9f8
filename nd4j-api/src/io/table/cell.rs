//! What a cell's text means, given the marks that the table writes numbers with.

use std::borrow::Cow;

use nd4j_buffer::DataType;

use super::name::escaped_formula;
use super::rows::is_spreadsheet_error;
use super::{Decimal, ENCODING_HINT, Separator, TableReader, cell_error, is_garbled};
use crate::Result;
use crate::io::error::excerpt;
use crate::io::number::{self, Collected, Misfit};

/// What people put between thousands.
const GROUP_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

const SIGNS: [char; 3] = ['+', '-', '−'];

/// Turns cells into elements, and holds the whole table to one decimal mark.
pub(super) struct Cells {
    /// The type of a real element, or of a complex one's parts.
    dtype: DataType,
    is_complex: bool,
    thousands: Option<char>,
    /// The real and the imaginary part.
    fill: Option<[u64; 2]>,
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
            let parts = complex_parts(text).filter(|_| dtype.is_complex()).unwrap_or([text, "0"]);
            let [real, imaginary] = parts.map(|part| number::parse(part, dtype.real()));
            real.and_then(|real| Ok([real, imaginary?])).map_err(unfit)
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
            dtype: dtype.real(),
            is_complex: dtype.is_complex(),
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
        parses(&pointed(text))
            || GROUP_MARKS.into_iter().chain(self.thousands).any(written_with)
            || self.is_complex && complex_parts(text).is_some()
    }

    /// Whether `text` is a number, or a word that stands for a missing one.
    pub(super) fn is_value(&self, text: &str) -> bool {
        self.looks_numeric(text) || is_missing(text)
    }

    /// Whether `text` is neither a value nor a spoilt one such as `(3.5)` or `12%`.
    pub(super) fn is_prose(&self, text: &str) -> bool {
        // One byte that was not decoded may be a sign. More are letters.
        let has_letters = text.contains(char::is_alphabetic) || text.contains("\u{fffd}\u{fffd}");
        !self.is_value(text) && (has_letters || !text.contains(char::is_numeric))
    }

    /// Whether `text` is a name, which `12kg` is not.
    pub(super) fn is_word(&self, text: &str) -> bool {
        let has_amount = text.trim_start_matches(['+', '-', '.']).starts_with(char::is_numeric);
        !text.is_empty() && !has_amount && self.is_prose(text) || escaped_formula(text).is_some()
    }

    /// Whether `text` could stand in a column that is read.
    pub(super) fn admits(&self, text: &str) -> bool {
        self.is_value(text) || self.fills() && is_fillable(text)
    }

    pub(super) fn fills(&self) -> bool {
        self.fill.is_some()
    }

    /// Adds the element in a cell to `elements`.
    #[inline]
    pub(super) fn read(
        &mut self,
        text: &str,
        (line, column): (usize, usize),
        elements: &mut Collected,
    ) -> Result<()> {
        if !self.is_complex {
            return elements.push(self.parse(text, line, column)?);
        }
        let filled = self.filled;
        let [real, imaginary] = complex_parts(text).unwrap_or([text, "0"]);
        elements.push(self.parse(real, line, column)?)?;
        match self.fill {
            Some([_, fill]) if self.filled > filled => elements.push(fill),
            _ => elements.push(self.parse(imaginary, line, column)?),
        }
    }

    #[inline]
    fn parse(&mut self, text: &str, line: usize, column: usize) -> Result<u64> {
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
            _ if complex_parts(text).is_some() => {
                return Err(refuse(&format!(
                    "does not fit {}: ask for a complex type",
                    self.dtype
                )));
            }
            _ if self.looks_numeric(text) => {
                return Err(refuse("has marks between its thousands: name them with `thousands`"));
            }
            (_, Some([fill, _])) if is_fillable(text) => {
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
                let options = match is_fillable(text) {
                    _ if is_garbled(text) => ENCODING_HINT,
                    true => "the options `columns`, `fill`, `header` and `skip_lines` allow text",
                    false => "the options `columns`, `header` and `skip_lines` allow such text",
                };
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

fn is_missing(text: &str) -> bool {
    let missing = ["na", "n/a", "n.a.", "null", "none", "nil", "missing", "?", "-", "--", "."];
    missing.iter().any(|word| text.eq_ignore_ascii_case(word)) || is_spreadsheet_error(text)
}

/// Text with a digit in it is a mistyped number, or has a number that filling would lose.
fn is_fillable(text: &str) -> bool {
    !text.contains(char::is_numeric) || is_missing(text)
}

/// Whether `text` is a real number, with either decimal mark.
pub(super) fn is_decimal(text: &str) -> bool {
    number::parse(&pointed(text), DataType::F64) != Err(Misfit::NotANumber)
}

/// The parts of `(1+2j)` as Python writes it, of `1+2i` as R does, or of `2j`.
pub(super) fn complex_parts(text: &str) -> Option<[&str; 2]> {
    let bare = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(text);
    let bare = bare.trim().strip_suffix(['j', 'i'])?;
    let mut signs = bare.rmatch_indices(SIGNS).map(|(at, _)| at);
    let sign = signs.find(|&at| at > 0 && !bare[..at].ends_with(['e', 'E']));
    let (real, imaginary) = sign.map_or(("0", bare), |at| bare.split_at(at));
    // A format such as `%g+%gj` gives `1+-2j`.
    let parts = [real.strip_suffix('+').unwrap_or(real), imaginary];
    parts.iter().all(|part| is_decimal(part)).then_some(parts)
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
