//! `cargo xtask test-all`.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::command::{Run, cargo};
use crate::step::Step;
use crate::workspace::{Workspace, features_argument};
use crate::{fuzz, layers, openblas, test_output};

/// The packages whose tests also run optimised.
const OPTIMISED: [&str; 6] =
    ["nd4j-buffer", "nd4j-api", "nd4j-cpu", "nd4j-blas", "caffe-blob", "nd4j-autodiff"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Fail, instead of skipping its tests, where a system library is missing, or where `../shared`
    /// exists but lacks the real files
    #[arg(long)]
    require_all: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let workspace = Workspace::load()?;
    let with_openblas = openblas::is_installed();
    let mut skipped = BTreeSet::new();
    if !with_openblas {
        ensure!(!options.require_all, "--require-all: {}", openblas::MISSING);
        skipped.insert(openblas::skipped());
    }

    // With one selection of packages and features, dependencies are checked once and built once.
    let features = features_argument(&workspace.packages, with_openblas);
    let everything = |verb| cargo(&[verb, "--workspace", &features]);
    let lints = ["--all-targets", "--", "-Dwarnings"];

    let steps = [
        Step::run("layers", || layers::check(&workspace.packages)),
        Step::run("formatting", || cargo(&["fmt", "--all", "--check"]).run()),
        Step::run("clippy", || everything("clippy").args(lints).run()),
        // The only step that sees the code behind `cfg(not(feature = ..))`.
        Step::run("clippy, features off", || cargo(&["clippy", "--workspace"]).args(lints).run()),
        Step::run("fuzz targets' lints", || fuzz::lint(&workspace)),
        Step::run("docs", || {
            // `--examples` brings in the development dependencies, so that clippy's work is reused.
            let targets = ["--no-deps", "--lib", "--examples"];
            everything("doc").args(targets).env("RUSTDOCFLAGS", "-Dwarnings").run()
        }),
        Step::run("tests and doctests", || test_output::run(everything("test"), &mut skipped)),
        Step::run("optimised tests", || test_output::run(optimised(&workspace), &mut skipped)),
    ];

    Step::report(&steps, skipped.iter().cloned())?;
    let has_shared = workspace.workspace_root.join("../shared").exists();
    let lacking = skipped.iter().find(|what| options.require_all && is_required(what, has_shared));
    lacking.map_or(Ok(()), |what| bail!("--require-all: skipped {what}"))
}

/// The tests of kernels, layouts and formats, built as users build: there arithmetic wraps in silence,
/// and the optimiser takes unsafe code at its word.
fn optimised(workspace: &Workspace) -> Command {
    let packages = workspace.packages.iter().filter(|package| OPTIMISED.contains(&&*package.name));
    let mut tests = cargo(&["test", "--release", "--lib", "--test=*"]);
    tests.args(OPTIMISED.map(|name| format!("--package={name}")));
    tests.arg(features_argument(packages, false));
    tests
}

/// Whether `--require-all` fails on a skip. One for want of a library says how to install it.
fn is_required(skip: &str, has_shared: bool) -> bool {
    skip.contains(" install ") || has_shared && skip.starts_with("there are no real ")
}

#[cfg(test)]
mod tests {
    use super::is_required;

    #[test]
    fn real_files_are_required_only_where_their_folder_should_be() {
        let skip = "there are no real npy files in ../shared/public/npy";
        assert_eq!([true, false].map(|has_shared| is_required(skip, has_shared)), [true, false]);
        assert!(is_required("the GPU tests: apt-get install pocl-opencl-icd", false));
    }
}
