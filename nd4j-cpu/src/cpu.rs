//! The backends, and the choice of an engine for each kind of operation.

use nd4j_api::Result;
use nd4j_api::backend::kernel::Direct;
use nd4j_api::backend::{Backend, Op, OpKind, Outcome};

use crate::level::VectorLevel;
use crate::{direct, index, map, matmul, order, reduce, scan};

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
    const DIRECT: Option<Direct> = Some(direct::CONSENT);

    #[inline]
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        run(op, VectorLevel::best())
    }
}

impl Backend for CpuAtLevel {
    #[inline]
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        run(op, self.0)
    }
}

fn run(op: &Op<'_>, level: VectorLevel) -> Result<Outcome> {
    if !op.is_on_host() {
        return Ok(Outcome::Unsupported);
    }
    // SAFETY: each engine is given its own kind of operation, on the host.
    let done = unsafe {
        match op.kind() {
            OpKind::Map { program, .. } => map::run(op, program, level),
            OpKind::Reduce { op: how, program, .. } => reduce::run(op, how, program, level),
            OpKind::Gemm { .. } => matmul::run(op, level),
            OpKind::Scan { op: how, .. } => scan::run(op, how),
            OpKind::Gather { .. } => index::gather(op),
            OpKind::Scatter { add, .. } => index::scatter(op, add),
            OpKind::Nonzero { .. } => index::nonzero::run(op),
            OpKind::Sort { descending, positions, .. } => {
                order::sort(op, descending, positions, level)?
            }
            OpKind::Search { right, .. } => order::search::run(op, right),
            OpKind::Random { draw, .. } => crate::kernels::random::draw(op, draw, level),
            #[cfg(feature = "fft")]
            OpKind::Fft { len, inverse, scale, .. } => {
                crate::fft::run(op, len, inverse, scale, level)?
            }
            _ => None,
        }
    };
    if done.is_none() {
        return Ok(Outcome::Unsupported);
    }
    // SAFETY: an engine that does not decline writes the whole output.
    unsafe { op.output().assume_written() };
    Ok(Outcome::Done)
}
