//! The rows as text, for a terminal and for Markdown.

use std::collections::BTreeSet;

use super::list::{GROUPS, HEADLINES};
use super::{Timed, headline};
use crate::Contender;
use crate::measure::median;
use crate::report::{duration, markdown_table};

pub(super) fn heading() -> String {
    columns(["row", "ours", "fastest peer", "", "ratio", "target", "of copy", ""])
}

pub(super) fn line(timed: &Timed) -> String {
    let (peer, peer_time) = match timed.fastest_peer() {
        Some((peer, time)) => (peer.to_string(), duration(time)),
        None => ("none ran".to_owned(), String::new()),
    };
    let (ours, target) = (duration(timed.ours()), format!("{:.2}", timed.row.target));
    let verdict = if is_missed(timed) { "missed" } else { "" };
    let name = timed.row.name;
    columns([name, &ours, &peer, &peer_time, &ratio(timed), &target, &share(timed), verdict])
}

fn columns([row, ours, peer, time, ratio, target, share, verdict]: [&str; 8]) -> String {
    let line = format!("{row:<18}{ours:>9}  {peer:<12}{time:>8}{ratio:>7}{target:>8}{share:>9}");
    format!("{line}  {verdict}").trim_end().to_owned()
}

/// A table for each group of rows, with a column for each contender.
pub(super) fn markdown(results: &[Timed]) -> String {
    let groups =
        GROUPS.map(|group| Vec::from_iter(results.iter().filter(|it| it.row.is_in(group))));
    groups.iter().filter(|rows| !rows.is_empty()).map(|rows| table(rows) + "\n").collect()
}

fn table(rows: &[&Timed]) -> String {
    let contenders: BTreeSet<_> = rows.iter().flat_map(|it| it.times.keys().copied()).collect();
    let mut heading = vec!["Row".to_owned(), "Work".to_owned(), "Ours".to_owned()];
    heading.extend(contenders.iter().skip(1).map(Contender::to_string));
    heading.extend(["Ratio", "Target", "Of copy"].map(String::from));

    let cells = |timed: &&Timed| {
        let best = timed.times.values().copied().fold(f64::INFINITY, f64::min);
        let mut cells = vec![format!("`{}`", timed.row.name), timed.row.work.to_owned()];
        cells.extend(contenders.iter().map(|contender| match timed.times.get(contender) {
            Some(&time) if time == best => format!("**{}**", duration(time)),
            Some(&time) => duration(time),
            None => String::new(),
        }));
        let verdict = if is_missed(timed) { ", missed" } else { "" };
        cells.extend([ratio(timed), format!("{:.2}{verdict}", timed.row.target), share(timed)]);
        cells
    };
    markdown_table(&heading, rows.iter().map(cells))
}

/// A list of the headline figures, the copy's speed and the rows below their targets.
pub(super) fn summary(results: &[Timed]) -> String {
    let mut text = String::new();
    for (name, group) in HEADLINES {
        if let Some((mean, count)) = headline(results, group) {
            text += &format!("- Geometric mean of the ratios of {count} {name}: {mean:.2}\n");
        }
    }
    let mut copies: Vec<_> = results.iter().filter_map(|timed| timed.copy).collect();
    if !copies.is_empty() {
        let (megabytes, time) = (Contender::COPY_BYTES / 1_000_000, duration(median(&mut copies)));
        text += &format!("- Copying {megabytes} MB into touched memory: {time}\n");
    }
    let missed = results.iter().filter(|timed| is_missed(timed));
    let missed: Vec<_> = missed.map(|timed| format!("`{}`", timed.row.name)).collect();
    if !missed.is_empty() {
        text += &format!("- Below target: {}\n", missed.join(", "));
    }
    text
}

fn is_missed(timed: &Timed) -> bool {
    timed.ratio().is_some_and(|ratio| ratio < timed.row.target)
}

fn ratio(timed: &Timed) -> String {
    timed.ratio().map(|ratio| format!("{ratio:.2}")).unwrap_or_default()
}

fn share(timed: &Timed) -> String {
    timed.bandwidth_share().map(|share| format!("{:.0}%", 100.0 * share)).unwrap_or_default()
}
