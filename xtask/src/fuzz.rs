//! `cargo xtask fuzz`, which seeds and runs the targets in `fuzz/`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::command::{Run, cargo, nightly_host};
use crate::workspace::Workspace;

const MEMORY_CAP_MIB: u32 = 1024;
const MAX_INPUT_BYTES: u32 = 4096;
/// An input that takes longer than this is a finding.
const TIMEOUT_SECONDS: u32 = 10;

/// The check for duplicate symbols trips on constants that Rust merges. Recording where each block
/// was allocated is slow, and running a failing input again shows it.
const SANITIZER_OPTIONS: &str =
    "detect_odr_violation=0:malloc_context_size=0:quarantine_size_mb=16";

const ARRAYS: &str = "nd4j-api/tests/fixtures/0.1.0";

struct Target {
    name: &'static str,
    /// The files in these folders that have one of the `extensions` are seeds.
    folders: &'static [&'static str],
    extensions: &'static [&'static str],
    /// More seeds, for forms that no file has.
    texts: &'static [&'static str],
}

const TARGETS: [Target; 6] = [
    Target {
        name: "npy",
        folders: &[ARRAYS],
        extensions: &["npy", "npz", "safetensors"],
        texts: &[],
    },
    Target {
        name: "nd4j",
        folders: &[ARRAYS],
        extensions: &["bin", "buffer", "txt"],
        texts: &[
            "\0\0\0\x01\0\0\0\x02\0\0\0\x01\0\x05float\0\x04real\0\x04HEAP\0\0\0\x02\0\x04BYTE12",
            "{\"shape\":[2,1,2],\"data\":[[[1,0]],[[0,1]]]}",
        ],
    },
    Target {
        name: "table",
        folders: &[ARRAYS],
        extensions: &["csv"],
        texts: &[
            "Title\r\n\r\nx;\"y z\";\r\n\"1,5\"; 2E3;\r\n# note\r\n-4;Inf;\r\n",
            "1 2\n3\t4\n",
        ],
    },
    Target {
        name: "caffe",
        folders: &["tests/golden/caffe"],
        extensions: &["binaryproto", "caffemodel"],
        texts: &[],
    },
    Target {
        name: "einsum",
        folders: &[],
        extensions: &[],
        texts: &["ae,ei", "a,ae,e->", "...ii->...i", "hae,hei->hia", "a...e,e...,dd->d...a"],
    },
    Target {
        name: "encoding",
        folders: &[
            ARRAYS,
            "nd4j-buffer/tests/fixtures",
            "caffe-blob/tests/fixtures",
            "keanu-tensor/tests/fixtures",
        ],
        extensions: &["json", "bincode"],
        texts: &[r#"{"version":1,"dtype":"bool","data":[0,1]}"#],
    },
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only these [default: all, one after another]
    #[arg(value_name = "TARGET", value_parser = PossibleValuesParser::new(TARGETS.map(|t| t.name)))]
    targets: Vec<String>,
    /// How long to run each target
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let host = nightly_host().context("fuzzing needs `rustup toolchain install nightly`")?;
    ensure!(cargo(&["fuzz", "--version"]).works(), "fuzzing needs `cargo install cargo-fuzz`");
    let workspace = Workspace::load()?;
    let (root, work) = (&workspace.workspace_root, workspace.target_directory.join("fuzz"));
    let mut build = cargo(&["+nightly", "fuzz", "build", "--codegen-units=16", "--target", &host]);
    build.arg("--target-dir").arg(&work).current_dir(root).run()?;

    let wanted =
        |name: &str| options.targets.is_empty() || options.targets.iter().any(|t| t == name);
    let mut failed = Vec::new();
    for target in TARGETS.iter().filter(|target| wanted(target.name)) {
        let (name, folder) = (target.name, work.join("runs").join(target.name));
        let corpus = target.seed(root, &folder)?;
        let log = folder.join("log");
        let mut fuzzer = Command::new(work.join(&host).join("release").join(name));
        fuzzer.arg(corpus).current_dir(&folder).stderr(File::create(&log)?).args([
            format!("-dict={}/fuzz/dictionaries/{name}.dict", root.display()),
            format!("-max_total_time={}", options.seconds),
            format!("-max_len={MAX_INPUT_BYTES}"),
            format!("-rss_limit_mb={MEMORY_CAP_MIB}"),
            format!("-timeout={TIMEOUT_SECONDS}"),
        ]);
        let outcome = fuzzer.env("ASAN_OPTIONS", SANITIZER_OPTIONS).run();
        let text = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
        // libFuzzer's lines of progress start with the number of executions.
        let mut progress =
            text.lines().filter(|line| line.starts_with('#') && line.contains("cov:"));
        println!("{name}: {}", progress.next_back().unwrap_or("no input was run"));
        if outcome.is_err() {
            println!("{name}: FAILED. The input and the log are in {}", folder.display());
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these targets have findings: {}", failed.join(", "));
    Ok(())
}

/// Runs rustfmt and clippy on the targets, with the usual toolchain and without compiling libFuzzer.
pub(crate) fn lint(workspace: &Workspace) -> Result<()> {
    let in_fuzz = |args| {
        let mut command = cargo(args);
        command.current_dir(workspace.workspace_root.join("fuzz"));
        command.env("CARGO_TARGET_DIR", &workspace.target_directory).run()
    };
    in_fuzz(&["fmt", "--check"])?;
    in_fuzz(&["clippy", "--no-default-features", "--", "-Dwarnings"])
}

impl Target {
    /// Adds the seeds to the corpus in `folder`, which keeps what earlier runs found.
    fn seed(&self, root: &Path, folder: &Path) -> Result<PathBuf> {
        let corpus = folder.join("corpus");
        fs::create_dir_all(&corpus)?;
        for (index, seed) in self.seeds(root)?.iter().enumerate() {
            fs::write(corpus.join(format!("seed-{index}")), seed)?;
        }
        Ok(corpus)
    }

    fn seeds(&self, root: &Path) -> Result<Vec<Vec<u8>>> {
        let mut seeds: Vec<_> = self.texts.iter().map(|text| text.as_bytes().to_vec()).collect();
        for folder in self.folders {
            let before = seeds.len();
            for entry in fs::read_dir(root.join(folder)).context(*folder)? {
                let path = entry?.path();
                if self.extensions.iter().any(|&wanted| path.extension() == Some(wanted.as_ref())) {
                    seeds.push(fs::read(path)?);
                }
            }
            ensure!(seeds.len() > before, "{folder} has no seeds for {}", self.name);
        }
        Ok(seeds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_target_is_listed_with_seeds_and_a_dictionary() -> Result<()> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        assert_eq!(fs::read_dir(root.join("fuzz/fuzz_targets"))?.count(), TARGETS.len());
        for target in &TARGETS {
            assert!(root.join(format!("fuzz/fuzz_targets/{}.rs", target.name)).exists());
            assert!(root.join(format!("fuzz/dictionaries/{}.dict", target.name)).exists());
            assert!(!target.seeds(&root)?.is_empty());
        }
        Ok(())
    }
}
