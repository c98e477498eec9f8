//! Finding what stands between the cells.

use super::cell::Cells;
use super::rows::{Row, Rows, row_error};
use super::{Decimal, Separator};
use crate::Result;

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

/// The separator that a file's first line names, in Excel's way.
pub(super) fn declared(line: &str) -> Option<Separator> {
    let mark = line.trim_matches('"').strip_prefix("sep=")?.bytes().next()?;
    CANDIDATES.into_iter().find(|separator| separator.byte() == Some(mark))
}

/// The separator that makes the most rows all numbers or, failing that, the most text numbers.
pub(super) fn find(rows: &Rows<'_>, cells: &Cells) -> Separator {
    let score = |separator| {
        let sample: Vec<_> = rows.between(separator).sample().map_while(Result::ok).collect();
        // Tabs are mere padding, unless some row has text on both sides of one.
        let parts_text = |row: &Row<'_>| row.cells.iter().filter(|c| !c.is_empty()).count() > 1;
        let is_padding = separator == Separator::Tab && !sample.iter().any(parts_text);
        let (mut whole_rows, mut covered) = (0, 0);
        for row in &sample {
            let filled =
                row.cells.iter().copied().filter(|cell| !cell.is_empty()).take(SAMPLE_CELLS);
            let (numbers, words): (Vec<_>, Vec<_>) = filled.partition(|c| cells.looks_numeric(c));
            let separates = match separator {
                Separator::Whitespace if words.iter().any(|w| w.contains([',', ';', '|'])) => false,
                Separator::Whitespace if !words.is_empty() && row.text.trim().contains('\t') => {
                    false
                }
                _ if is_padding || separator == Separator::Whitespace => row.used() > 1,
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

/// Refuses rows like `1,5`, cut at their commas, where something suggests that they are one column.
pub(super) fn check_lone_comma(
    title: &[Row<'_>],
    data: &[Row<'_>],
    decimal: Option<Decimal>,
    cells: &Cells,
) -> Result<()> {
    let is_pair = |row: &Row<'_>| {
        row.cells.len() == 2 && !row.text.contains('.') && cells.looks_numeric(row.text)
    };
    let hinted = decimal == Some(Decimal::Comma)
        || title.last().is_some_and(|row| row.cells.len() == 1 && row.line + 1 == data[0].line)
        || data.iter().any(|row| row.cell(1).len() > 1 && row.cell(1).starts_with('0'));
    if decimal != Some(Decimal::Point) && data.iter().all(is_pair) && hinted {
        let problem = "may be two numbers or one with a decimal comma: set `separator`";
        return Err(row_error(&data[0], problem));
    }
    Ok(())
}

/// Refuses to pad a row that may be short only because the separator was misjudged.
pub(super) fn check_uncut(row: &Row<'_>, found: Separator, cells: &Cells) -> Result<()> {
    let is_cut_by = |separator| {
        Row::of(row.text, separator).is_some_and(|other| {
            other.used() > 1 && other.cells.iter().any(|cell| cells.looks_numeric(cell))
        })
    };
    let is_text = row.used() == 1 && !cells.looks_numeric(row.cell(0));
    let has_tabs = found == Separator::Whitespace && row.text.contains('\t');
    if has_tabs || is_text && CANDIDATES.into_iter().any(is_cut_by) {
        let problem = "may be a short row or one with another separator: set `separator`";
        return Err(row_error(row, problem));
    }
    Ok(())
}
