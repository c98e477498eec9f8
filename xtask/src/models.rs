//! `cargo xtask test-models`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::command::{Run, cargo};
use crate::python;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// An interpreter that has Transformers and timm, in place of installing them under `target/peers`
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let Workspace { target_directory, workspace_root, .. } = Workspace::load()?;
    let packages = ["timm", "torchvision", "transformers"];
    let install = || python::install(&target_directory.join("peers/models"), &packages);
    let python = options.python.map_or_else(install, Ok)?;
    let (oracle, folder) =
        (workspace_root.join("nd4j-models/tests/oracle.py"), target_directory.join("models"));
    Command::new(python).arg(oracle).arg("real").arg(&folder).run()?;
    let test = [
        "test",
        "--release",
        "--package=nd4j-models",
        "--test=agreement",
        "--",
        "--nocapture",
        "agrees",
    ];
    cargo(&test).env("ND4J_MODELS", folder).run()
}
