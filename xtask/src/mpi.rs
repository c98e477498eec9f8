//! `cargo xtask test-mpi`.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::command::{Run, cargo};
use crate::workspace::Workspace;

/// It is a workspace of its own, in a folder of this name.
pub(crate) const PACKAGE: &str = "nd4j-mpi";

pub(crate) const MISSING: &str =
    "MPI is missing. On Debian: sudo apt-get install mpich libmpich-dev libclang-dev";

pub(crate) fn is_installed() -> bool {
    Command::new("mpiexec").arg("--version").works()
}

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Time each collective beside the bare MPI call instead, on this many ranks
    #[arg(long, value_name = "RANKS", num_args = 0..=1, default_missing_value = "2")]
    bench: Option<usize>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    ensure!(is_installed(), MISSING);
    let Workspace { target_directory, workspace_root, .. } = Workspace::load()?;
    let in_package = |args: &[&str]| {
        let mut command = cargo(args);
        command.current_dir(workspace_root.join(PACKAGE)).env("RUSTDOCFLAGS", "-Dwarnings");
        command.env("CARGO_TARGET_DIR", &target_directory).run()
    };
    if let Some(ranks) = options.bench {
        in_package(&[
            "build",
            "--locked",
            "--release",
            "--no-default-features",
            "--example=collectives",
        ])?;
        let program = target_directory.join("release/examples/collectives");
        return Command::new("mpiexec")
            .args(["-n", &ranks.to_string()])
            .arg(program)
            .current_dir(&target_directory)
            .run();
    }
    in_package(&["fmt", "--check"])?;
    in_package(&["clippy", "--locked", "--all-targets", "--", "-Dwarnings"])?;
    in_package(&["clippy", "--locked", "--no-default-features", "--", "-Dwarnings"])?;
    in_package(&["doc", "--locked", "--no-deps", "--lib"])?;
    // Ranks that wait keep their cores busy, so jobs run one at a time.
    in_package(&["test", "--locked", "--", "--test-threads=1"])
}
