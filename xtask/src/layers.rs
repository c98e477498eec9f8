//! The check that dependencies run one way, and that features are passed up them.

use anyhow::{Result, ensure};

use crate::workspace::Package;

/// The published crates, lowest first. The workspace's own tools stand above them all.
const LAYERS: [&str; 8] = [
    "nd4j-buffer",
    "nd4j-api",
    "nd4j-cpu",
    "nd4j-blas",
    "caffe-blob",
    "keanu-tensor",
    "nd4j-autodiff",
    "nd4j-gpu",
];

/// Each crate, and the one that it re-exports.
const REEXPORTS: [(&str, &str); 7] = [
    ("nd4j-api", "nd4j-buffer"),
    ("nd4j-cpu", "nd4j-api"),
    ("nd4j-blas", "nd4j-cpu"),
    ("caffe-blob", "nd4j-cpu"),
    ("keanu-tensor", "nd4j-blas"),
    ("nd4j-autodiff", "nd4j-cpu"),
    ("nd4j-gpu", "nd4j-cpu"),
];

/// Features for those who write a backend or a format, and so depend on `nd4j-api` itself.
const NOT_PASSED_ON: [&str; 3] = ["conformance", "default", "io"];

/// Fails unless each published crate has a layer, depends only on members below it, and offers the
/// features of the crate that it re-exports.
pub(crate) fn check(packages: &[Package]) -> Result<()> {
    let layer = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    let is_member = |name: &str| packages.iter().any(|package| package.name == name);

    let mut faults = Vec::new();
    for package in packages.iter().filter(|package| package.is_published()) {
        let Some(own) = layer(&package.name) else {
            faults.push(format!("{} has no place among the layers in {}", package.name, file!()));
            continue;
        };
        for name in package.dependencies.iter().map(|dependency| &dependency.name) {
            if is_member(name) && layer(name).is_none_or(|other| other > own) {
                faults.push(format!("{} depends on {name}, which is above it", package.name));
            }
        }
    }
    let find = |name| packages.iter().find(|package| package.name == name);
    for (upper, lower) in REEXPORTS.into_iter().filter_map(|(a, b)| find(a).zip(find(b))) {
        for feature in lower.features.keys().filter(|name| !NOT_PASSED_ON.contains(&name.as_str()))
        {
            let passed = format!("{}/{feature}", lower.name);
            if !upper.features.get(feature).is_some_and(|enables| enables.contains(&passed)) {
                faults
                    .push(format!("{} has no feature {feature} that enables {passed}", upper.name));
            }
        }
    }
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Dependency;

    fn package(name: &str, dependencies: &[&str]) -> Package {
        let dependencies = dependencies.iter().map(|&name| Dependency { name: name.into() });
        Package { name: name.into(), dependencies: dependencies.collect(), ..Package::default() }
    }

    fn tool(name: &str, dependencies: &[&str]) -> Package {
        Package { publish: Some(Vec::new()), ..package(name, dependencies) }
    }

    fn fault(packages: &[Package]) -> String {
        check(packages).unwrap_err().to_string()
    }

    #[test]
    fn downward_and_outside_dependencies_pass() {
        let packages = [
            package("nd4j-buffer", &["half"]),
            package("nd4j-cpu", &["nd4j-buffer"]),
            tool("nd4j-tests", &["nd4j-cpu"]),
        ];
        check(&packages).unwrap();
    }

    #[test]
    fn an_upward_dependency_fails() {
        let packages = [package("nd4j-api", &["nd4j-cpu"]), package("nd4j-cpu", &[])];
        assert_eq!(fault(&packages), "nd4j-api depends on nd4j-cpu, which is above it");
    }

    #[test]
    fn a_dependency_on_a_tool_fails() {
        let packages = [package("keanu-tensor", &["xtask"]), tool("xtask", &[])];
        assert_eq!(fault(&packages), "keanu-tensor depends on xtask, which is above it");
    }

    #[test]
    fn a_feature_that_is_not_passed_on_fails() {
        let with_fft = |name, enables: &str| {
            let features = [("fft".to_owned(), vec![enables.to_owned()])].into();
            Package { features, ..package(name, &[]) }
        };
        let both = |enables| [with_fft("nd4j-cpu", "dep:rustfft"), with_fft("nd4j-gpu", enables)];
        check(&both("nd4j-cpu/fft")).unwrap();
        assert_eq!(fault(&both("npy")), "nd4j-gpu has no feature fft that enables nd4j-cpu/fft");
    }

    #[test]
    fn a_published_crate_without_a_layer_fails() {
        assert!(fault(&[package("nd4j-new", &[])]).starts_with("nd4j-new has no place"));
    }
}
