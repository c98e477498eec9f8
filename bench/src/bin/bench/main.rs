//! Runs the harness or, started by it with `--serve`, one of the Rust contenders.

mod baselines;
mod inputs;
mod ours;
mod session;
mod with_faer;
mod with_ndarray;

use std::process::ExitCode;

use anyhow::{Result, bail};
#[cfg(feature = "openblas")]
use blas_src as _;
use clap::Parser;
use nd4j_bench::{Contender, Options};

use crate::session::{rows_only, serve};

fn main() -> ExitCode {
    let options = Options::parse();
    match options.serve.map_or_else(|| nd4j_bench::run(&options), contend) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn contend(contender: Contender) -> Result<()> {
    match contender {
        Contender::Ours => serve(&ours::describe(), ours::tasks()),
        Contender::Ndarray => serve(&with_ndarray::describe(), rows_only(with_ndarray::row)),
        Contender::Faer => serve(&locked_version("faer"), rows_only(with_faer::row)),
        Contender::OpenBlas => serve("OpenBLAS's `saxpy`", rows_only(baselines::saxpy)),
        Contender::VecClone => serve("`Vec::clone`", rows_only(baselines::clone)),
        Contender::Operators => serve("our plain operators", rows_only(ours::operators)),
        Contender::Copy => serve("a copy on every core", rows_only(baselines::copy)),
        _ => bail!("{contender} is in Python"),
    }
}

/// A crate's name, and the version that `Cargo.lock` gives it.
fn locked_version(name: &str) -> String {
    let entry = format!("name = \"{name}\"");
    let mut lines =
        include_str!("../../../../Cargo.lock").lines().skip_while(|line| *line != entry);
    let version = lines.nth(1).and_then(|line| line.split('"').nth(1));
    format!("{name} {}", version.expect("every dependency is locked"))
}
