//! The sweep: a search for cliffs beside the rows, with NumPy as the measure.

mod cells;
mod summary;

use anyhow::{Context, Result, bail, ensure};

use self::cells::Cell;
use crate::measure::{Method, Outcome, Times, measure};
use crate::report::page::{Page, Section};
use crate::team::Team;
use crate::{Contender, Options, progress, report};

const ROUNDS: u16 = 5;
const TURN_SECONDS: f64 = 0.002;

/// Cells that may use threads get longer turns, since an idle virtual core can take 5 ms to wake.
const SHARED_TURN_SECONDS: f64 = 0.012;
const SHARED_ELEMENTS: usize = 30_000;

/// A cell with both its times.
struct Timed {
    cell: Cell,
    times: Times,
    /// Ours.
    peak_bytes: usize,
}

impl Timed {
    fn ours(&self) -> f64 {
        self.times[&Contender::Ours]
    }

    fn numpy(&self) -> f64 {
        self.times[&Contender::NumPy]
    }

    fn ratio(&self) -> f64 {
        self.numpy() / self.ours()
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let cells = cells::select(&options.filter)?;
    let mut team = Team::start([Contender::NumPy].into(), options.python.as_deref())?;
    if let Some(cause) = team.missing.first() {
        bail!("the sweep needs {cause}");
    }
    println!("{}\nEach figure is NumPy's time divided by ours.", team.describe());

    let rounds = options.rounds.unwrap_or(ROUNDS);
    let (mut results, mut wrong, mut index) = (Vec::new(), Vec::new(), 0);
    for block in cells.chunk_by(|a, b| (a.dtype, a.layout) == (b.dtype, b.layout)) {
        let first = results.len();
        for &cell in block {
            let may_share = cell.elements() >= SHARED_ELEMENTS;
            let turn_seconds = if may_share { SHARED_TURN_SECONDS } else { TURN_SECONDS };
            let method = Method { rounds, turn_seconds, tolerance: cell.tolerance() };
            let work = || measure(&mut team, &cell.task(), &[Contender::NumPy], &method);
            match progress::during(index, cells.len(), &cell.name(), work).context(cell.name())? {
                Outcome::Timed { times, peak_bytes } if times.contains_key(&Contender::NumPy) => {
                    results.push(Timed { cell, times, peak_bytes });
                }
                // The team has noted what NumPy lacks.
                Outcome::Timed { .. } | Outcome::Missing => {}
                Outcome::Wrong(fault) => wrong.push(format!("{}: {fault}", cell.name())),
            }
            index += 1;
        }
        print!("{}", summary::grid(&results[first..]));
    }
    let closing = format!("{}\n{}", summary::findings(&results), team.missing_lines());
    print!("\n{closing}");

    if let Some(file) = &options.json {
        report::write_json(file, results.iter().map(|timed| (timed.cell.name(), &timed.times)))?;
    }
    ensure!(wrong.is_empty(), "wrong results in\n  {}", wrong.join("\n  "));
    if let Some(file) = &options.markdown {
        let (families, counts) = (summary::families(&results), summary::counts(&results));
        let text = format!("{}\n\n{families}\n{counts}\n{}", team.describe(), team.missing_lines());
        Page::open(file, Section::Sweep)?.replace(&text)?;
    }
    Ok(())
}
