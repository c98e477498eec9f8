//! The benchmark harness behind `cargo xtask bench`. `docs/performance.md` describes its method.
//!
//! Every contender is a process of its own that speaks the [`protocol`]: the Rust ones are in this
//! package's binary, and the Python ones in `python/`. This library starts them, gives them turns,
//! and reports. It knows no array library.

#![forbid(unsafe_code)]

mod contender;
pub mod digest;
mod measure;
mod options;
mod progress;
pub mod protocol;
mod python;
mod report;
mod rows;
mod sweep;
mod team;
mod worker;

pub use contender::Contender;
pub use options::Options;

/// Runs the rows or the sweep, as `options` say.
///
/// # Errors
///
/// If the options are wrong, a report cannot be written, a contender fails, or results disagree.
pub fn run(options: &Options) -> anyhow::Result<()> {
    options.check_outputs()?;
    if options.sweep { sweep::run(options) } else { rows::run(options) }
}
