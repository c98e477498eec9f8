//! `cargo xtask test-linalg`.

use anyhow::Result;

use crate::command::{Run, cargo};
use crate::openblas;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The seed of the first case; each later case takes the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many cases to run, each on every provider
    #[arg(long, default_value_t = 5000, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut suite = cargo(&["test", "--release", "--package=nd4j-blas", "--test=suite"]);
    if openblas::is_installed() {
        suite.args(["--features", openblas::FEATURE]);
    } else {
        println!("skipped: {}", openblas::skipped());
    }
    suite.env("ND4J_LINALG_SEED", options.seed.to_string());
    suite.env("ND4J_LINALG_COUNT", options.count.to_string());
    suite.args(["--", "--nocapture"]).run()
}
