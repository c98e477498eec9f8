//! `cargo xtask test-models`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::command::{Run, cargo};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// An interpreter that has Transformers and timm, in place of installing them under `target/peers`
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let Workspace { target_directory, workspace_root, .. } = Workspace::load()?;
    let python =
        options.python.map_or_else(|| install(&target_directory.join("peers/models")), Ok)?;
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

fn install(folder: &Path) -> Result<PathBuf> {
    let python = folder.join("bin/python");
    if Command::new(&python).args(["-c", "import timm, transformers"]).works() {
        return Ok(python);
    }
    // On Linux, pip's PyTorch brings gigabytes of CUDA libraries.
    if Command::new("micromamba").arg("--version").works() {
        let create = [
            "create",
            "--yes",
            "--quiet",
            "--channel=conda-forge",
            "python=3.12",
            "pip",
            "pytorch-cpu",
            "torchvision",
        ];
        Command::new("micromamba").args(create).arg("--prefix").arg(folder).run()?;
    } else {
        Command::new("python3").args(["-m", "venv"]).arg(folder).run()?;
    }
    Command::new(&python)
        .args(["-m", "pip", "install", "--quiet", "timm", "transformers"])
        .run()?;
    Ok(python)
}
