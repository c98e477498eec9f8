//! The benchmark's rows: each a piece of work, timed for us and for every peer that can do it.

mod chart;
mod list;
mod tables;

use anyhow::{Context, Result, ensure};

use self::list::Row;
use crate::measure::{Method, Outcome, Times, measure};
use crate::protocol::Task;
use crate::report::page::{Page, Section};
use crate::team::Team;
use crate::{Contender, Options, progress, report};

const ROUNDS: u16 = 7;
const TURN_SECONDS: f64 = 0.15;

/// A row with its times.
struct Timed {
    row: &'static Row,
    /// Ours and the peers'.
    times: Times,
    /// The time of [`Contender::Copy`] in the same rounds.
    copy: Option<f64>,
}

impl Timed {
    fn ours(&self) -> f64 {
        self.times[&Contender::Ours]
    }

    fn fastest_peer(&self) -> Option<(Contender, f64)> {
        let peers = self.times.iter().filter(|(contender, _)| **contender != Contender::Ours);
        peers.map(|(&peer, &time)| (peer, time)).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn ratio(&self) -> Option<f64> {
        Some(self.fastest_peer()?.1 / self.ours())
    }

    /// The bytes that we read and write in a second, over the copy's.
    fn bandwidth_share(&self) -> Option<f64> {
        let copy_bandwidth = 2.0 * Contender::COPY_BYTES as f64 / self.copy?;
        Some(self.row.bytes? as f64 / self.ours() / copy_bandwidth)
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let rows = list::select(&options.filter)?;
    let others = |row: &Row| -> Vec<Contender> {
        let is_wanted = |peer: &_| options.peers.is_empty() || options.peers.contains(peer);
        let peers = row.peers.iter().copied().filter(is_wanted);
        peers.chain(row.bytes.map(|_| Contender::Copy)).collect()
    };
    let everyone = rows.iter().flat_map(|row| others(row)).collect();
    let mut team = Team::start(everyone, options.python.as_deref())?;
    println!("{}\n\n{}", team.describe(), tables::heading());

    let rounds = options.rounds.unwrap_or(ROUNDS);
    let (mut results, mut wrong) = (Vec::new(), Vec::new());
    for (index, &row) in rows.iter().enumerate() {
        let method = Method { rounds, turn_seconds: TURN_SECONDS, tolerance: row.tolerance };
        let work = || measure(&mut team, &Task::Row(row.name.into()), &others(row), &method);
        match progress::during(index, rows.len(), row.name, work).context(row.name)? {
            Outcome::Timed { mut times, .. } => {
                let timed = Timed { row, copy: times.remove(&Contender::Copy), times };
                println!("{}", tables::line(&timed));
                results.push(timed);
            }
            Outcome::Missing => println!("{:<18} not run", row.name),
            Outcome::Wrong(fault) => {
                println!("{:<18} WRONG: {fault}", row.name);
                wrong.push(row.name);
            }
        }
    }
    let closing = format!("{}{}", tables::summary(&results), team.missing_lines());
    print!("\n{closing}");

    if let Some(file) = &options.json {
        report::write_json(file, results.iter().map(|it| (it.row.name.to_owned(), &it.times)))?;
    }
    ensure!(wrong.is_empty(), "wrong results in {}", wrong.join(", "));
    if let Some(file) = &options.markdown {
        let text = format!("{}\n\n{}{closing}", team.describe(), tables::markdown(&results));
        Page::open(file, Section::Rows)?.replace(&text)?;
    }
    if let Some(file) = &options.chart {
        report::write(file, &chart::draw(&results))?;
    }
    Ok(())
}

/// The geometric mean of the ratios in a `group`, with the number of them.
fn headline(results: &[Timed], group: &[Row]) -> Option<(f64, usize)> {
    let rows = results.iter().filter(|timed| timed.row.is_in(group));
    let logarithms: Vec<_> = rows.filter_map(Timed::ratio).map(f64::ln).collect();
    let count = logarithms.len();
    (count > 0).then(|| ((logarithms.iter().sum::<f64>() / count as f64).exp(), count))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Contender::{Faer, NumPy, Ours};

    /// A win by 8, a loss by 2, and an upper layer's row whose peer is missing.
    fn results() -> [Timed; 3] {
        let timed = |name: &str, times: &[_], copy| {
            let row = list::select(&[name.into()]).unwrap()[0];
            Timed { row, times: times.iter().copied().collect(), copy }
        };
        [
            timed("add", &[(Ours, 0.012), (NumPy, 0.096), (Faer, 0.2)], Some(0.006)),
            timed("matmul_4", &[(Ours, 2e-7), (NumPy, 2e-6), (Faer, 1e-7)], None),
            timed("npy_load", &[(Ours, 0.5)], None),
        ]
    }

    #[test]
    fn lines_give_the_fastest_peer_the_ratio_and_the_bandwidth() {
        let words = |timed| Vec::from_iter(tables::line(timed).split_whitespace()).join(" ");
        let [win, loss, alone] = &results();
        assert_eq!(words(win), "add 12.0 ms NumPy 96.0 ms 8.00 1.20 75%");
        assert_eq!(words(loss), "matmul_4 200 ns faer 100 ns 0.50 2.00 missed");
        assert_eq!(words(alone), "npy_load 500 ms none ran 1.00");
    }

    #[test]
    fn every_report_shows_the_loss() {
        let summary = tables::summary(&results());
        assert!(summary.contains("2 operations: 2.00"), "{summary}");
        assert!(summary.contains("Below target: `matmul_4`\n"), "{summary}");
        assert!(tables::markdown(&results()).contains("| **100 ns** | 0.50 | 2.00, missed |"));
        assert!(chart::draw(&results()).contains("0.50×"));
    }
}
