//! Telling the title and the header from the data.
//!
//! [`Top::find_data`] proposes where the data starts, and [`Top::check_title`] and
//! [`Top::check_header`] refuse that if a row above could be data too.

use super::cell::{Cells, complex_parts};
use super::frame::Frame;
use super::rows::{Row, Rows, row_error};
use super::{Column, ENCODING_HINT, Separator, TableReader, cell_error, is_garbled};
use super::{name, separator};
use crate::io::error::{excerpt, invalid};
use crate::{Error, Result};

/// What lies above the data.
pub(super) struct Survey<'a> {
    pub(super) title: Vec<String>,
    /// The names of all the columns, read or not.
    pub(super) names: Option<Vec<String>>,
    pub(super) frame: Frame,
    /// What follows the title and the header.
    pub(super) data: Rows<'a>,
}

pub(super) fn survey<'a>(
    text: &'a str,
    options: &'a TableReader,
    cells: &Cells,
) -> Result<Survey<'a>> {
    let mut rows = Rows::new(text, options.comment.as_deref().unwrap_or("#"));
    let mut title = Vec::new();
    let declared = rows.clone().next_line().and_then(separator::declared);
    for _ in 0..options.skip_lines.max(declared.is_some().into()) {
        let Some(line) = rows.next_line() else { break };
        title.extend((!line.trim().is_empty()).then(|| line.trim().to_owned()));
    }
    let given = options.separator.or(declared);
    rows.separator = given.unwrap_or_else(|| separator::find(&rows, cells));

    let sample = rows.clone().sample().collect::<Result<Vec<_>>>()?;
    let top = Top::new(rows.clone(), &sample, options, cells)?;
    let named = top.named_row();
    let comment = top.commented_names().filter(|_| named.is_none()).find(|row| top.has_names(row));
    let (start, has_header) = match named {
        Some(index) => (index + 1, true),
        None => top.find_data(options.header.filter(|&told| !told || comment.is_none()))?,
    };
    let first = sample.get(start).ok_or_else(|| top.no_numbers())?;
    let (above, header) = sample[..start].split_at(start - usize::from(has_header));
    if given.is_none() && !has_header && rows.separator == Separator::Comma {
        separator::check_lone_comma(above, &sample[start..], options.decimal, cells)?;
    }
    for _ in 0..start {
        rows.next_filled()?;
    }

    let heading = header.first().or(comment.as_ref());
    let (width, model) = measure(heading.unwrap_or(first), &rows, options.pads && !has_header)?;
    let names: Option<Vec<_>> =
        heading.map(|row| (0..width).map(|i| name::from_cell(row.cell(i))).collect());
    let find = |column| name::find(column, names.as_deref(), width);
    let columns = match &options.columns {
        Some(wanted) => wanted.iter().map(find).collect::<Result<_>>()?,
        None => (0..width).collect(),
    };
    let frame = Frame { width, model, columns, pads: options.pads };
    if named.is_none() {
        top.check_title(above, header.first(), &frame)?;
        header.iter().try_for_each(|header| top.check_header(above, header, &frame))?;
    } else if options.header.is_none()
        && frame.admits(first, cells)
        && frame.selected(first).all(|cell| cells.is_word(cell))
    {
        let problem =
            "may be more of the header, such as units, or data: say `header(true)` to fill it";
        return Err(row_error(first, problem));
    }
    title.extend(above.iter().filter(|row| row.used() > 0).map(|row| match row.used() {
        1 => name::from_cell(row.cells[0]),
        _ => row.text.trim().trim_end_matches([',', ';', '\t']).to_owned(),
    }));
    Ok(Survey { title, names, frame, data: rows })
}

/// The number of columns, and the line that shows it. Empty cells at the end of `model` are trailing
/// separators only if no row has anything there. With `widest`, any row may add columns.
fn measure(model: &Row<'_>, data: &Rows<'_>, widest: bool) -> Result<(usize, usize)> {
    let most = if widest { usize::MAX } else { model.cells.len() };
    let (mut rows, mut row, mut width) = (data.clone(), Row::default(), model.used().max(1));
    while width < most && rows.next_into(&mut row)? {
        width = width.max(row.used()).min(most);
    }
    Ok((width, model.line))
}

/// The first rows of a table.
struct Top<'s, 'a> {
    rows: Rows<'a>,
    sample: &'s [Row<'a>],
    options: &'s TableReader,
    cells: &'s Cells,
    /// The index of the first row that has a number and is no part of a title, or else 0.
    numeric: usize,
    /// For each column, whether it has a number from there on.
    has_numbers: Vec<bool>,
}

