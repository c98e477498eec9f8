//! `cargo xtask test-all`.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use crate::command::{Run, cargo};
use crate::step::Step;
use crate::workspace::{Workspace, features_argument};
use crate::{fuzz, layers, openblas, test_output};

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
        skipped.insert(openblas::skipped());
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
        Step::run("fuzz targets' lints", || fuzz::lint(&workspace)),
        Step::run("docs", || {
            // `--examples` brings in the development dependencies, so that clippy's work is reused.
            let targets = ["--no-deps", "--lib", "--examples"];
            everything("doc").args(targets).env("RUSTDOCFLAGS", "-Dwarnings").run()
        }),
        Step::run("tests and doctests", || test_output::run(everything("test"), &mut skipped)),
    ];

    Step::report(&steps, skipped.iter().cloned())?;
    // A test that skips for want of a library says how to install it.
    let lacking = skipped.iter().find(|what| options.require_all && what.contains(" install "));
    lacking.map_or(Ok(()), |what| bail!("--require-all: skipped {what}"))
}
