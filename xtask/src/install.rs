//! `cargo xtask check-install`, which uses the crates as others get them, outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::command::{Run, cargo};
use crate::step::Step;
use crate::workspace::{Package, Workspace, features_argument};
use crate::{mpi, openblas};

/// What every package must hold, beside its code.
const FILES: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only these [default: all]
    #[arg(value_name = "PART")]
    parts: Vec<Part>,
    /// Keep the builds in DIR, so that the next run need not compile other people's crates again
    #[arg(long, value_name = "DIR")]
    target_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Run each README's program, with its crate from a git URL as the only dependency
    Git,
    /// Build the packages, run `classify` from them, and compile their tests and examples
    Packages,
    /// Check each crate with no features, and with each feature alone
    Features,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let workspace = Workspace::load()?;
    let folder = tempfile::Builder::new().prefix("nd4j-install-").tempdir()?;
    let target_directory = options.target_dir.clone().unwrap_or(folder.path().join("target"));
    let apart = Workspace::around(&workspace.workspace_root.join(mpi::PACKAGE))?;
    let trial = Trial {
        crates: workspace.published().collect(),
        mpi: apart.published().next().filter(|_| mpi::is_installed()),
        folder: folder.path(),
        repository: folder.path().join("repository"),
        target_directory: std::path::absolute(target_directory)?,
        with_openblas: openblas::is_installed(),
    };
    trial.commit(&workspace.workspace_root)?;

    let wanted = |part: &&Part| options.parts.is_empty() || options.parts.contains(part);
    let step = |part: &Part| match part {
        Part::Git => Step::run("git", || trial.git()),
        Part::Packages => Step::run("packages", || trial.packages()),
        Part::Features => Step::run("features", || trial.features()),
    };
    let steps: Vec<_> = Part::value_variants().iter().filter(wanted).map(step).collect();
    let no_mpi = trial.mpi.is_none().then(|| format!("{}, because {}", mpi::PACKAGE, mpi::MISSING));
    Step::report(&steps, no_mpi.into_iter().chain((!trial.with_openblas).then(openblas::skipped)))
}

struct Trial<'a> {
    crates: Vec<&'a Package>,
    /// Being outside their workspace, it cannot be packaged until they are in a registry.
    mpi: Option<&'a Package>,
    folder: &'a Path,
    /// The working tree, committed: what git ignores is left behind.
    repository: PathBuf,
    target_directory: PathBuf,
    with_openblas: bool,
}

