//! The steps of a long task, and their summary.

use std::time::Instant;

use anyhow::{Result, ensure};

/// A finished step. Later steps run even if it failed, so that one run shows every fault.
pub(crate) struct Step {
    name: String,
    seconds: u64,
    outcome: Result<()>,
}

impl Step {
    pub(crate) fn run(name: impl Into<String>, work: impl FnOnce() -> Result<()>) -> Self {
        let (name, start) = (name.into(), Instant::now());
        eprintln!("\n== {name}");
        let outcome = work();
        Self { name, seconds: start.elapsed().as_secs(), outcome }
    }

    /// Prints how each step ended and what was skipped, and fails if any step did.
    pub(crate) fn report(steps: &[Self], skipped: impl IntoIterator<Item = String>) -> Result<()> {
        println!();
        let width = steps.iter().map(|step| step.name.len()).max().unwrap_or(0);
        for Self { name, seconds, outcome } in steps {
            match outcome {
                Ok(()) => println!("{name:<width$}{seconds:>6} s  ok"),
                Err(error) => println!("{name:<width$}{seconds:>6} s  FAILED: {error:#}"),
            }
        }
        skipped.into_iter().for_each(|what| println!("skipped: {what}"));
        let failed: Vec<_> =
            steps.iter().filter(|s| s.outcome.is_err()).map(|s| &*s.name).collect();
        ensure!(failed.is_empty(), "these steps failed: {}", failed.join("; "));
        Ok(())
    }
}
