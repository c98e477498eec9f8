//! Running other programs.

use std::env;
use std::ffi::OsStr;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

/// `cargo` from the search path, with `args`.
pub(crate) fn cargo(args: &[&str]) -> Command {
    let mut command = for_cargo("cargo");
    command.args(args);
    command
}

/// A program that is Cargo, or runs it.
pub(crate) fn for_cargo(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    // `cargo run` sets these for xtask itself. Some build scripts watch them, and would run again
    // whenever a build through xtask follows a direct one.
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

/// The nightly toolchain's name for this machine, if that toolchain is installed.
pub(crate) fn nightly_host() -> Option<String> {
    let mut rustc = Command::new("rustc");
    rustc.args(["+nightly", "--print=host-tuple"]).env("RUSTUP_AUTO_INSTALL", "0");
    let output = rustc.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The ways that the tasks run a [`Command`].
pub(crate) trait Run {
    /// The program and its arguments, as they would be typed.
    fn line(&self) -> String;

    /// An error that names the command, unless `status` is success.
    fn check(&self, status: ExitStatus) -> Result<()> {
        ensure!(status.success(), "`{}` failed ({status})", self.line());
        Ok(())
    }

    /// Shows the command, and runs it on our own terminal.
    fn run(&mut self) -> Result<()>;

    /// Runs the command for its standard output.
    fn read(&mut self) -> Result<String>;

    /// Whether the program exists and succeeds. Shows nothing.
    fn works(&mut self) -> bool;
}

impl Run for Command {
    fn line(&self) -> String {
        let words = [self.get_program()].into_iter().chain(self.get_args());
        words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
    }

    fn run(&mut self) -> Result<()> {
        eprintln!("$ {}", self.line());
        let status = self.status().with_context(|| format!("starting `{}`", self.line()))?;
        self.check(status)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("starting `{}`", self.line()))?;
        self.check(output.status)?;
        Ok(String::from_utf8(output.stdout)?)
    }

    fn works(&mut self) -> bool {
        self.output().is_ok_and(|output| output.status.success())
    }
}
