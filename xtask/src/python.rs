//! `cargo xtask test-python`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::command::{Run, cargo, for_cargo};
use crate::workspace::Workspace;

/// The feature that needs an interpreter to build, and a library of it to link.
pub(crate) const FEATURE: &str = "pyo3";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Time an optimised call beside NumPy's instead
    #[arg(long)]
    bench: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let Workspace { target_directory, workspace_root, .. } = Workspace::load()?;
    let (sources, folder) = (workspace_root.join("python"), target_directory.join("python"));
    let base = install(
        &folder.join("libraries"),
        &["jax", "maturin==1.17.*", "numpy", "pyarrow", "pytest", "torch"],
    )?;
    let (wheels, fresh) = (folder.join("wheels"), folder.join("fresh"));
    let in_sources = |mut command: Command| {
        command.current_dir(&sources).env("CARGO_TARGET_DIR", &target_directory);
        command.env("PYO3_PYTHON", &base).run()
    };

    if !options.bench {
        in_sources(cargo(&["fmt", "--check"]))?;
        in_sources(cargo(&["clippy", "--locked", "--", "-Dwarnings"]))?;
        // Clippy passes over another workspace's crates.
        let mut lints =
            cargo(&["clippy", "--package=nd4j-api", "--features=pyo3", "--", "-Dwarnings"]);
        lints.env("PYO3_PYTHON", &base).run()?;
    }
    if wheels.exists() {
        fs::remove_dir_all(&wheels)?;
    }
    for module in if options.bench { &["example"][..] } else { &["example", "probes"] } {
        let mut build = for_cargo(base.with_file_name("maturin"));
        build.args(["build", "--locked", "--manifest-path", &format!("{module}/Cargo.toml")]);
        build.args(options.bench.then_some("--release")).arg("--out").arg(&wheels);
        in_sources(build)?;
    }

    // The three libraries are gigabytes, so only the wheels are installed anew.
    fs::create_dir_all(&fresh)?;
    Command::new(&base).args(["-m", "venv", "--clear"]).arg(&fresh).run()?;
    let python = fresh.join("bin/python");
    let packages = |python: &Path| {
        Command::new(python).args(["-c", "import site; print(site.getsitepackages()[0])"]).read()
    };
    fs::write(Path::new(packages(&python)?.trim()).join("libraries.pth"), packages(&base)?)?;
    let wheels =
        fs::read_dir(wheels)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    Command::new(&python)
        .args(["-m", "pip", "install", "--quiet", "--no-index"])
        .args(wheels)
        .run()?;
    let tests = ["-m", "pytest", "--quiet", "-p", "no:cacheprovider", "tests"];
    Command::new(python)
        .args(if options.bench { &["calls.py"][..] } else { &tests })
        .current_dir(sources)
        .run()
}

/// An interpreter in `folder` that has `packages`, PyTorch among them.
pub(crate) fn install(folder: &Path, packages: &[&str]) -> Result<PathBuf> {
    let python = folder.join("bin/python");
    // On Linux, pip's PyTorch brings gigabytes of CUDA libraries.
    if !python.exists() && Command::new("micromamba").arg("--version").works() {
        let create = [
            "create",
            "--yes",
            "--quiet",
            "--channel=conda-forge",
            "python=3.12",
            "pip",
            "pytorch-cpu",
        ];
        let vision = packages.iter().filter(|&&name| name == "torchvision");
        Command::new("micromamba").args(create).args(vision).arg("--prefix").arg(folder).run()?;
    } else if !python.exists() {
        Command::new("python3").args(["-m", "venv"]).arg(folder).run()?;
    }
    Command::new(&python).args(["-m", "pip", "install", "--quiet"]).args(packages).run()?;
    Ok(python)
}
