//! Cutting text into rows and cells.
//!
//! A CSV library would not do: people's files have runs of spaces, padding before quotes and indented
//! comments, and a quote that is never closed must not swallow the rows below it.

use super::{Separator, cell_error};
use crate::Result;

/// One line, or several where a quoted cell spans them.
#[derive(Clone, Debug, Default)]
pub(super) struct Row<'a> {
    /// The line on which it starts, counted from 1.
    pub(super) line: usize,
    pub(super) text: &'a str,
    /// Without padding and enclosing quotes.
    pub(super) cells: Vec<&'a str>,
}

impl Row<'_> {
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
    comment: Option<&'a str>,
    pub(super) separator: Separator,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, comment: Option<&'a str>) -> Self {
        Self { rest: text, line: 1, comment, separator: Separator::Whitespace }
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
        let start = self.rest;
        if start.is_empty() {
            return Ok(false);
        }
        row.line = self.line;
        row.cells.clear();
        let separator = self.separator.byte();
        loop {
            self.skip_padding();
            let cell = match self.rest.starts_with('"') {
                true => self.quoted(row.cells.len())?,
                false => self.bare(),
            };
            row.cells.push(cell);
            match self.rest.bytes().next() {
                Some(byte) if Some(byte) == separator => self.rest = &self.rest[1..],
                Some(byte) if !ends_line(byte) => {}
                _ => break,
            }
        }
        row.text = &start[..start.len() - self.rest.len()];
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
        let line = self.rest.trim_start_matches([' ', '\t']);
        self.comment.is_some_and(|mark| line.starts_with(mark)) && !is_spreadsheet_error(line)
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
            "" => inside.trim(),
            _ => start[..start.len() - self.rest.len()].trim(),
        })
    }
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
