//! The workspace's chores. `cargo xtask --help` lists them.

#![forbid(unsafe_code)]

mod bench;
mod command;
mod fuzz;
mod gpu;
mod install;
mod layers;
mod linalg;
mod models;
mod mpi;
mod neon;
mod openblas;
mod python;
mod sanitize;
mod semver;
mod step;
mod targets;
mod test_all;
mod test_output;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// The workspace's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check layers, formatting, lints and docs, and run every test
    TestAll(test_all::Options),
    /// Run the GPU's tests on the best device present, on Oclgrind and on rusticl
    TestGpu(gpu::Options),
    /// Run every decomposition and solver on thousands of structured matrices
    TestLinalg(linalg::Options),
    /// Compare the networks with PyTorch on their published weights, which it downloads
    TestModels(models::Options),
    /// Test nd4j-mpi on 1 to 4 ranks
    TestMpi(mpi::Options),
    /// Build the Python extension modules, and test them with NumPy, PyTorch, JAX and pyarrow
    TestPython(python::Options),
    /// Time the workspace beside NumPy, PyTorch, JAX and other peers
    #[command(disable_help_flag = true)]
    Bench(bench::Options),
    /// Test the crates that hold unsafe code under AddressSanitizer or valgrind
    Sanitize(sanitize::Options),
    /// Use each crate as others get it: from git, from its package, and with each feature alone
    CheckInstall(install::Options),
    /// Lint the libraries for macOS, Windows and WebAssembly, and run a program on the last
    #[command(after_help = targets::SETUP)]
    CheckTargets(targets::Toolchain),
    /// Compare the public API with that of a release
    CheckSemver(semver::Options),
    /// Fuzz the parsers, under a memory cap
    Fuzz(fuzz::Options),
    /// Lint and test the AArch64 vector kernels under emulation
    #[command(after_help = neon::SETUP)]
    TestNeon(neon::Options),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::TestAll(options) => test_all::run(&options),
        Task::TestGpu(options) => gpu::run(&options),
        Task::CheckTargets(toolchain) => targets::run(&toolchain),
        Task::TestLinalg(options) => linalg::run(&options),
        Task::TestModels(options) => models::run(options),
        Task::TestMpi(options) => mpi::run(&options),
        Task::TestPython(options) => python::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Sanitize(options) => sanitize::run(&options),
        Task::CheckInstall(options) => install::run(&options),
        Task::CheckSemver(options) => semver::run(&options),
        Task::Fuzz(options) => fuzz::run(&options),
        Task::TestNeon(options) => neon::run(&options),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
