//! What the harness and a contender say to each other: JSON, one value to a line.
//!
//! A contender opens with [`Reply::Hello`] or [`Reply::Unavailable`], and then answers each request
//! until its input ends. `python/worker.py` is the same in Python.

use std::io::{BufRead, Write};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;

/// The least time between two readings of the clock, in seconds.
pub const BATCH_SECONDS: f64 = 1e-4;

/// From the harness.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Make the task's inputs and call it once. The answer is [`Reply::Ready`].
    Prepare(Task),
    /// Call the task for about this many seconds. The answer is [`Reply::Samples`].
    Turn(f64),
    /// Drop the task's inputs. The answer is [`Reply::Finished`].
    Finish,
}

/// From a contender.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// The library's name, version and settings.
    Hello(String),
    /// The outcome of the first call.
    Ready {
        /// Of its result.
        digest: Digest,
        /// The most array memory of ours that it held at once.
        peak_bytes: usize,
    },
    /// The seconds that a call took, in each batch of at least [`BATCH_SECONDS`].
    Samples(Vec<f64>),
    /// The inputs are gone.
    Finished,
    /// What is not installed, so that the library or the task cannot run.
    Unavailable(String),
    /// The error that the task gave.
    Failed(String),
}

/// A piece of work to time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// The row of this name.
    Row(String),
    /// A cell of the sweep.
    Cell {
        /// The operation's name.
        operation: String,
        /// What it works on.
        operands: Operands,
    },
}

/// The two matrices that a cell of the sweep works on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operands {
    /// `f32`, `f64`, `f16`, `bf16`, `u8`, `i64` or `c64` (two `f64`).
    pub dtype: String,
    /// Of the first matrix: `contiguous`, `transposed`, `reversed` (along its last axis) or
    /// `broadcast` (one row, repeated). The second is always contiguous.
    pub layout: String,
    /// Of both matrices.
    pub shape: [usize; 2],
    /// As many elements, as a batch of images in NCHW order.
    pub images: [usize; 4],
}

/// Writes one message.
///
/// # Errors
///
/// If the other side has gone.
pub fn send(mut to: impl Write, message: &impl Serialize) -> Result<()> {
    to.write_all((serde_json::to_string(message)? + "\n").as_bytes())?;
    Ok(to.flush()?)
}

/// Reads one message, or `None` if the other side has gone.
///
/// # Errors
///
/// If the line is not a `T`.
pub fn receive<T: DeserializeOwned>(from: impl BufRead) -> Result<Option<T>> {
    let parse = |line: String| serde_json::from_str(&line).with_context(|| format!("{line:.80}"));
    from.lines().next().transpose()?.map(parse).transpose()
}
