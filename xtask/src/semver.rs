//! `cargo xtask check-semver`.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::command::{Run, cargo};
use crate::step::Step;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The commit of the release
    #[arg(default_value = "aaf580f")]
    release: String,
}

pub(crate) fn run(Options { release }: &Options) -> Result<()> {
    ensure!(
        cargo(&["semver-checks", "--version"]).works(),
        "this needs `cargo install --locked cargo-semver-checks`"
    );
    let workspace = Workspace::load()?;
    let mut list = Command::new("git");
    let released = list.args(["ls-tree", "--full-tree", "--name-only", release]).read()?;
    let (old, new): (Vec<_>, Vec<_>) =
        workspace.published().partition(|package| released.lines().any(|it| it == package.name));
    let steps = old.iter().map(|package| {
        // Every release is a minor one, whatever its version number says.
        let mut check = cargo(&["semver-checks", "--release-type=minor", "--all-features"]);
        check.args(["--package", &package.name, "--baseline-rev", release]);
        Step::run(&package.name, || check.run())
    });
    let skipped = new.iter().map(|package| format!("{}, which {release} lacks", package.name));
    Step::report(&Vec::from_iter(steps), skipped)
}
