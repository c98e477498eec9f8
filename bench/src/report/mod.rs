//! What the reports of the rows and of the sweep share.

pub(crate) mod page;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::measure::Times;

/// Three significant digits and a unit.
pub(crate) fn duration(seconds: f64) -> String {
    let units = [(1e9, "ns"), (1e6, "µs"), (1e3, "ms")];
    let fitting = units.into_iter().find(|(scale, _)| seconds * scale < 999.5);
    let (scale, unit) = fitting.unwrap_or((1.0, "s"));
    let value = seconds * scale;
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}

pub(crate) fn markdown_table(
    heading: &[String],
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let lines = [heading.to_vec(), vec!["---".to_owned(); heading.len()]].into_iter().chain(rows);
    lines.map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}

/// Writes `{"task": {"contender": seconds, ...}, ...}`.
pub(crate) fn write_json<'a>(
    file: &Path,
    tasks: impl Iterator<Item = (String, &'a Times)>,
) -> Result<()> {
    let named = |times: &Times| times.iter().map(|(who, time)| (who.to_string(), *time)).collect();
    let tasks: BTreeMap<_, BTreeMap<_, _>> = tasks.map(|(it, times)| (it, named(times))).collect();
    write(file, &(serde_json::to_string_pretty(&tasks)? + "\n"))
}

pub(crate) fn write(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).with_context(|| format!("writing {}", file.display()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Contender;

    #[test]
    fn durations_keep_three_digits_where_they_round_up() {
        let shown = [3.5e-8, 9.996e-6, 999.7e-6, 0.1234, 12.0].map(duration);
        assert_eq!(shown, ["35.0 ns", "10.0 µs", "1.00 ms", "123 ms", "12.0 s"]);
    }

    #[test]
    fn json_maps_rows_to_names_to_seconds() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let times = [(Contender::Ours, 0.5), (Contender::NumPy, 2.0)].into();
        write_json(file.path(), [("add".to_owned(), &times)].into_iter()).unwrap();
        let written: serde_json::Value = serde_json::from_reader(&file).unwrap();
        assert_eq!(written, serde_json::json!({"add": {"ours": 0.5, "NumPy": 2.0}}));
    }
}
