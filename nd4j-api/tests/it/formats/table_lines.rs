//! Every line of a table is accounted for, as data, header, title, comment or blank, whatever the
//! options.

use fastrand::Rng;
use nd4j_api::io::table::{Separator, Table, TableReader};

use super::*;

const FILL: f64 = -1.0;

const SEPARATORS: [(Separator, &str); 5] = [
    (Separator::Comma, ","),
    (Separator::Semicolon, ";"),
    (Separator::Tab, "\t"),
    (Separator::Pipe, "|"),
    (Separator::Whitespace, " "),
];

fn pick<T: Copy>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())]
}

fn sometimes(rng: &mut Rng) -> bool {
    rng.u8(..4) == 0
}

/// A table whose maker knows which lines are data.
struct Made {
    lines: Vec<String>,
    /// The number of each line of data, and its values.
    data: Vec<(usize, Vec<f64>)>,
    reader: TableReader,
    /// Whether nothing in it gives cause for a refusal.
    is_clean: bool,
}

fn make(rng: &mut Rng) -> Made {
    let (separator, mark) = pick(rng, &SEPARATORS);
    let (labels, count) = (usize::from(rng.bool()), rng.usize(1..4));
    let (width, pads, has_header) = (labels + count, sometimes(rng), rng.bool());
    let (mut lines, mut data, mut is_clean) = (Vec::new(), Vec::new(), true);
    if sometimes(rng) {
        lines.push(pick(rng, &["Harvest", "Harvest of 2024"]).to_owned());
        is_clean = false;
    }
    let names = &["site", "x", "y", "z"][1 - labels..][..width];
    let is_short = has_header && width > 1 && sometimes(rng);
    if has_header {
        lines.push(names[usize::from(is_short)..].join(mark));
    }
    let rows = rng.usize(1..6);
    let whole = rng.usize(..rows);
    for row in 0..rows {
        if sometimes(rng) {
            lines.push(pick(rng, &["", "  ", "# a note"]).into());
        }
        let label = pick(rng, &["ann", "B2", "2020-01-01", "#7", "#ff0000"]);
        let label = if row == whole { "cy" } else { label };
        let (mut cells, mut values) = (vec![label.to_owned(); labels], Vec::new());
        let kept = if pads && row != whole { rng.usize(1..=count) } else { count };
        for column in 0..kept {
            // With no header above it, an unknown word would be a name like any other.
            let gaps =
                &["NA", "#N/A", "-", "", "absent"][..4 + usize::from(has_header && !is_short)];
            let gap = pick(rng, gaps);
            let is_cell = !gap.is_empty() || column + labels > 0 && mark != " ";
            let value =
                if row != whole && is_cell && rng.bool() { FILL } else { rng.u8(..).into() };
            cells.push(if value == FILL { gap.into() } else { format!("{value:?}") });
            values.push(value);
        }
        values.resize(count, FILL);
        is_clean &= !label.starts_with('#') && !values.contains(&FILL);
        lines.push(cells.join(mark));
        data.push((lines.len(), values));
    }

    let mut reader = TableReader::new().pad_rows(pads);
    if has_header && rng.bool() {
        reader = reader.columns(names[labels..].iter().copied());
    } else if labels > 0 {
        reader = reader.columns(labels..width);
    }
    // Without `fill` such a word cannot be data, and in a lone column it is the name below a title.
    let has_words = lines.iter().any(|line| line.contains("absent"));
    if has_words && width == 1 || !sometimes(rng) {
        reader = reader.fill(FILL);
    }
    if rng.bool() {
        reader = reader.header(has_header);
    }
    if sometimes(rng) {
        reader = reader.separator(separator);
    }
    Made { lines, data, reader, is_clean: is_clean && !is_short }
}

