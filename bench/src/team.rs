//! The contenders of one run, and those that could not come.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use anyhow::Result;

use crate::worker::Worker;
use crate::{Contender, python};

#[derive(Default)]
pub(crate) struct Team {
    pub(crate) workers: BTreeMap<Contender, Worker>,
    descriptions: Vec<String>,
    /// What could not be run, each with its cause.
    pub(crate) missing: BTreeSet<String>,
}

impl Team {
    /// Starts our own worker and `others`. Only ours must succeed.
    pub(crate) fn start(others: BTreeSet<Contender>, interpreter: Option<&Path>) -> Result<Self> {
        let mut team = Self::default();
        team.add(Contender::Ours, command(Contender::Ours, None)?)?;
        for other in others {
            if let Err(cause) = command(other, interpreter).and_then(|it| team.add(other, it)) {
                team.missing.insert(format!("{other}: {cause:#}"));
            }
        }
        Ok(team)
    }

    pub(crate) fn add(&mut self, contender: Contender, command: Command) -> Result<()> {
        let (worker, description) = Worker::start(command)?;
        self.workers.insert(contender, worker);
        self.descriptions.push(description);
        Ok(())
    }

    /// The hardware and the libraries, as sentences.
    pub(crate) fn describe(&self) -> String {
        let cpuinfo = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = cpuinfo.lines().find_map(|line| line.strip_prefix("model name"));
        let model =
            model.map_or(env::consts::ARCH, |rest| rest.trim_start_matches(['\t', ':', ' ']));
        let cores = thread::available_parallelism().map_or(1, usize::from);
        format!("Hardware: {model}, {cores} cores. Timed: {}.", self.descriptions.join("; "))
    }

    /// A line for each thing that could not be run.
    pub(crate) fn missing_lines(&self) -> String {
        self.missing.iter().map(|what| format!("- Missing: {what}\n")).collect()
    }
}

fn command(contender: Contender, interpreter: Option<&Path>) -> Result<Command> {
    if contender.is_in_python() {
        return python::command(contender, interpreter);
    }
    let mut command = Command::new(env::current_exe()?);
    command.arg("--serve").arg(contender.argument());
    Ok(command)
}
