//! Finding the separator, the title and the header from the first rows.

use super::cell::{Cells, looks_like_value};
use super::rows::{Row, Rows};
use super::{Decimal, Separator, TableReader, cell_error};
use crate::Result;
use crate::io::error::{excerpt, invalid};

/// How many rows are looked at: the most, and the least where they pass `SAMPLE_BYTES`.
const SAMPLE_ROWS: (usize, usize) = (100, 4);
const SAMPLE_BYTES: usize = 64 << 10;
/// How many cells of each row speak for a separator.
const SAMPLE_CELLS: usize = 1000;

/// Where two explain a file equally well, the earlier wins: it is less likely to be part of a number.
const CANDIDATES: [Separator; 5] = [
    Separator::Semicolon,
    Separator::Tab,
    Separator::Pipe,
    Separator::Comma,
    Separator::Whitespace,
];

/// What lies above the data.
pub(super) struct Survey<'a> {
    pub(super) title: Vec<String>,
    pub(super) header: Option<Row<'a>>,
    pub(super) first: Row<'a>,
    /// The rows from the first of the data on.
    pub(super) data: Rows<'a>,
}

pub(super) fn survey<'a>(
    text: &'a str,
    options: &'a TableReader,
    cells: &Cells,
) -> Result<Survey<'a>> {
    let mut rows = Rows::new(text, options.comment.as_deref());
    let mut title = Vec::new();
    // Excel's way to name the separator.
    let declared = rows.clone().next_line().and_then(|line| {
        let mark = line.trim_matches('"').strip_prefix("sep=")?.bytes().next()?;
        CANDIDATES.into_iter().find(|separator| separator.byte() == Some(mark))
    });
    for _ in 0..options.skip_lines.max(declared.is_some().into()) {
        let Some(line) = rows.next_line() else { break };
        title.extend((!line.trim().is_empty()).then(|| line.trim().to_owned()));
    }
    let given = options.separator.or(declared);
    rows.separator = given.unwrap_or_else(|| find_separator(&rows, cells));

    let sample = sample(rows.clone()).collect::<Result<Vec<_>>>()?;
    let top = Top { sample: &sample, cells, separator: rows.separator };
    let (start, has_header) = top.find_data(options.header)?;
    let first = sample.get(start).ok_or_else(|| invalid("there are no rows of numbers"))?.clone();
    let header = has_header.then(|| sample[start - 1].clone());
    if given.is_none() && header.is_none() && options.decimal != Some(Decimal::Point) {
        top.check_lone_comma(start, options.decimal)?;
    }
    let above = &sample[..start - usize::from(has_header)];
    title.extend(above.iter().filter(|row| row.used() > 0).map(|row| match row.used() {
        1 => unescape(row.cells[0]),
        _ => row.text.trim().trim_end_matches([',', ';', '\t']).to_owned(),
    }));
    for _ in 0..start {
        rows.next_filled()?;
    }
    Ok(Survey { title, header, first, data: rows })
}

/// The first rows that are not blank. After an error, there is no sense in going on.
fn sample(mut rows: Rows<'_>) -> impl Iterator<Item = Result<Row<'_>>> {
    let ((most, least), mut bytes) = (SAMPLE_ROWS, 0);
    (0..most).map_while(move |index| {
        let row =
            (index < least || bytes < SAMPLE_BYTES).then(|| rows.next_filled().transpose())??;
        bytes += row.as_ref().map_or(0, |row| row.text.len());
        Some(row)
    })
}

pub(super) fn unescape(cell: &str) -> String {
    cell.replace("\"\"", "\"")
}

/// The separator that makes the most rows all numbers or, failing that, the most text numbers.
fn find_separator(rows: &Rows<'_>, cells: &Cells) -> Separator {
    let score = |separator| {
        let mut rows = rows.clone();
        rows.separator = separator;
        let (mut whole_rows, mut covered) = (0, 0);
        for row in sample(rows).map_while(Result::ok) {
            let filled =
                row.cells.iter().copied().filter(|cell| !cell.is_empty()).take(SAMPLE_CELLS);
            let (numbers, words): (Vec<_>, Vec<_>) = filled.partition(|c| cells.looks_numeric(c));
            let separates = match separator {
                Separator::Whitespace if words.iter().any(|w| w.contains([',', ';', '|'])) => false,
                Separator::Whitespace if !words.is_empty() && row.text.trim().contains('\t') => {
                    false
                }
                // These two may be mere padding.
                Separator::Whitespace | Separator::Tab => row.used() > 1,
                _ => row.cells.len() > 1,
            };
            if separates {
                whole_rows += usize::from(words.is_empty());
                let symbols = numbers.iter().flat_map(|cell| cell.bytes());
                covered += symbols.filter(u8::is_ascii_alphanumeric).count();
            }
        }
        (whole_rows, covered)
    };
    let scores = CANDIDATES.into_iter().map(|separator| (score(separator), separator));
    let best = scores.filter(|&(score, _)| score > (0, 0)).rev().max_by_key(|&(score, _)| score);
    best.map_or(Separator::Comma, |(_, separator)| separator)
}

/// The first rows of a table.
struct Top<'s, 'a> {
    sample: &'s [Row<'a>],
    cells: &'s Cells,
    separator: Separator,
}