#[test]
fn every_row_that_was_written_is_read_or_the_table_refused() {
    let (rng, mut awkward) = (&mut Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let Made { lines, data, reader, is_clean } = make(rng);
        let text = lines.join(pick(rng, &["\n", "\r\n", "\r"]));
        let Ok(table) = reader.read_from::<Array<f64>>(text.as_bytes()) else {
            assert!(!is_clean, "{text:?} is refused by {reader:?}");
            continue;
        };
        awkward += usize::from(!is_clean);
        for (line, mut values) in data {
            let row = table.lines.iter().position(|&read| read == line);
            let row = row.unwrap_or_else(|| panic!("{text:?} lost line {line} to {reader:?}"));
            let read = table.array.row(row).unwrap().to_vec();
            // Padding makes the words of a title the names of more columns.
            values.resize(read.len().max(values.len()), FILL);
            assert_eq!(read, values, "{text:?} by {reader:?}");
        }
        assert_eq!(unaccounted(&lines, &table, "#"), None, "{text:?} by {reader:?}");
    }
    assert!(awkward > 4000, "only {awkward} awkward tables were read");
}

#[test]
fn no_line_of_a_jumble_goes_unreported() {
    let cells = ["1", "25", "3.5", "7", "", "", "NA", "x", "y", "ann", "#4", "%", "1O", "4 # b"];
    let (rng, mut read) = (&mut Rng::with_seed(2), 0);
    for _ in 0..30_000 {
        let ((separator, mark), width) = (pick(rng, &SEPARATORS), rng.usize(1..4));
        let line = |rng: &mut Rng| {
            let width = if sometimes(rng) { rng.usize(..5) } else { width };
            Vec::from_iter((0..width).map(|_| pick(rng, &cells))).join(mark)
        };
        let lines: Vec<_> = (0..rng.usize(..5)).map(|_| line(rng)).collect();
        let (skipped, comment) = (usize::from(sometimes(rng)), pick(rng, &["#", "#", "%", ""]));
        let (text, header) = (lines.join("\n"), pick(rng, &[None, None, Some(true), Some(false)]));

        let mut reader = TableReader::new().skip_lines(skipped).pad_rows(sometimes(rng));
        reader = header.into_iter().fold(reader, TableReader::header);
        reader = (comment != "#").then_some(comment).into_iter().fold(reader, TableReader::comment);
        reader = rng.bool().then_some(separator).into_iter().fold(reader, TableReader::separator);
        reader = rng.bool().then_some(FILL).into_iter().fold(reader, TableReader::fill);
        reader = match rng.u8(..4) {
            0 => reader.columns([width - 1]),
            1 => reader.columns(["x"]),
            _ => reader,
        };
        let Ok(table) = reader.read_from::<Array<f64>>(text.as_bytes()) else { continue };
        read += 1;
        assert_eq!(unaccounted(&lines, &table, comment), None, "{text:?} by {reader:?}");
        let all_numbers = |line: &str| line.split(mark).all(|cell| cell.parse::<f64>().is_ok());
        let numbers = (skipped..lines.len()).filter(|&i| all_numbers(&lines[i]));
        let passed = numbers.filter(|i| !table.lines.contains(&(i + 1))).count();
        assert!(passed <= usize::from(header == Some(true)), "{text:?} by {reader:?}");
    }
    assert!(read > 2000, "only {read} tables were read");
}

/// The first line that is not data, blank or a comment, nor reported as the title or the header.
fn unaccounted<'a>(lines: &'a [String], table: &Table<Array<f64>>, mark: &str) -> Option<&'a str> {
    let bare = |text: &str| text.replace([',', ';', '\t', '|', ' '], "");
    let mut title = table.title.iter().map(|line| bare(line)).filter(|t| !t.is_empty()).peekable();
    let mut header = table.header.as_ref();
    let mut is_known = |line: &str, number| {
        let is_comment = !mark.is_empty() && line.trim().starts_with(mark);
        let is_above = number < table.lines[0];
        table.lines.contains(&number)
            || bare(line).is_empty()
            || is_above && title.next_if(|title| bare(line).starts_with(title)).is_some()
            || is_comment && !line.starts_with("#N/A")
            || is_above
                && header.take().is_some_and(|all| all.iter().all(|name| line.contains(name)))
    };
    lines.iter().zip(1..).find(|(line, number)| !is_known(line, *number)).map(|(line, _)| &**line)
}
