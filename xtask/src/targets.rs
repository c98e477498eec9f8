//! `cargo xtask check-targets`, and toolchains for other targets.

use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::command::{Run, cargo};
use crate::step::Step;
use crate::workspace::{Workspace, features_argument};

const WASM: &str = "wasm32-unknown-unknown";
const TARGETS: [&str; 3] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc", WASM];

pub(crate) const SETUP: &str = "\
This needs Node.js, and Rust's library for each target:
    rustup target add aarch64-apple-darwin x86_64-pc-windows-msvc wasm32-unknown-unknown
Without rustup, take a toolchain from conda-forge and pass `--toolchain DIR`:
    micromamba create -p DIR -c conda-forge rust=1.94.0 \\
        rust-std-{x86_64-unknown-linux-gnu,aarch64-apple-darwin,x86_64-pc-windows-msvc,wasm32-unknown-unknown}=1.94.0";

/// Runs a module's `main`, which traps if it panics.
const NODE: &str = "WebAssembly.instantiate(fs.readFileSync(process.argv[1])).then(it => process.exit(it.instance.exports.main(0, 0)))";

#[derive(clap::Args)]
pub(crate) struct Toolchain {
    /// Use the Rust toolchain in DIR/bin
    #[arg(long, value_name = "DIR")]
    toolchain: Option<PathBuf>,
}

impl Toolchain {
    fn search_path(&self) -> Result<OsString> {
        let mut folders: Vec<_> =
            env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        if let Some(toolchain) = &self.toolchain {
            let bin = path::absolute(toolchain)?.join("bin");
            ensure!(bin.join("cargo").exists(), "{} holds no cargo", bin.display());
            folders.insert(0, bin);
        }
        Ok(env::join_paths(folders)?)
    }

    /// `cargo VERB` for `target`, with its output in `folder`. If the target is missing, the error ends with `setup`.
    pub(crate) fn cargo(
        &self,
        verb: &str,
        target: &str,
        folder: &Path,
        setup: &str,
    ) -> Result<Command> {
        let (search_path, mut rustc) = (self.search_path()?, Command::new("rustc"));
        rustc.args(["--print=target-libdir", "--target", target]).env("PATH", &search_path);
        ensure!(
            Path::new(rustc.read()?.trim()).exists(),
            "the {target} target is missing.\n{setup}"
        );
        let mut command = cargo(&[verb, "--target", target]);
        command.env("PATH", search_path).env_remove("CARGO").env("CARGO_TARGET_DIR", folder);
        Ok(command)
    }
}

pub(crate) fn run(toolchain: &Toolchain) -> Result<()> {
    let workspace = Workspace::load()?;
    let folder = workspace.target_directory.join("targets");
    let lint = |target| {
        // A browser has no driver to load.
        let packages =
            || workspace.published().filter(|it| target != WASM || it.name != "nd4j-gpu");
        let mut clippy = toolchain.cargo("clippy", target, &folder, SETUP)?;
        clippy.args(packages().map(|it| format!("--package={}", it.name)));
        clippy.arg(features_argument(packages(), false)).args(["--", "-Dwarnings"]).run()
    };
    let mut steps = Vec::from(TARGETS.map(|target| Step::run(target, || lint(target))));
    steps.push(Step::run("a program under Node.js", || {
        toolchain
            .cargo("build", WASM, &folder, SETUP)?
            .args(["--package=nd4j-tests", "--bin=smoke"])
            .run()?;
        Command::new("node")
            .args(["-e", NODE])
            .arg(folder.join(WASM).join("debug/smoke.wasm"))
            .run()
    }));
    Step::report(&steps, [])
}
