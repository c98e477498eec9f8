//! `cargo xtask test-gpu`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use crate::command::{Run, cargo};
use crate::test_output;

pub(crate) fn run() -> Result<()> {
    let name = [
        "run",
        "--quiet",
        "--package=nd4j-gpu",
        "--example=gpu_check",
        "--",
        "--no-kit",
        "--no-bench",
    ];
    let device = cargo(&name).read().context(
        "no device. For one that runs on the CPU: sudo apt-get install pocl-opencl-icd ocl-icd-libopencl1",
    )?;
    eprint!("{device}");
    let mut skipped = BTreeSet::new();
    test_output::run(cargo(&["test", "--package=nd4j-gpu"]), &mut skipped)?;
    skipped.iter().for_each(|what| println!("skipped: {what}"));
    print!("passed on {device}");
    Ok(())
}
