//! The one system library that a feature needs.

use std::process::Command;

use crate::command::Run;

/// What every package calls the feature that links OpenBLAS.
pub(crate) const FEATURE: &str = "openblas";

pub(crate) const MISSING: &str = "OpenBLAS is not installed. On Debian or Ubuntu: \
                                  sudo apt-get install libopenblas-dev pkg-config";

/// What a task reports that it skipped, for lack of the library.
pub(crate) fn skipped() -> String {
    format!("the OpenBLAS provider, because {MISSING}")
}

/// Looks where `openblas-src` will look.
pub(crate) fn is_installed() -> bool {
    Command::new("pkg-config").args(["--exists", "openblas"]).works()
}