impl Top<'_, '_> {
    /// The index of the first row of data, and whether the row above it is a header.
    fn find_data(&self, header: Option<bool>) -> Result<(usize, bool)> {
        let sample = self.sample;
        let details = self.details();
        let Some(numeric) = (details..sample.len()).find(|&i| self.has_number(&sample[i])) else {
            return match (sample.first(), header) {
                (Some(row), None) => {
                    let text = excerpt(row.text);
                    Err(invalid(format!(
                        "there are no rows of numbers: line {} is {text}",
                        row.line
                    )))
                }
                _ => Ok((usize::from(header == Some(true)), header == Some(true))),
            };
        };
        // A row as wide as the numbers is data or a header, never a title.
        let is_wide = |row: &Row<'_>| row.used() >= sample[numeric].used();
        if let Some(has_header) = header {
            let first = sample[..numeric].iter().position(is_wide).unwrap_or(numeric);
            if has_header && let [.., above, row] = &sample[..=first] {
                self.check_short_header(above, row)?;
            }
            return Ok((first + usize::from(has_header), has_header));
        }
        let is_spoilt = |cell: &&str| {
            let unsigned = cell.trim_start_matches(['+', '-', '.']);
            cell.is_empty() || looks_like_value(cell) || unsigned.starts_with(char::is_numeric)
        };
        let is_data = |row: &Row<'_>| {
            row.used() > 0
                && row.cells.len() >= sample[numeric].used()
                && row.cells.iter().all(is_spoilt)
                && (is_wide(row) || !row.text.contains(char::is_numeric))
        };
        let start = sample[..numeric].iter().position(is_data).unwrap_or(numeric);
        // A lone `""` is a missing value below the words, and a blank row among them.
        let start =
            sample[..start].iter().rposition(|row| row.used() > 0).map_or(0, |last| last + 1);
        let Some(above) = sample[..start].last() else { return Ok((0, false)) };
        let first = &sample[start];
        let fits =
            |row: &Row<'_>| above.used() <= row.cells.len() && row.used() <= above.cells.len();
        if above.used() == 1 {
            return Ok((start, sample[start..].iter().all(|row| row.used() <= 1)));
        }
        if sample[start..].iter().any(fits) {
            return Ok((start, true));
        }
        if self.separator != Separator::Whitespace && above.line + 1 == first.line {
            let (names, cells) = (above.used(), first.used());
            let problem = format!(
                "the row has {cells} cells, and the header above it {names}: \
                 if that is a title, pass it with `skip_lines`"
            );
            return Err(cell_error(first.line, names.min(cells), problem));
        }
        Ok((start, false))
    }

    /// Refuses to take a row of numbers for the header, below one that lacks only its last names.
    fn check_short_header(&self, above: &Row<'_>, row: &Row<'_>) -> Result<()> {
        let is_numbers = row.cells[..row.used()].iter().all(|cell| self.cells.looks_numeric(cell));
        if is_numbers && above.used() > 1 && above.cells.len() >= row.used() {
            let problem = "the cell is empty: if this row is the header, leave out the option \
                           `header`, and if it is a title, pass it with `skip_lines`";
            return Err(cell_error(above.line, above.used(), problem));
        }
        Ok(())
    }

    fn has_number(&self, row: &Row<'_>) -> bool {
        row.cells.iter().any(|cell| self.cells.looks_numeric(cell))
    }

    fn is_word(&self, cell: &str) -> bool {
        !self.cells.looks_numeric(cell) && !looks_like_value(cell)
    }

    /// The number of rows at the top that are a title even if they hold numbers, as `Samples,40`
    /// does. They start with a word, but so do the rows of a table whose first column has names.
    fn details(&self) -> usize {
        let starts_with_word = |row: &&Row<'_>| {
            row.cells.iter().find(|cell| !cell.is_empty()).is_some_and(|cell| self.is_word(cell))
        };
        let is_header = |row: &Row<'_>| row.cells.iter().all(|cell| self.is_word(cell));
        let is_sentence = |row: &Row<'_>| {
            let numbers = row.cells.iter().filter(|cell| !self.is_word(cell)).count();
            self.separator == Separator::Whitespace && 2 * numbers < row.used()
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

    /// Refuses rows like `1,5` where something suggests that they are one column, not two.
    fn check_lone_comma(&self, start: usize, decimal: Option<Decimal>) -> Result<()> {
        let (above, data) = self.sample.split_at(start);
        let is_pair = |row: &Row<'_>| {
            row.cells.len() == 2 && !row.text.contains('.') && self.cells.looks_numeric(row.text)
        };
        let hinted = decimal == Some(Decimal::Comma)
            || above.last().is_some_and(|row| row.cells.len() == 1 && row.line + 1 == data[0].line)
            || data
                .iter()
                .any(|row| row.cells.get(1).is_some_and(|c| c.len() > 1 && c.starts_with('0')));
        if self.separator == Separator::Comma && data.iter().all(is_pair) && hinted {
            let text = excerpt(data[0].text);
            let problem = "may be two numbers or one with a decimal comma: set `separator`";
            return Err(cell_error(data[0].line, 0, format!("{text} {problem}")));
        }
        Ok(())
    }
}
