//! `cargo xtask bench`, which builds and starts the harness in the package `nd4j-bench`.

use std::ffi::OsString;

use anyhow::Result;

use crate::command::{Run, cargo};
use crate::openblas;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The harness's own arguments; `cargo xtask bench --help` lists them
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut harness = cargo(&["run", "--release", "--package=nd4j-bench"]);
    if openblas::is_installed() {
        harness.args(["--features", openblas::FEATURE]);
    } else {
        eprintln!("{}", openblas::MISSING);
    }
    harness.arg("--").args(&options.arguments).run()
}
