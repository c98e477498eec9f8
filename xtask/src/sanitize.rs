//! `cargo xtask sanitize`.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::command::{Run, cargo};
use crate::openblas;
use crate::workspace::{Package, Workspace, features_argument};

const BEYOND_VALGRIND: &str = "a_map_may_be_larger_than_memory";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Test only this package [default: each crate that does not forbid unsafe code]
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// Use valgrind even where a nightly toolchain is installed
    #[arg(long)]
    valgrind: bool,
    /// Run only the tests whose names contain this
    filter: Option<String>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let workspace = Workspace::load()?;
    let packages = select(&workspace, &options.packages)?;
    let with_openblas = openblas::is_installed();

    let valgrind = options.valgrind || !has_nightly();
    let mut tests = if valgrind { under_valgrind()? } else { under_address_sanitizer(&workspace)? };
    tests.args(packages.iter().map(|package| format!("--package={}", package.name)));
    tests.arg(features_argument(packages, with_openblas));
    tests.args(["--no-fail-fast", "--", "--quiet"]).args(&options.filter);
    if valgrind {
        tests.args(["--skip", BEYOND_VALGRIND]).run()?;
        println!("skipped: {BEYOND_VALGRIND}, which needs more address space than valgrind has");
    } else {
        tests.run()?;
    }
    if !with_openblas {
        println!("skipped: the OpenBLAS provider, because {}", openblas::MISSING);
    }
    Ok(())
}

fn select<'a>(workspace: &'a Workspace, names: &[String]) -> Result<Vec<&'a Package>> {
    if !names.is_empty() {
        let find = |name: &String| workspace.packages.iter().find(|package| package.name == *name);
        let found = |name| find(name).with_context(|| format!("there is no package {name}"));
        return names.iter().map(found).collect();
    }
    let mut packages = Vec::new();
    for package in workspace.packages.iter().filter(|package| package.is_published()) {
        let root = package.manifest_path.with_file_name("src/lib.rs");
        let source = fs::read_to_string(&root).with_context(|| root.display().to_string())?;
        if !source.contains("#![forbid(unsafe_code)]") {
            packages.push(package);
        }
    }
    Ok(packages)
}

fn has_nightly() -> bool {
    cargo(&["+nightly", "--version"]).env("RUSTUP_AUTO_INSTALL", "0").works()
}

fn under_address_sanitizer(workspace: &Workspace) -> Result<Command> {
    const FLAG: &str = "-Zsanitizer=address";
    // Naming the target keeps the flag away from build scripts and procedural macros.
    let host = Command::new("rustc").args(["+nightly", "--print=host-tuple"]).read()?;
    let mut tests = cargo(&["+nightly", "test", "--target", host.trim()]);
    tests.env("CARGO_TARGET_DIR", workspace.target_directory.join("sanitize"));
    tests.env("RUSTFLAGS", FLAG).env("RUSTDOCFLAGS", FLAG);
    // Tests ask for impossible sizes, and expect an error.
    tests.env("ASAN_OPTIONS", "allocator_may_return_null=1");
    Ok(tests)
}

fn under_valgrind() -> Result<Command> {
    ensure!(
        Command::new("valgrind").arg("--version").works(),
        "valgrind is not installed. Run `sudo apt-get install valgrind`, or \
         `rustup toolchain install nightly` for AddressSanitizer, which is faster"
    );
    // Valgrind runs one thread at a time: without fair scheduling a spinning one starves the rest.
    let runner = "target.'cfg(all())'.runner = 'valgrind -q --error-exitcode=1 --fair-sched=yes'";
    Ok(cargo(&["test", "--tests", "--config", runner]))
}
