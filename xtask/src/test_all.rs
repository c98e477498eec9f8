//! `cargo xtask test-all`.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::{Result, bail, ensure};

use crate::command::{Run, cargo};
use crate::workspace::{Workspace, features_argument};
use crate::{layers, openblas, test_output};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fail, instead of skipping its tests, where a system library is missing
    #[arg(long)]
    require_all: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let workspace = Workspace::load()?;
    let with_openblas = openblas::is_installed();
    let mut skipped = BTreeSet::new();
    if !with_openblas {
        ensure!(!options.require_all, "--require-all: {}", openblas::MISSING);
        skipped.insert(format!("the OpenBLAS provider, because {}", openblas::MISSING));
    }

    // With one selection of packages and features, dependencies are checked once and built once.
    let features = features_argument(&workspace.packages, with_openblas);
    let everything = |verb| cargo(&[verb, "--workspace", &features]);
    let lints = ["--all-targets", "--", "-Dwarnings"];

    let steps = [
        Step::run("layers", || layers::check(&workspace.packages)),
        Step::run("formatting", || cargo(&["fmt", "--all", "--check"]).run()),
        Step::run("clippy", || everything("clippy").args(lints).run()),
        // The only step that sees the code behind `cfg(not(feature = ..))`.
        Step::run("clippy, features off", || cargo(&["clippy", "--workspace"]).args(lints).run()),
        Step::run("docs", || {
            // `--examples` brings in the development dependencies, so that clippy's work is reused.
            let targets = ["--no-deps", "--lib", "--examples"];
            everything("doc").args(targets).env("RUSTDOCFLAGS", "-Dwarnings").run()
        }),
        Step::run("tests and doctests", || test_output::run(everything("test"), &mut skipped)),
    ];

    println!();
    steps.iter().for_each(Step::print);
    skipped.iter().for_each(|what| println!("skipped: {what}"));
    let failed: Vec<_> = steps.iter().filter(|s| s.outcome.is_err()).map(|s| s.name).collect();
    ensure!(failed.is_empty(), "these steps failed: {}", failed.join("; "));
    // A test that skips for want of a library says how to install it.
    let lacking = skipped.iter().find(|what| options.require_all && what.contains(" install "));
    lacking.map_or(Ok(()), |what| bail!("--require-all: skipped {what}"))
}

/// A finished step. Later steps run even if it failed, so that one run shows every fault.
struct Step {
    name: &'static str,
    seconds: u64,
    outcome: Result<()>,
}

impl Step {
    fn run(name: &'static str, work: impl FnOnce() -> Result<()>) -> Self {
        eprintln!("\n== {name}");
        let start = Instant::now();
        let outcome = work();
        Self { name, seconds: start.elapsed().as_secs(), outcome }
    }

    fn print(&self) {
        let Self { name, seconds, outcome } = self;
        match outcome {
            Ok(()) => println!("{name:<22}{seconds:>4} s  ok"),
            Err(error) => println!("{name:<22}{seconds:>4} s  FAILED: {error:#}"),
        }
    }
}
