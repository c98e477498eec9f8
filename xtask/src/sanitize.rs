//! `cargo xtask sanitize`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::command::{Run, cargo, nightly_host};
use crate::openblas;
use crate::step::Step;
use crate::workspace::{Package, Target, Workspace, features_argument};

/// The one test of a safe package that is run: its faulty backends try to break unsafe code.
const BACKENDS: (&str, &str) = ("nd4j-tests", "backends");
const GPU: &str = "nd4j-gpu";
/// These spend minutes compiling kernels, which no sanitizer sees. The GPU's other tests make the
/// same calls to the driver.
const KERNEL_TESTS: &str = "conformance::";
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

/// A line of cargo's JSON about something that it built.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    target: Target,
    profile: Profile,
    executable: PathBuf,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let workspace = Workspace::load()?;
    let with_openblas = openblas::is_installed();
    let mut skipped = BTreeSet::from_iter((!with_openblas).then(openblas::skipped));
    let nightly = nightly_host().filter(|_| !options.valgrind);
    let mut build = match &nightly {
        Some(host) => for_address_sanitizer(&workspace, host),
        None => for_valgrind()?,
    };
    let packages = select(&workspace, &options.packages)?;
    let is_run = |package: &Package, target: &Target| {
        !options.packages.is_empty() || package.is_published() || target.name == BACKENDS.1
    };
    // Doctests and examples are left out: they are safe code, down the paths that the tests take.
    build.args(["--no-run", "--message-format=json-render-diagnostics", "--lib"]);
    for package in &packages {
        let tests = package.targets.iter().filter(|it| it.kind == ["test"] && is_run(package, it));
        build
            .args(["--package", &package.name])
            .args(tests.map(|it| format!("--test={}", it.name)));
    }
    let messages = build.arg(features_argument(packages.iter().copied(), with_openblas)).read()?;

    let mut steps = Vec::new();
    for built in messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok()) {
        let package = packages.iter().find(|it| it.manifest_path == built.manifest_path);
        let Some(package) = package.filter(|it| built.profile.test && is_run(it, &built.target))
        else {
            continue;
        };
        let is_gpu = package.name == GPU;
        let mut tests = Command::new(&built.executable);
        if nightly.is_some() {
            // Tests ask for impossible sizes, and expect an error. GPU drivers keep memory to the
            // end, and their compilers replace the signal stack that the sanitizer would free.
            let drivers = if is_gpu { ":detect_leaks=0:use_sigaltstack=0" } else { "" };
            tests.env("ASAN_OPTIONS", format!("allocator_may_return_null=1{drivers}"));
        } else if is_gpu {
            skipped.insert(format!("{GPU}, whose drivers are too slow under valgrind"));
            continue;
        } else {
            // It runs one thread at a time: without fair scheduling a spinning one starves the rest.
            tests = Command::new("valgrind");
            tests.args(["-q", "--error-exitcode=1", "--fair-sched=yes"]).arg(&built.executable);
            tests.args(["--skip", BEYOND_VALGRIND]);
            skipped.insert(format!("{BEYOND_VALGRIND}, for valgrind has too little address space"));
        }
        if !is_gpu {
            // With no device to find, no driver's leaks hide ours.
            tests.envs([("OCL_ICD_VENDORS", "none"), ("CUDA_VISIBLE_DEVICES", "")]);
        }
        if is_gpu && options.filter.is_none() {
            tests.args(["--skip", KERNEL_TESTS]);
            skipped.insert(format!("{GPU}'s kernels; to run them: -p {GPU} {KERNEL_TESTS}"));
        }
        tests.arg("--quiet").args(&options.filter);
        tests.current_dir(built.manifest_path.with_file_name(""));
        steps.push(Step::run(format!("{} {}", package.name, built.target.name), || tests.run()));
    }
    ensure!(!steps.is_empty(), "there are no tests to run");
    Step::report(&steps, skipped)
}

fn select<'a>(workspace: &'a Workspace, names: &[String]) -> Result<Vec<&'a Package>> {
    let find = |name: &str| {
        let found = workspace.packages.iter().find(|package| package.name == name);
        found.with_context(|| format!("there is no package {name}"))
    };
    if !names.is_empty() {
        return names.iter().map(|name| find(name)).collect();
    }
    let mut packages = vec![find(BACKENDS.0)?];
    let has_backends = packages[0].targets.iter().any(|target| target.name == BACKENDS.1);
    ensure!(has_backends, "{} has no test named {}", BACKENDS.0, BACKENDS.1);
    for package in workspace.published() {
        let root = package.manifest_path.with_file_name("src/lib.rs");
        let source = fs::read_to_string(&root).with_context(|| root.display().to_string())?;
        if !source.contains("#![forbid(unsafe_code)]") {
            packages.push(package);
        }
    }
    Ok(packages)
}

fn for_address_sanitizer(workspace: &Workspace, host: &str) -> Command {
    // Naming the target keeps the flag away from build scripts and procedural macros.
    let mut build = cargo(&["+nightly", "test", "--target", host]);
    build.env("CARGO_TARGET_DIR", workspace.target_directory.join("sanitize"));
    build.env("RUSTFLAGS", "-Zsanitizer=address --cfg nd4j_asan").env("CARGO_INCREMENTAL", "0");
    build
}

fn for_valgrind() -> Result<Command> {
    ensure!(
        Command::new("valgrind").arg("--version").works(),
        "valgrind is not installed. Run `sudo apt-get install valgrind`, or \
         `rustup toolchain install nightly` for AddressSanitizer, which is faster"
    );
    Ok(cargo(&["test"]))
}
