//! `cargo xtask test-gpu`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::command::{Run, cargo};
use crate::step::Step;
use crate::test_output;
use crate::workspace::Workspace;

/// Where Debian has the two platforms. The program `oclgrind` cannot stand in for a loader that is opened at run time.
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
const RUSTICL: &str = "/etc/OpenCL/vendors/rusticl.icd";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only on this
    #[arg(long, value_parser = ["best", "oclgrind", "rusticl"])]
    on: Option<String>,
    /// Time the best device beside PyTorch instead
    #[arg(long)]
    bench: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let check = |flags: &[&str]| {
        cargo(&[&["run", "--quiet", "--package=nd4j-gpu", "--example=gpu_check"], flags].concat())
    };
    if options.bench {
        return check(&["--release", "--", "--no-kit"]).run();
    }
    let folder = Workspace::load()?.target_directory.join("gpu");
    fs::create_dir_all(&folder)?;
    let (mut steps, mut skipped) = (Vec::new(), BTreeSet::new());
    let mut wants = |name: &str, is_installed: bool, package: &str| {
        if !is_installed && options.on.is_none() {
            skipped.insert(format!("{name}: sudo apt-get install {package}"));
        }
        options.on.as_ref().map_or(is_installed, |only| only == name)
    };
    let [best, simulator, mesa] = [
        wants("best", true, ""),
        wants("oclgrind", Path::new(OCLGRIND).exists(), "oclgrind"),
        wants("rusticl", Path::new(RUSTICL).exists(), "mesa-opencl-icd"),
    ];
    if best {
        let device = check(&["--", "--no-kit", "--no-bench"]).read().context(
            "no device. For one that runs on the CPU: sudo apt-get install pocl-opencl-icd ocl-icd-libopencl1",
        )?;
        steps.push(Step::run(device.trim(), || {
            test_output::run(cargo(&["test", "--package=nd4j-gpu"]), &mut skipped)
        }));
    }
    if simulator {
        steps.extend([256, 16].map(|group| {
            Step::run(format!("Oclgrind, groups of {group}"), || oclgrind(&folder, group))
        }));
    }
    if mesa {
        steps.push(Step::run("rusticl", || {
            let mut tests = cargo(&["test", "--package=nd4j-gpu", "--test=it"]);

            tests.envs([("OCL_ICD_VENDORS", RUSTICL), ("RUSTICL_ENABLE", "llvmpipe")]);
            tests.env("ND4J_TEST_DEVICE", "llvmpipe");
            test_output::run(tests, &mut skipped)
        }));
    }
    Step::report(&steps, skipped)
}

/// The simulator finds races and accesses out of bounds. It is slow, so it gets the tests with small arrays.
fn oclgrind(folder: &Path, group: usize) -> Result<()> {
    let (log, mut tests) =
        (folder.join("oclgrind.log"), cargo(&["test", "--package=nd4j-gpu", "--test=it"]));
    tests.args(["--", "--test-threads=1", "passes::", "programs::"]);
    tests.envs([
        ("OCL_ICD_VENDORS", OCLGRIND),
        ("ND4J_TEST_DEVICE", "Oclgrind"),
        ("ND4J_KERNEL_CACHE", "off"),
    ]);
    tests.env("OCLGRIND_DATA_RACES", "1").env("OCLGRIND_MAX_WGSIZE", group.to_string());
    // Its findings go to standard error, and do not change the exit status.
    let outcome = tests.stderr(fs::File::create(&log)?).run();
    let findings = fs::read_to_string(&log)?.matches("\tKernel: ").count();
    ensure!(findings == 0, "{findings} findings, in {}", log.display());
    outcome
}