impl Trial<'_> {
    fn commit(&self, root: &Path) -> Result<()> {
        fs::create_dir(&self.repository)?;
        let git = |args: &[&str]| {
            let mut git = Command::new("git");
            git.args(["-c", "user.name=xtask", "-c", "user.email=", "-c", "commit.gpgsign=false"]);
            git.args(args).current_dir(&self.repository).read()
        };
        git(&["init", "--quiet"])?;
        git(&[&format!("--work-tree={}", root.display()), "add", "--all"])?;
        git(&["checkout-index", "--all", "--index"])?;
        git(&["commit", "--quiet", "--message=The working tree"]).map(drop)
    }

    /// Cargo in `folder`, with the cheapest builds and no warning allowed.
    fn cargo(&self, folder: &Path, args: &[&str]) -> Command {
        let mut command = cargo(args);
        command.current_dir(folder).env("CARGO_TARGET_DIR", &self.target_directory).envs([
            ("CARGO_INCREMENTAL", "0"),
            ("CARGO_PROFILE_DEV_DEBUG", "false"),
            ("CARGO_TERM_QUIET", "true"),
            ("RUSTFLAGS", "-Dwarnings"),
        ]);
        command
    }

    /// The projects have no lock file, so they get the newest versions, as a new user does.
    fn git(&self) -> Result<()> {
        let url = format!("file://{}", self.repository.display());
        for Package { name, .. } in self.crates.iter().chain(&self.mpi) {
            let readme = fs::read_to_string(self.repository.join(name).join("README.md"))?;
            let program =
                program(&readme).with_context(|| format!("{name}'s README has no program"))?;
            let project = self.folder.join(format!("uses-{name}"));
            fs::create_dir_all(project.join("src"))?;
            fs::write(project.join("src/main.rs"), program)?;
            let manifest = format!(
                "[package]\nname = \"uses-{name}\"\nedition = \"2024\"\n\n\
                 [dependencies]\n{name} = {{ git = {url:?} }}\n"
            );
            fs::write(project.join("Cargo.toml"), manifest)?;
            self.cargo(&project, &["run", &format!("--bin=uses-{name}")]).run()?;
        }
        Ok(())
    }

    fn packages(&self) -> Result<()> {
        // The builds below are the verification.
        let published = self.crates.iter().map(|it| format!("--package={}", it.name));
        self.cargo(&self.repository, &["package", "--no-verify"]).args(published).run()?;
        let unpacked = self.folder.join("unpacked");
        fs::create_dir(&unpacked)?;
        let (mut members, mut patches) = (Vec::new(), String::new());
        for Package { name, version, .. } in &self.crates {
            let member = format!("{name}-{version}");
            let archive = self.target_directory.join(format!("package/{member}.crate"));
            // A package's dates are fixed, and cargo would take them to mean that nothing changed.
            Command::new("tar").arg("-xzmf").arg(archive).current_dir(&unpacked).run()?;
            check_contents(&unpacked.join(&member)).context(member.clone())?;
            patches += &format!("{name} = {{ path = {member:?} }}\n");
            members.push(member);
        }
        let manifest = format!(
            "[workspace]\nresolver = \"3\"\nmembers = {members:?}\n\n[patch.crates-io]\n{patches}"
        );
        fs::write(unpacked.join("Cargo.toml"), manifest)?;
        fs::copy(self.repository.join("Cargo.lock"), unpacked.join("Cargo.lock"))?;

        self.cargo(&unpacked, &["build", "--lib", "--example=classify"]).run()?;
        let report = self.cargo(&unpacked, &["run", "--example=classify"]).read()?;
        print!("{report}");
        ensure!(report.contains("softmax accuracy: 0.9"), "classify did not learn the digits");
        let features = features_argument(self.crates.iter().copied(), self.with_openblas);
        self.cargo(&unpacked, &["check", "--all-targets", &features]).run()
    }

    fn features(&self) -> Result<()> {
        let mut failed = Vec::new();
        for package in self.crates.iter().chain(&self.mpi) {
            for feature in [""].into_iter().chain(package.usable_features(self.with_openblas)) {
                let selection = ["--package", &package.name, "--features", feature];
                let folder = self.repository.join(&package.name);
                let mut check = self.cargo(&folder, &["check", "--no-default-features"]);
                if check.args(selection).run().is_err() {
                    failed.push(format!("{} with [{feature}]", package.name));
                }
            }
        }
        ensure!(failed.is_empty(), "{}", failed.join(", "));
        Ok(())
    }
}

/// The first block of Rust in a page.
fn program(page: &str) -> Option<&str> {
    Some(page.split_once("```rust\n")?.1.split_once("```")?.0)
}

fn check_contents(package: &Path) -> Result<()> {
    for file in FILES {
        ensure!(package.join(file).is_file(), "{file} is missing");
    }
    check_paths(package)
}

/// Compiling proves that included files are in the package. This looks at those that are opened later.
fn check_paths(path: &Path) -> Result<()> {
    if path.is_dir() {
        return fs::read_dir(path)?.try_for_each(|entry| check_paths(&entry?.path()));
    }
    if path.extension() == Some("rs".as_ref()) {
        ensure!(!climbs_out(&fs::read_to_string(path)?), "{} reads outside it", path.display());
    }
    Ok(())
}

/// Whether a statement goes up from the package's folder.
fn climbs_out(code: &str) -> bool {
    let statements =
        code.split("CARGO_MANIFEST_DIR").skip(1).filter_map(|rest| rest.split(';').next());
    statements
        .flat_map(|rest| rest.split(['"', '/']))
        .any(|part| part == ".." || part.contains(".parent()"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_leaves_the_package_is_noticed() {
        assert!(climbs_out(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/../other/digits.csv");"#));
        assert!(climbs_out(r#"Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();"#));
        assert!(!climbs_out(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/tests/a"); "../b";"#));
    }
}