impl<'s, 'a> Top<'s, 'a> {
    fn new(
        rows: Rows<'a>,
        sample: &'s [Row<'a>],
        options: &'s TableReader,
        cells: &'s Cells,
    ) -> Result<Self> {
        let mut top = Self { rows, sample, options, cells, numeric: 0, has_numbers: Vec::new() };
        match (top.details()..sample.len()).find(|&i| top.has_number(&sample[i])) {
            Some(index) => top.numeric = index,
            None if sample.is_empty() || options.header.is_none() => return Err(top.no_numbers()),
            None => {}
        }
        let data = &sample[top.numeric..];
        let most = if options.pads { usize::MAX } else { data[0].cells.len() };
        top.has_numbers = vec![false; data.iter().map(Row::used).fold(0, usize::max).min(most)];
        for row in data {
            for (has_number, cell) in top.has_numbers.iter_mut().zip(&row.cells) {
                *has_number = *has_number || cells.looks_numeric(cell);
            }
        }
        Ok(top)
    }

    fn width(&self) -> usize {
        self.has_numbers.len()
    }

    /// The index of the first row of data, and whether the row above it is a header.
    fn find_data(&self, header: Option<bool>) -> Result<(usize, bool)> {
        let (sample, above) = (self.sample, &self.sample[..self.numeric]);
        if let Some(has_header) = header {
            let is_data = |row| self.spans(row) && (self.cells.fills() || !self.is_text(row));
            let is_full =
                |row: &'s Row<'a>| row.used() >= self.width() || !has_header && is_data(row);
            let first = above.iter().position(is_full).unwrap_or(above.len());
            return Ok((first + usize::from(has_header), has_header));
        }
        let start = above.iter().rposition(|row| self.is_text(row)).map_or(0, |last| last + 1);
        let (first, last) = (&sample[start], sample[..start].last());
        if last.is_some_and(|row| self.heads(row, start)) {
            return Ok((start, true));
        }
        // Between spaces a title has many cells too, but R quotes its names.
        if let Some(row) = last.filter(|row| row.used() > 1 && row.line + 1 == first.line)
            && (self.rows.separator != Separator::Whitespace || row.text.starts_with('"'))
        {
            return Err(unlike_header(row, first));
        }
        if start < self.numeric && first.used() == 1 && self.cells.is_word(first.cell(0)) {
            return Err(title_or_data(first));
        }
        Ok((start, false))
    }

    /// Whether `row` has a cell for each column.
    fn spans(&self, row: &Row<'_>) -> bool {
        self.options.pads || row.cells.len() >= self.width()
    }

    /// Whether `row` is unlike the data: it is too short, or has a word above numbers.
    fn is_text(&self, row: &Row<'_>) -> bool {
        let mut columns = row.cells.iter().zip(&self.has_numbers);
        row.used() > 0 && !self.spans(row)
            || columns.any(|(cell, &has_number)| has_number && self.cells.is_word(cell))
    }

    /// Whether `names` is as wide as the rows from `start` on.
    fn heads(&self, names: &Row<'_>, start: usize) -> bool {
        let mut data = self.sample[start..].iter();
        match names.used() {
            1 => data.all(|row| row.used() <= 1),
            used => data.any(|row| {
                (self.options.pads || used <= row.cells.len()) && row.used() <= names.cells.len()
            }),
        }
    }

    fn has_number(&self, row: &Row<'_>) -> bool {
        row.cells.iter().any(|cell| self.cells.looks_numeric(cell))
    }

    /// Whether columns are asked for by name, and `row` has every such name.
    fn has_names(&self, row: &Row<'_>) -> bool {
        let columns = self.options.columns.iter().flatten();
        let mut wanted = columns.filter(|column| matches!(column, Column::Name(_))).peekable();
        wanted.peek().is_some() && {
            let names: Vec<_> = row.cells.iter().copied().map(name::from_cell).collect();
            wanted.all(|column| name::find(column, Some(&names), names.len()).is_ok())
        }
    }

    /// The index of the header that the names asked for point to.
    fn named_row(&self) -> Option<usize> {
        let end = self.numeric + usize::from(self.options.header == Some(true));
        let is_header =
            |&i: &usize| self.has_names(&self.sample[i]) && self.heads(&self.sample[i], i + 1);
        (0..end).find(is_header).filter(|_| self.options.header != Some(false))
    }

    /// The comments above the numbers that have a name for each column, as `savetxt` writes them.
    fn commented_names(&self) -> impl Iterator<Item = Row<'a>> {
        let end = self.sample[self.numeric].line;
        let names = |(line, text): (usize, &'a str)| {
            let text = text.trim_start().strip_prefix(self.rows.comment)?;
            let cuts = [self.rows.separator, Separator::Whitespace].into_iter();
            let mut rows = cuts.filter_map(|separator| Row::of(text, separator));
            let names = rows.find(|row| row.used() == self.width() && !self.has_number(row))?;
            Some(Row { line, ..names })
        };
        self.rows.comments(end).filter_map(names)
    }

    /// The number of rows at the top that are a title even if they hold numbers, as `Samples,40`
    /// does. They start with a word, but so do the rows of a table whose first column has names.
    fn details(&self) -> usize {
        let is_word = |cell: &str| self.cells.is_prose(cell);
        let starts_with_word = |row: &&Row<'_>| {
            row.cells.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| is_word(cell))
        };
        let is_header = |row: &Row<'_>| row.cells.iter().all(|cell| is_word(cell));
        let is_sentence = |row: &Row<'_>| {
            let numbers = row.cells.iter().filter(|cell| !is_word(cell)).count();
            self.rows.separator == Separator::Whitespace && 2 * numbers < row.used()
        };
        let (wordy, rest) =
            self.sample.split_at(self.sample.iter().take_while(starts_with_word).count());
        // Where numbers start the rows further down, the first column has no names.
        if rest.first().is_some_and(|row| self.cells.looks_numeric(row.cells[0]))
            && (wordy.last().is_some_and(is_header) || wordy.iter().all(is_sentence))
        {
            return wordy.len();
        }
        // Otherwise only a header that is wider than every row above it ends a title.
        let (mut count, mut widest) = (0, 0);
        for (index, row) in wordy.iter().enumerate() {
            if row.used() > widest && is_header(row) {
                count = index;
            }
            widest = widest.max(row.used());
        }
        count
    }

    /// Refuses a title that has a row of data in it, or the header of one.
    fn check_title(
        &self,
        title: &[Row<'_>],
        header: Option<&Row<'_>>,
        frame: &Frame,
    ) -> Result<()> {
        let is_sure = header.is_some_and(|header| {
            let names = &header.cells[..frame.width.min(header.cells.len())];
            let repeats = names.len() > 1 && names.iter().all(|name| *name == names[0]);
            names.iter().all(|name| self.cells.is_word(name))
                && !repeats
                && !frame.allows_text(self.cells)
        });
        for row in title.iter().filter(|row| row.used() > 0) {
            if frame.admits(row, self.cells) && header.is_none()
                || frame.has_values(row, self.cells)
            {
                return Err(title_or_data(row));
            }
            if row.used() == frame.width && !self.has_number(row) && !is_sure {
                let problem = "may be a title, or a header with text in the data below it: pass \
                               it with `skip_lines`, or say `header(true)`";
                return Err(row_error(row, problem));
            }
        }
        Ok(())
    }

    /// Refuses a header that could be data, unless the reader was told of one and has no other.
    fn check_header(&self, title: &[Row<'_>], header: &Row<'_>, frame: &Frame) -> Result<()> {
        if self.options.header.is_none() {
            let has_name = frame.selected(header).any(|cell| self.cells.is_word(cell));
            if frame.admits(header, self.cells) && !has_name {
                return Err(row_error(header, "may be a header or data: say which with `header`"));
            }
            return Ok(());
        }
        if self.is_text(header) && !frame.has_values(header, self.cells) {
            return Ok(());
        }
        if let Some(names) = self.commented_names().next() {
            let problem = "in the comment may be the header: if so leave out the option `header`, \
                           and if not pass it with `skip_lines`";
            return Err(row_error(&names, problem));
        }
        // Lone cells are a title if they lack two names or more, and are padded or stand apart.
        let is_title = |last: &Row<'_>| {
            title.iter().all(|row| row.used() <= 1)
                && frame.width > 2
                && (last.cells.len() > 2 || last.line + 1 < header.line)
        };
        match title.last() {
            Some(last) if !is_title(last) => Err(unlike_header(last, header)),
            _ => Ok(()),
        }
    }

    fn no_numbers(&self) -> Error {
        let mut text = String::from("there are no rows of numbers");
        if let Some(row) = self.sample.first() {
            text += &format!(": line {} is {}", row.line, excerpt(row.text));
        }
        let is_complex =
            |text: &str| text.split_whitespace().any(|word| complex_parts(word).is_some());
        if self.sample.iter().any(|row| is_garbled(row.text)) {
            text += &format!(" ({ENCODING_HINT})");
        } else if self.sample.iter().any(|row| is_complex(row.cell(0))) {
            text += " (ask for a complex type)";
        } else if let Some((line, _)) = self.rows.comments(usize::MAX).last() {
            text += &format!(" (line {line} is a comment, unless the option `comment` says not)");
        }
        invalid(text)
    }
}

fn title_or_data(row: &Row<'_>) -> Error {
    let problem = "may be a title or data: pass it with `skip_lines`, or say `header(false)`";
    row_error(row, problem)
}

/// The fault of words that have not one name for each cell of the row below them.
fn unlike_header(above: &Row<'_>, row: &Row<'_>) -> Error {
    let (names, cells) = (above.used(), row.used());
    if names < cells && cells <= above.cells.len() {
        let problem = "the cell is empty: if this row is the header, leave out the option \
                       `header`, and if it is a title, pass it with `skip_lines`";
        return cell_error(above.line, names, problem);
    }
    let or = if names + 1 == cells { ", or has no name for the rows' labels" } else { "" };
    let problem = format!(
        "the row has {cells} cells, and the header above it {names}: \
         if that is a title{or}, pass it with `skip_lines`"
    );
    cell_error(row.line, names.min(cells), problem)
}
