//! The workspace's packages, as Cargo describes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::command::{Run, cargo};
use crate::{openblas, python};

#[derive(Deserialize)]
pub(crate) struct Workspace {
    pub(crate) packages: Vec<Package>,
    pub(crate) target_directory: PathBuf,
    pub(crate) workspace_root: PathBuf,
}

#[derive(Default, Deserialize)]
pub(crate) struct Package {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) manifest_path: PathBuf,
    pub(crate) targets: Vec<Target>,
    /// Normal, build and development dependencies alike.
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) features: BTreeMap<String, Vec<String>>,
    /// The registries allowed; `None` allows any.
    pub(crate) publish: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(crate) struct Dependency {
    pub(crate) name: String,
}

/// A library, a program, a test or an example.
#[derive(Deserialize)]
pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) kind: Vec<String>,
}

impl Workspace {
    pub(crate) fn load() -> Result<Self> {
        Self::around(Path::new("."))
    }

    pub(crate) fn around(folder: &Path) -> Result<Self> {
        let json =
            cargo(&["metadata", "--no-deps", "--format-version=1"]).current_dir(folder).read()?;
        Ok(serde_json::from_str(&json)?)
    }

    pub(crate) fn published(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.is_published())
    }
}

impl Package {
    /// Whether users depend on this package, as opposed to its being a tool of the workspace.
    pub(crate) fn is_published(&self) -> bool {
        self.publish.as_ref().is_none_or(|registries| !registries.is_empty())
    }

    /// The names of its features: never Python's, and OpenBLAS only if `with_openblas`.
    pub(crate) fn usable_features(&self, with_openblas: bool) -> impl Iterator<Item = &str> {
        let names = self
            .features
            .keys()
            .map(String::as_str)
            .filter(|&name| name != "default" && name != python::FEATURE);
        names.filter(move |&name| with_openblas || name != openblas::FEATURE)
    }
}

/// The argument that turns on the [usable features](Package::usable_features) of `packages`.
pub(crate) fn features_argument<'a>(
    packages: impl IntoIterator<Item = &'a Package>,
    with_openblas: bool,
) -> String {
    let mut features = Vec::new();
    for package in packages {
        let wanted = package.usable_features(with_openblas);
        features.extend(wanted.map(|name| format!("{}/{name}", package.name)));
    }
    format!("--features={}", features.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_needs_more_than_rust_is_left_out() {
        let features =
            ["openblas", "pyo3", "serde"].map(|name| (name.to_owned(), Vec::new())).into();
        let package = Package { name: "a".into(), features, ..Package::default() };
        assert_eq!(features_argument([&package], true), "--features=a/openblas,a/serde");
        assert_eq!(features_argument([&package], false), "--features=a/serde");
    }
}
