//! The backends, and the choice of an engine for each kind of operation.

use nd4j_api::Result;
use nd4j_api::backend::kernel::Direct;
use nd4j_api::backend::{Backend, Op, OpKind, Outcome};

use crate::level::VectorLevel;
use crate::machine::Machine;
use crate::{execute, gemm, hooks, index, layers, order, random, rows, scan};

/// This machine's processors, with the widest vector instructions that they have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cpu;

impl Cpu {
    /// A backend that uses no instructions beyond `level`, for testing and measuring each level.
    /// Fourier transforms choose their own.
    ///
    /// ```
    /// use nd4j_cpu::prelude::*;
    /// use nd4j_cpu::VectorLevel;
    ///
    /// for level in VectorLevel::available() {
    ///     let x = array![1.0, 2.0, 3.0].to_backend(&Cpu::at_level(level))?;
    ///     assert_eq!(x.sum(), 6.0);
    /// }
    /// # Ok::<(), nd4j_cpu::Error>(())
    /// ```
    pub fn at_level(level: VectorLevel) -> CpuAtLevel {
        CpuAtLevel(level)
    }
}

/// [`Cpu`], held to one [`VectorLevel`], and planning even the shortest arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CpuAtLevel(VectorLevel);

nd4j_api::use_host_memory!(Cpu);
nd4j_api::use_host_memory!(CpuAtLevel);

impl Backend for Cpu {
    const DIRECT: Option<Direct> = Some(hooks::HOOKS);
    const TAKES_PANELS: bool = true;

    #[inline]
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        run(op, Machine::host())
    }
}

impl Backend for CpuAtLevel {
    const TAKES_PANELS: bool = true;

    #[inline]
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        run(op, &Machine::host().at(self.0))
    }
}

pub(crate) fn run(op: &Op<'_>, machine: &Machine) -> Result<Outcome> {
    if !op.is_on_host() {
        return Ok(Outcome::Unsupported);
    }
    // SAFETY: each engine is given its own kind of operation, on the host.
    let done = unsafe {
        match op.kind() {
            OpKind::Map { program, .. } => {
                execute::map(op, program, &[program.steps().len() - 1], machine)
            }
            OpKind::Maps { program, results, .. } => execute::map(op, program, results, machine),
            OpKind::Segments { op: how, program, offsets, .. } => {
                execute::segments::run(op, (how, offsets), program, machine)
            }
            OpKind::Rows { .. }
            | OpKind::Softmax { .. }
            | OpKind::LogSumExp { .. }
            | OpKind::Variance { .. } => rows::run(op, machine)?,
            OpKind::Reduce { program, .. } | OpKind::Count { program, .. } => {
                execute::reduce(op, program, machine)
            }
            OpKind::Tally { program, .. } => execute::tally::run(op, program, machine),
            OpKind::Partition { ranks, whole, .. } => order::partition(op, ranks, whole, machine)?,
            OpKind::Sample { variates, .. } => random::sample(op, variates, machine),
            OpKind::Gemm { .. } => gemm::run(op, machine),
            OpKind::WideGemm { .. }
            | OpKind::Linear { .. }
            | OpKind::Conv { .. }
            | OpKind::Unpool { .. }
            | OpKind::Normalize { .. }
            | OpKind::Attention { .. } => layers::run(op, machine)?,
            OpKind::Scan { op: how, .. } => scan::run(op, how, machine),
            OpKind::Gather { .. } => index::gather(op, machine),
            OpKind::Scatter { add, .. } => index::scatter(op, add, machine),
            OpKind::Nonzero { .. } => index::nonzero::run(op, machine),
            OpKind::Sort { descending, positions, .. } => {
                order::sort(op, descending, positions, machine)?
            }
            OpKind::Search { right, .. } => order::search::run(op, right, machine),
            OpKind::Random { draw, .. } => random::draw(op, draw, machine),
            #[cfg(feature = "fft")]
            OpKind::Fft { len, inverse, scale, .. } => {
                crate::fft::run(op, len, inverse, scale, machine)?
            }
            _ => None,
        }
    };
    if done.is_none() {
        return Ok(Outcome::Unsupported);
    }
    // SAFETY: an engine that does not decline writes the whole of each output.
    op.outputs().for_each(|output| unsafe { output.assume_written() });
    Ok(Outcome::Done)
}
