//! What the sweep found.

use super::Timed;
use crate::measure::median;
use crate::report::markdown_table;

/// How much faster than the size our time or memory may grow from one size to the next.
const ALLOWED_GROWTH: f64 = 1.5;

/// The ratios of cells of one element type and layout: a line for each operation.
pub(super) fn grid(results: &[Timed]) -> String {
    let Some(first) = results.first() else { return String::new() };
    let sizes = group(results, |timed| timed.cell.size.name);
    let mut text = format!("\n{:<16}", format!("{} {}", first.cell.dtype, first.cell.layout));
    text.extend(sizes.iter().map(|(size, _)| format!("{size:>7}")));
    for (operation, cells) in group(results, |timed| timed.cell.operation) {
        text += &format!("\n  {operation:<14}");
        for (size, _) in &sizes {
            let timed = cells.iter().find(|timed| timed.cell.size.name == *size);
            text += &timed.map_or(" ".repeat(7), |timed| format!("{:>7.2}", timed.ratio()));
        }
    }
    text + "\n"
}

/// A Markdown table with a line for each family.
pub(super) fn families(results: &[Timed]) -> String {
    let heading = ["Family", "Cells", "Median ratio", "Lowest", "Slower than NumPy"];
    let lines = group(results, |timed| timed.cell.family).into_iter().map(|(family, cells)| {
        let mut ratios: Vec<_> = cells.iter().map(|timed| timed.ratio()).collect();
        let slower = ratios.iter().filter(|&&ratio| ratio < 1.0).count();
        let lowest = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        let figures = [median(&mut ratios), lowest].map(|ratio| format!("{ratio:.2}"));
        [&[family.to_owned(), cells.len().to_string()], &figures[..], &[slower.to_string()]]
            .concat()
    });
    markdown_table(&heading.map(String::from), lines)
}

/// Lists of the cells that are slower than NumPy, and of those that scale badly.
pub(super) fn findings(results: &[Timed]) -> String {
    let slower = |_: Option<&Timed>, timed: &Timed| Some(timed.ratio()).filter(|&it| it < 1.0);
    let time = |last: Option<&Timed>, timed: &Timed| excess(last?, timed, Timed::ours);
    let is_shared = |last: Option<&Timed>, timed: &Timed| excess(last?, timed, Timed::numpy);
    let own = |last: Option<&Timed>, timed: &Timed| {
        time(last, timed).filter(|_| is_shared(last, timed).is_none())
    };
    let shared =
        |last: Option<&Timed>, timed: &Timed| is_shared(last, timed).and(time(last, timed));
    let memory = |last: Option<&Timed>, timed: &Timed| {
        // A first allocation, such as scratch that small sizes do without, is no rate of growth.
        excess(last.filter(|last| last.peak_bytes > 0)?, timed, |it| it.peak_bytes as f64)
    };
    let grows = format!("per element is over {ALLOWED_GROWTH} times that of the size before");
    [
        list(results, "are slower than NumPy (with the ratio)", slower),
        list(results, &format!("dip: our time {grows}, and NumPy's is not"), own),
        sizes(results, "dip where NumPy dips too", shared),
        list(results, &format!("swell: our peak memory {grows}"), memory),
    ]
    .join("\n")
}

/// The [`findings`] without their cells, which change from run to run.
pub(super) fn counts(results: &[Timed]) -> String {
    let findings = findings(results).replace(" (with the ratio)", "");
    let totals = findings.lines().filter(|line| !line.is_empty() && !line.starts_with("- "));
    totals.map(|line| format!("- {line}\n")).collect()
}

/// The growth of `cost` per element from `last` to `next`, if that is more than is allowed.
fn excess(last: &Timed, next: &Timed, cost: impl Fn(&Timed) -> f64) -> Option<f64> {
    let per_element = |timed: &Timed| cost(timed) / timed.cell.elements() as f64;
    Some(per_element(next) / per_element(last)).filter(|&growth| growth > ALLOWED_GROWTH)
}

/// The cells for which `finding`, given the size before, has a figure: a line for each series.
fn list(
    results: &[Timed],
    title: &str,
    finding: impl Fn(Option<&Timed>, &Timed) -> Option<f64>,
) -> String {
    let (mut count, mut lines) = (0, String::new());
    for (series, cells) in group(results, |timed| timed.cell.series()) {
        let found = search(&cells, &finding).map(|(size, figure)| format!("{size} ({figure:.2})"));
        let found: Vec<_> = found.collect();
        if !found.is_empty() {
            count += found.len();
            lines += &format!("- `{series}`: {}\n", found.join(", "));
        }
    }
    let gap = if count == 0 { "" } else { "\n" };
    format!("{count} of {} cells {title}.\n{gap}{lines}", results.len())
}

/// As [`list`], but only how many there are of each size.
fn sizes(
    results: &[Timed],
    title: &str,
    finding: impl Fn(Option<&Timed>, &Timed) -> Option<f64>,
) -> String {
    let series = group(results, |timed| timed.cell.series());
    let found: Vec<_> = series.iter().flat_map(|(_, cells)| search(cells, &finding)).collect();
    let counts =
        group(results, |timed| timed.cell.size.name).into_iter().filter_map(|(size, _)| {
            let count = found.iter().filter(|found| found.0 == size).count();
            (count > 0).then(|| format!(", {count} at {size}"))
        });
    format!("{} of {} cells {title}{}.\n", found.len(), results.len(), String::from_iter(counts))
}

/// The size and figure of each finding in one series.
fn search(
    cells: &[&Timed],
    finding: impl Fn(Option<&Timed>, &Timed) -> Option<f64>,
) -> impl Iterator<Item = (&'static str, f64)> {
    let previous = [None].into_iter().chain(cells.iter().copied().map(Some));
    let found = previous.zip(cells);
    found.filter_map(move |(last, timed)| Some((timed.cell.size.name, finding(last, timed)?)))
}

/// The results by `key`, in order of first appearance.
fn group<K: PartialEq>(results: &[Timed], key: impl Fn(&Timed) -> K) -> Vec<(K, Vec<&Timed>)> {
    let mut groups: Vec<(K, Vec<_>)> = Vec::new();
    for timed in results {
        let key = key(timed);
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, members)) => members.push(timed),
            None => groups.push((key, vec![timed])),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Contender::{NumPy, Ours};
    use crate::sweep::cells::select_by_words;

    #[test]
    fn a_loss_a_dip_and_a_swelling_are_each_found() {
        let cells = select_by_words("add u8 1k 10k 100k 1M 10M").unwrap();
        let figures = [
            (1.0, 0.5, 1),
            (10.0, 20.0, 10),
            (300.0, 300.0, 100),
            (3e3, 4e3, 4000),
            (9e4, 18e4, 40_000),
        ];
        let timed = |(cell, (ours, numpy, peak_bytes))| Timed {
            cell,
            times: [(Ours, ours), (NumPy, numpy)].into(),
            peak_bytes,
        };
        let results: Vec<_> = cells.into_iter().zip(figures).map(timed).collect();
        let text = findings(&results);
        let found = text.lines().filter_map(|line| line.strip_prefix("- `add u8 contiguous`: "));
        assert_eq!(Vec::from_iter(found), ["1k (0.50)", "100k (3.00)", "1M (4.00)"]);
        assert!(text.contains("1 of 5 cells dip where NumPy dips too, 1 at 10M."));
        assert!(
            counts(&results)
                .starts_with("- 1 of 5 cells are slower than NumPy.\n- 1 of 5 cells dip")
        );
        assert!(families(&results).ends_with("| arithmetic | 5 | 1.33 | 0.50 | 1 |\n"));
    }
}
