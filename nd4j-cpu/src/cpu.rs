//! The backends, and the choice of an engine for each kind of operation.

use nd4j_api::backend::kernel::{Direct, Kernel};
use nd4j_api::backend::{Backend, MapOp, Op, OpKind, Outcome, ReduceOp};
use nd4j_api::{DataType, Result};

use crate::kernels::{Reducer, map_kernel};
use crate::level::VectorLevel;
use crate::{index, map, matmul, order, reduce, scan};

/// Contiguous arrays up to this long call a kernel without a plan. Longer ones may gain from threads.
const DIRECT_LIMIT: usize = 4096;

// A planned reduction of such an array is one call of the same kernel, and so has the same bits.
const _: () = assert!(DIRECT_LIMIT <= reduce::LONG_TILE);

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
    // SAFETY: these give kernels of the kinds asked for, that this machine can run.
    const DIRECT: Option<Direct> = Some(unsafe {
        Direct::new(DIRECT_LIMIT, direct_map, direct_reduce).with_product(matmul::direct)
    });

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

// As closures in the constant, these two would be compiled again, kernels and all, in every crate
// that uses them.
#[inline(never)]
fn direct_map(op: MapOp, dtype: DataType) -> Option<Kernel> {
    map_kernel(op, dtype, VectorLevel::best())
}

#[inline(never)]
fn direct_reduce(op: ReduceOp, dtype: DataType) -> Option<Kernel> {
    Some(Reducer::new(op, dtype, VectorLevel::best())?.along)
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
                crate::fft::run(op, len, inverse, scale, level)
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
