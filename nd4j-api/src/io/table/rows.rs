//! Cutting text into rows and cells.
//!
//! A CSV library would not do: people's files have runs of spaces, padding before quotes and indented
//! comments, and a quote that is never closed must not swallow the rows below it.

use super::cell::is_decimal;
use super::name::escaped_formula;
use super::{Separator, cell_error};
use crate::io::error::{excerpt, reserve};
use crate::{Error, Result};

/// How many rows make a sample: the most, and the least where they pass `SAMPLE_BYTES`.
const SAMPLE_ROWS: (usize, usize) = (100, 4);
const SAMPLE_BYTES: usize = 64 << 10;

const PADDING: [char; 2] = [' ', '\t'];

/// One line, or several where a quoted cell spans them.
#[derive(Clone, Debug, Default)]
pub(super) struct Row<'a> {
    /// The line on which it starts, counted from 1.
    pub(super) line: usize,
    pub(super) text: &'a str,
    /// Without padding and enclosing quotes.
    pub(super) cells: Vec<&'a str>,
    /// Whether a comment follows its last cell.
    pub(super) has_comment: bool,
    /// Whether a quoted cell goes on past its line.
    pub(super) is_joined: bool,
}

impl<'a> Row<'a> {
    /// The cells of one line, if it has any and its quotes are closed.
    pub(super) fn of(line: &'a str, separator: Separator) -> Option<Self> {
        Rows::new(line, "").between(separator).next_filled().ok()?
    }

    /// The cell at `index`, which is empty past the row's end.
    #[inline]
    pub(super) fn cell(&self, index: usize) -> &'a str {
        self.cells.get(index).copied().unwrap_or_default()
    }

    /// The number of cells up to the last that is not empty.
    pub(super) fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    /// Whether it has separators and padding at most. A lone `""` is how a missing value is written
    /// in a table of one column.
    pub(super) fn is_blank(&self) -> bool {
        self.used() == 0 && self.text.trim() != "\"\""
    }
}

