//! The names of columns: how they are written, read and looked up.

use super::{Column, ENCODING_HINT, is_garbled};
use crate::io::FormatError;
use crate::{Error, Result};

/// What makes a spreadsheet take a cell for a formula, even between quotes.
const FORMULA_MARKS: [char; 4] = ['=', '+', '-', '@'];

/// A name as a cell.
pub(super) fn to_cell(name: &str, escape_formulas: bool) -> String {
    if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return name.into();
    }
    let text = match name.trim() {
        formula if escape_formulas && formula.starts_with(FORMULA_MARKS) => format!("'{formula} "),
        trimmed if escaped_formula(name).is_some() => trimmed.into(),
        _ => name.into(),
    };
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// The name in quoted text such as `'=1+1 `. The apostrophe keeps it text in a spreadsheet, and the
/// space tells it from a name that has an apostrophe of its own.
pub(super) fn escaped_formula(text: &str) -> Option<&str> {
    text.strip_prefix('\'')?.strip_suffix(' ').filter(|name| name.starts_with(FORMULA_MARKS))
}

pub(super) fn from_cell(cell: &str) -> String {
    escaped_formula(cell).map_or(cell, str::trim).replace("\"\"", "\"")
}

/// The position of a column. A name that matches nothing exactly may differ in case.
pub(super) fn find(column: &Column, names: Option<&[String]>, width: usize) -> Result<usize> {
    let refuse = |text: String| Err(Error::argument("read_table", text));
    let (name, names) = match (column, names) {
        (&Column::Index(index), _) if index < width => return Ok(index),
        (Column::Index(index), _) => {
            return refuse(format!("column {index} is out of range for {width} columns"));
        }
        (Column::Name(name), None) => return refuse(format!("no header names a column {name:?}")),
        (Column::Name(name), Some(names)) => (name, names),
    };
    let exact = names.contains(name);
    let fold = |text: &str| if exact { text.to_owned() } else { text.to_lowercase() };
    let mut matches = (0..width).filter(|&i| fold(&names[i]) == fold(name));
    match (matches.next(), matches.next()) {
        (Some(index), None) => Ok(index),
        (Some(one), Some(other)) => refuse(format!("columns {one} and {other} are both {name:?}")),
        (None, _) => {
            let missing = FormatError::NotFound { name: name.clone(), names: names.into() };
            match names.iter().any(|name| is_garbled(name)) {
                true => refuse(format!("{missing} ({ENCODING_HINT})")),
                false => Err(missing.into()),
            }
        }
    }
}
