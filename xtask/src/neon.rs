//! `cargo xtask test-neon`.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::command::Run;
use crate::targets::Toolchain;
use crate::workspace::Workspace;

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "aarch64-linux-gnu-gcc";
const EMULATOR: &str = "qemu-aarch64";
/// It starts its own program again, which the system cannot run without being told of the emulator.
const BEYOND_EMULATION: &str = "an_unknown_level_is_refused";

pub(crate) const SETUP: &str = "\
This needs an emulator, a cross linker and Rust's library for AArch64. On Debian or Ubuntu:
    sudo apt-get install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    rustup target add aarch64-unknown-linux-gnu
Without rustup, take a toolchain from conda-forge and pass `--toolchain DIR`:
    micromamba create -p DIR -c conda-forge rust=1.94.0 rust-std-aarch64-unknown-linux-gnu=1.94.0 \\
        rust-std-x86_64-unknown-linux-gnu=1.94.0";

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    toolchain: Toolchain,
    /// Run only the tests whose names contain this
    filter: Option<String>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    for program in [LINKER, EMULATOR] {
        ensure!(Command::new(program).arg("--version").works(), "{program} is missing.\n{SETUP}");
    }
    let target_directory = Workspace::load()?.target_directory.join("neon");
    let cross = |verb| -> Result<_> {
        let mut command = options.toolchain.cargo(verb, TARGET, &target_directory, SETUP)?;
        command.arg("--package=nd4j-cpu");
        command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", LINKER);
        let runner = format!("{EMULATOR} -L /usr/aarch64-linux-gnu");
        command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", runner);
        Ok(command)
    };
    cross("clippy")?.args(["--no-deps", "--all-targets", "--", "-Dwarnings"]).run()?;
    let tests = ["--tests", "--no-fail-fast", "--", "--quiet", "--skip", BEYOND_EMULATION];
    cross("test")?.args(tests).args(&options.filter).run()
}