/// A position in the text.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    rest: &'a str,
    line: usize,
    /// What starts a comment, unless it is empty.
    pub(super) comment: &'a str,
    /// Whether any comment may follow a number, which is then looked for after each.
    has_late_comments: bool,
    pub(super) separator: Separator,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, comment: &'a str) -> Self {
        let is_late = |(at, _)| text[..at].ends_with(PADDING);
        let has_late_comments = !comment.is_empty() && text.match_indices(comment).any(is_late);
        Self { rest: text, line: 1, comment, has_late_comments, separator: Separator::Whitespace }
    }

    /// The same text, cut at `separator`.
    pub(super) fn between(&self, separator: Separator) -> Self {
        Self { separator, ..*self }
    }

    /// The first rows that are not blank.
    pub(super) fn sample(mut self) -> impl Iterator<Item = Result<Row<'a>>> {
        let ((most, least), mut bytes) = (SAMPLE_ROWS, 0);
        (0..most).map_while(move |index| {
            let row = (index < least || bytes < SAMPLE_BYTES)
                .then(|| self.next_filled().transpose())??;
            bytes += row.as_ref().map_or(0, |row| row.text.len());
            Some(row)
        })
    }

    /// The comments between here and the line `end`, each after its line's number.
    pub(super) fn comments(&self, end: usize) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let (mut rows, mut row) = (self.clone(), Row::default());
        std::iter::from_fn(move || {
            while rows.line < end && !rows.at_comment() {
                rows.cut(&mut row).ok().filter(|&is_row| is_row)?;
            }
            (rows.line < end).then(|| Some((rows.line, rows.next_line()?)))?
        })
    }

    /// Whether the comment mark is anywhere from here on, which is quick to tell.
    pub(super) fn may_have_comments(&self) -> bool {
        self.rest.contains(self.comment)
    }

    /// Takes a line, whatever it holds.
    pub(super) fn next_line(&mut self) -> Option<&'a str> {
        let len = self.rest.bytes().position(ends_line).unwrap_or(self.rest.len());
        let (line, rest) = (!self.rest.is_empty()).then(|| self.rest.split_at(len))?;
        self.rest = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default();
        self.line += 1;
        Some(line)
    }

    /// Fills `row` with the next one that is not a comment, and tells whether there was one.
    pub(super) fn next_into(&mut self, row: &mut Row<'a>) -> Result<bool> {
        while self.at_comment() {
            self.next_line();
        }
        self.cut(row)
    }

    fn cut(&mut self, row: &mut Row<'a>) -> Result<bool> {
        let start = self.rest;
        if start.is_empty() {
            return Ok(false);
        }
        row.line = self.line;
        row.cells.clear();
        let separator = self.separator.byte();
        loop {
            self.skip_padding();
            let commented = if self.has_late_comments { self.before_comment() } else { None };
            let cell = match commented {
                Some(number) => number,
                None if self.rest.starts_with('"') => self.quoted(row.cells.len())?,
                None => self.bare(),
            };
            reserve(&mut row.cells, 1)?;
            row.cells.push(cell);
            row.has_comment = commented.is_some();
            match self.rest.bytes().next() {
                _ if row.has_comment => break,
                Some(byte) if Some(byte) == separator => self.rest = &self.rest[1..],
                Some(byte) if !ends_line(byte) => {}
                _ => break,
            }
        }
        row.text = &start[..start.len() - self.rest.len()];
        row.is_joined = self.line > row.line;
        self.next_line();
        Ok(true)
    }

    /// The next row that is not blank.
    pub(super) fn next_filled(&mut self) -> Result<Option<Row<'a>>> {
        let mut row = Row::default();
        while self.next_into(&mut row)? {
            if !row.is_blank() {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    fn at_comment(&self) -> bool {
        let line = self.rest.trim_start_matches(PADDING);
        !self.comment.is_empty() && line.starts_with(self.comment) && !is_spreadsheet_error(line)
    }

    /// Takes a number, if a comment mark follows it with space on both sides, as in `4 # checked`.
    fn before_comment(&mut self) -> Option<&'a str> {
        let separator = self.separator.byte();
        let ends = |byte: u8| byte.is_ascii_whitespace() || Some(byte) == separator;
        let (number, rest) = self.rest.split_at(self.rest.bytes().position(ends)?);
        let text = rest.strip_prefix(PADDING)?.trim_start_matches(PADDING);
        let text = text.strip_prefix(self.comment)?;
        let is_apart = text.bytes().next().is_none_or(|byte| byte == b' ' || ends_line(byte));
        (is_apart && is_decimal(number)).then(|| {
            self.rest = rest;
            number
        })
    }

    fn skip_padding(&mut self) {
        let tabs = self.separator != Separator::Tab;
        let padding = self.rest.bytes().take_while(|&byte| byte == b' ' || tabs && byte == b'\t');
        self.rest = &self.rest[padding.count()..];
    }

    /// Takes the text up to the next separator.
    #[inline]
    fn bare(&mut self) -> &'a str {
        let [one, other] = self.separator.byte().map_or(*b" \t", |byte| [byte; 2]);
        let len =
            self.rest.bytes().position(|byte| byte == one || byte == other || ends_line(byte));
        let (cell, rest) = self.rest.split_at(len.unwrap_or(self.rest.len()));
        self.rest = rest;
        self.skip_padding();
        cell.trim()
    }

    /// Takes a cell that starts with a quote. If text follows the closing one, the quotes are its own.
    fn quoted(&mut self, column: usize) -> Result<&'a str> {
        let start = self.rest;
        let mut end = 0;
        // A doubled quote closes the text and opens it again.
        while start[end..].starts_with('"') {
            let len = start[end + 1..].find('"');
            end += 2 + len
                .ok_or_else(|| cell_error(self.line, column, "the quote is never closed"))?;
        }
        let inside = &start[1..end - 1];
        let breaks = inside.matches(['\r', '\n']).count() - inside.matches("\r\n").count();
        // A stray quote that pairs with one further down would hide the rows between them.
        let is_data =
            |line: &&str| line.contains(char::is_numeric) && !line.contains(char::is_alphabetic);
        if breaks > 0 && inside.split(['\r', '\n']).filter(is_data).count() > 1 {
            return Err(cell_error(self.line, column, "the quote is not closed on its line"));
        }
        self.line += breaks;
        self.rest = &start[end..];
        Ok(match self.bare() {
            "" if escaped_formula(inside).is_some() => inside,
            "" => inside.trim(),
            _ => start[..start.len() - self.rest.len()].trim(),
        })
    }
}

/// A fault in a whole row, which `problem` goes on to describe.
pub(super) fn row_error(row: &Row<'_>, problem: &str) -> Error {
    cell_error(row.line, 0, format!("{} {problem}", excerpt(row.text.trim())))
}

fn ends_line(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Whether `text` starts with a value such as `#N/A`, `#DIV/0!` or `####`, and so is no comment.
pub(super) fn is_spreadsheet_error(text: &str) -> bool {
    let Some(text) = text.strip_prefix('#') else { return false };
    let (word, rest) =
        text.split_at(text.find([',', ';', '|', '\t', ' ', '\r', '\n']).unwrap_or(text.len()));
    let too_wide = word.len() > 1 && word.bytes().all(|byte| byte == b'#');
    let shouted =
        word.len() > 2 && word.ends_with(['!', '?']) && !word.contains(char::is_lowercase);
    shouted
        || too_wide && rest.starts_with([',', ';', '|', '\t'])
        || ["N/A", "NA", "NV", "N/D", "N/B"].contains(&word)
}
