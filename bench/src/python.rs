//! Finding or installing the Python peers.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::Contender;

/// The command that runs `peer`, in `interpreter` or else in an environment under `target/peers`.
pub(crate) fn command(peer: Contender, interpreter: Option<&Path>) -> Result<Command> {
    let interpreter = interpreter.map_or_else(|| install(peer), |path| Ok(path.to_owned()))?;
    let mut command = Command::new(interpreter);
    command.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/python/worker.py")]);
    command.arg(peer.argument());
    Ok(command)
}

fn install(peer: Contender) -> Result<PathBuf> {
    let harness = env::current_exe()?;
    let peers = harness.ancestors().nth(2).context("finding target/")?.join("peers");
    match peer {
        // The sweep takes `erf` from SciPy and `bf16` from ml_dtypes.
        Contender::NumPy => with_pip(&peers, &["numpy", "scipy", "ml_dtypes"]),
        Contender::Jax => with_pip(&peers, &["jax"]),
        // Its products call SciPy's BLAS.
        Contender::Numba => with_pip(&peers, &["numba", "scipy"]),
        // PyTorch exports the models to ONNX.
        Contender::OnnxRuntime => with_pytorch(&peers, &["safetensors", "onnx", "onnxruntime"]),
        _ => with_pytorch(&peers, &["safetensors"]),
    }
}

fn with_pip(peers: &Path, modules: &[&str]) -> Result<PathBuf> {
    let folder = peers.join("pip");
    let python = folder.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    if !has(&python, &["pip"]) {
        run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    }
    with_modules(python, modules)
}

fn with_modules(python: PathBuf, modules: &[&str]) -> Result<PathBuf> {
    if !has(&python, modules) {
        run(Command::new(&python).args(["-m", "pip", "install"]).args(modules))?;
    }
    Ok(python)
}

/// From conda-forge if possible, since on Linux pip's brings gigabytes of CUDA libraries. That needs an
/// environment of its own, because it replaces NumPy's usual BLAS.
fn with_pytorch(peers: &Path, modules: &[&str]) -> Result<PathBuf> {
    if !works(Command::new("micromamba").arg("--version")) {
        return with_pip(peers, &[&["torch", "numpy"], modules].concat());
    }
    let folder = peers.join("conda");
    let python = folder.join(if cfg!(windows) { "python" } else { "bin/python" });
    if !has(&python, &["torch", "numpy"]) {
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--quiet", "--channel=conda-forge", "--prefix"]);
        run(create.arg(&folder).args(["python=3.12", "pip", "pytorch-cpu", "numpy"]))?;
    }
    with_modules(python, modules)
}

fn has(python: &Path, modules: &[&str]) -> bool {
    let script =
        "import sys, importlib.util as u; sys.exit(None in map(u.find_spec, sys.argv[1:]))";
    works(Command::new(python).args(["-c", script]).args(modules))
}

fn works(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

fn run(command: &mut Command) -> Result<()> {
    eprintln!("Installing a peer: {command:?}");
    let program = command.get_program().display().to_string();
    let status = command.stdout(io::stderr()).status();
    let status = status.with_context(|| format!("starting {program}"))?;
    ensure!(status.success(), "installing it failed ({status}); --python takes an interpreter");
    Ok(())
}
