//! The command line.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::Contender;
use crate::report::page::{Page, Section};

/// Times this workspace beside its peers
#[derive(Debug, clap::Parser)]
#[command(bin_name = "cargo xtask bench")]
pub struct Options {
    /// Rows to run, by name or by part of a name. With --sweep: families, operations, element
    /// types, layouts and sizes, as in `exp log f32 1M`
    pub(crate) filter: Vec<String>,
    /// Run every family of operations over sizes, element types and layouts, beside NumPy
    #[arg(long)]
    pub(crate) sweep: bool,
    /// Run only these peers
    #[arg(long, value_delimiter = ',', ignore_case = true, conflicts_with = "sweep")]
    pub(crate) peers: Vec<Contender>,
    /// Use this interpreter for the Python peers, instead of installing them under target/
    #[arg(long, value_name = "PROGRAM")]
    pub(crate) python: Option<PathBuf>,
    /// How many turns each library takes [default: 7, or 3 with --sweep]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(3..))]
    pub(crate) rounds: Option<u16>,
    /// Write {"row": {"ours": seconds, "peer": seconds, ...}, ...}
    #[arg(long, value_name = "FILE")]
    pub(crate) json: Option<PathBuf>,
    /// Replace the marked section of this Markdown page with the results
    #[arg(long, value_name = "FILE")]
    pub(crate) markdown: Option<PathBuf>,
    /// Draw the rows' ratios as SVG
    #[arg(long, value_name = "FILE", conflicts_with = "sweep")]
    pub(crate) chart: Option<PathBuf>,
    /// Be this contender, on standard input and output.
    #[arg(long, hide = true)]
    pub serve: Option<Contender>,
}

impl Options {
    /// Refuses, before minutes are spent on timing, a report that has nowhere to go.
    pub(crate) fn check_outputs(&self) -> Result<()> {
        for file in [&self.json, &self.chart].into_iter().flatten() {
            let folder = Path::new(".").join(file.with_file_name(""));
            ensure!(folder.is_dir(), "cannot write {}: its folder does not exist", file.display());
            ensure!(!file.is_dir(), "cannot write {}: it is a folder", file.display());
        }
        if let Some(file) = &self.markdown {
            Page::open(file, if self.sweep { Section::Sweep } else { Section::Rows })?;
        }
        Ok(())
    }
}
