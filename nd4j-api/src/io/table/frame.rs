//! What a row of data looks like, and the lines among the data that could hide one.

use super::cell::Cells;
use super::rows::{Row, Rows, row_error};
use super::{Separator, cell_error};
use crate::io::error::excerpt;
use crate::{Error, Result};

/// The columns that a table has, and those that are read.
pub(super) struct Frame {
    pub(super) width: usize,
    /// The line that showed the width.
    pub(super) model: usize,
    pub(super) columns: Vec<usize>,
    pub(super) pads: bool,
}

impl Frame {
    /// Whether `row` has a cell for each column. What seemed a comment may be the cells that it lacks.
    #[inline]
    pub(super) fn fits(&self, row: &Row<'_>) -> bool {
        row.used() <= self.width && (row.cells.len() >= self.width || self.pads && !row.has_comment)
    }

    pub(super) fn selected<'a>(&self, row: &Row<'a>) -> impl Iterator<Item = &'a str> {
        self.columns.iter().map(|&column| row.cell(column))
    }

    /// Whether `row` could be one of the data.
    pub(super) fn admits(&self, row: &Row<'_>, cells: &Cells) -> bool {
        self.fits(row) && self.selected(row).all(|cell| cells.admits(cell))
    }

    /// Whether it could be, and holds a number or a word that stands for one.
    pub(super) fn has_values(&self, row: &Row<'_>, cells: &Cells) -> bool {
        self.admits(row, cells) && self.selected(row).any(|cell| cells.is_value(cell))
    }

    /// Whether a row of data may have words in it.
    pub(super) fn allows_text(&self, cells: &Cells) -> bool {
        cells.fills() || self.columns.len() < self.width
    }

    pub(super) fn ragged(&self, row: &Row<'_>) -> Error {
        let Self { width, model, .. } = *self;
        let (count, advice) = match row.cells.len() {
            len if len >= width => (row.used(), ""),
            len if self.pads => (len, " (if that is no comment, say `comment(\"\")`)"),
            len => (len, " (the option `pad_rows` allows that)"),
        };
        let (text, plural) = (excerpt(row.text), if count == 1 { "" } else { "s" });
        let problem =
            format!("the row {text} has {count} cell{plural}, but line {model} has {width}");
        cell_error(row.line, count.min(width), problem + advice)
    }

    /// Refuses a row whose quotes join lines that could each be a row, as two ditto marks do.
    pub(super) fn check_joined(
        &self,
        row: &Row<'_>,
        separator: Separator,
        cells: &Cells,
    ) -> Result<()> {
        let is_row = |line: &&str| {
            let unquoted = line.replace('"', "'");
            Row::of(&unquoted, separator).is_some_and(|row| self.has_values(&row, cells))
        };
        if row.text.split(['\r', '\n']).filter(is_row).count() > 1 {
            let column = row.cells.iter().position(|cell| cell.contains(['\r', '\n']));
            let problem = "the quote is not closed on its line, and joins rows of numbers";
            return Err(cell_error(row.line, column.unwrap_or(0), problem));
        }
        Ok(())
    }

    /// Refuses a comment that could be a row with a label such as `#2`, if other rows have labels.
    pub(super) fn check_comments(&self, data: &Rows<'_>, cells: &Cells) -> Result<()> {
        let is_row = |&(line, text): &(usize, &str)| {
            let row = Row::of(text, data.separator).filter(|row| row.cells.len() > 1);
            let Some(row) = row.filter(|row| self.fits(row)) else { return false };
            let mut values = self.columns.iter().filter(|&&i| i > 0).map(|&i| row.cell(i));
            // Words are prose after a space, and names at the top.
            values.any(|cell| match text.trim_start().starts_with("# ") {
                true => cells.is_value(cell),
                false => line > self.model || !cells.is_word(cell),
            })
        };
        let Some((line, text)) = data.comments(usize::MAX).find(is_row) else { return Ok(()) };
        let is_read = self.columns.contains(&0);
        let (mut rows, mut row) = (data.clone(), Row::default());
        while rows.next_into(&mut row)? {
            let first = row.cell(0);
            let is_label = if is_read { cells.is_word(first) } else { !cells.is_value(first) };
            if is_label && !row.is_blank() {
                let problem = "may be a comment or a row with a label: say `comment(\"#\")` or \
                               `comment(\"\")`";
                return Err(row_error(&Row { line, text, ..Row::default() }, problem));
            }
        }
        Ok(())
    }
}
