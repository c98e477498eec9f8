//! The arguments of a launch, gathered as the generator declares its parameters.

use nd4j_api::backend::{Input, MemoryStrategy, Output, Program, StepKind};
use nd4j_api::buffer::Scalar;
use nd4j_api::{Complex64, DataType, Element, Layout, Order, Result, bf16, f16};

use super::{Launched, Stop};
use crate::driver::Argument;
use crate::source::Kernel;
use crate::{Gpu, GpuError, GpuMemory, RawHandle};

/// OpenCL guarantees 1024 bytes of arguments.
const MOST_ARGUMENTS: usize = 128;

/// The rank of a space that a thread walks only once. It is padded with axes of length 1, which then cost next to
/// nothing, so that one kernel serves every usual rank.
pub(super) fn long_rank(axes: usize) -> usize {
    axes.max(5)
}

/// The rank of a space that is walked for each element. The commonest have kernels of their own.
pub(super) fn short_rank(axes: usize) -> usize {
    if axes <= 3 { axes } else { long_rank(axes) }
}

/// Elements in a block of a device.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub(super) block: RawHandle,
    pub(super) layout: &'a Layout,
}

impl<'a> Operand<'a> {
    /// A plan can come through another backend, which may have allocated less than was asked of it.
    /// So the layout is checked against the block here.
    fn new(
        gpu: &Gpu,
        memory: Option<&GpuMemory>,
        dtype: DataType,
        layout: &'a Layout,
    ) -> Result<Self> {
        let bytes = dtype.byte_len(layout.span().end)?;
        let block = memory.ok_or(GpuError::ForeignMemory)?.range_on(gpu, "launch", 0, bytes)?;
        Ok(Self { block, layout })
    }

    pub(super) fn input(gpu: &Gpu, input: &'a Input<'_>) -> Result<Self> {
        Self::new(gpu, input.memory(), input.dtype(), input.layout())
    }

    pub(super) fn output(gpu: &Gpu, output: &'a Output<'_>) -> Result<Self> {
        Self::new(gpu, output.memory(), output.dtype(), output.layout())
    }
}

/// Dense elements that one launch leaves for the next.
pub(super) struct Scratch(GpuMemory, Layout);

impl Scratch {
    pub(super) fn new(gpu: &Gpu, dtype: DataType, shape: &[usize]) -> Result<Self> {
        let layout = Layout::dense(shape, Order::RowMajor)?;
        Ok(Self(gpu.alloc(dtype.byte_len(layout.len())?)?, layout))
    }

    pub(super) fn operand(&self) -> Operand<'_> {
        Operand { block: self.0.as_raw(), layout: &self.1 }
    }
}

/// A space: how many of an operand's axes it takes, and its own rank.
pub(super) type Space = (usize, usize);

#[derive(Default)]
pub(super) struct Arguments(Vec<Argument>);

impl Arguments {
    pub(super) fn words(&mut self, words: impl IntoIterator<Item = u64>) {
        self.0.extend(words.into_iter().map(Argument::Word));
    }

    pub(super) fn sizes(&mut self, sizes: impl IntoIterator<Item = usize>) {
        self.words(sizes.into_iter().map(|size| size as u64));
    }

    pub(super) fn space(&mut self, lengths: &[usize], rank: usize) {
        self.sizes((1..rank).map(|axis| lengths.get(axis).copied().unwrap_or(1)));
    }

    /// The spaces take the operand's axes in turn.
    pub(super) fn operand(&mut self, operand: Operand<'_>, spaces: &[Space]) {
        self.0.push(Argument::Memory(operand.block));
        self.sizes([operand.layout.offset()]);
        let mut strides = operand.layout.strides();
        for &(axes, rank) in spaces {
            self.words(
                (0..rank).map(|axis| strides[..axes].get(axis).map_or(0, |&stride| stride as u64)),
            );
            strides = &strides[axes..];
        }
    }

    /// The space of all an operand's axes, and that operand.
    pub(super) fn walk(&mut self, operand: Operand<'_>, rank: usize) {
        self.space(operand.layout.shape(), rank);
        self.operand(operand, &[(operand.layout.rank(), rank)]);
    }

    /// A table, and then each index with the length and stride of its axis.
    pub(super) fn table(
        &mut self,
        gpu: &Gpu,
        table: Operand<'_>,
        indices: &[Input<'_>],
        space: Space,
    ) -> Result<()> {
        self.operand(table, &[space]);
        for (index, axis) in indices.iter().zip(space.0..) {
            self.operand(Operand::input(gpu, index)?, &[space]);
            self.words([table.layout.shape()[axis] as u64, table.layout.strides()[axis] as u64]);
        }
        Ok(())
    }

    pub(super) fn program(
        &mut self,
        gpu: &Gpu,
        program: &Program,
        inputs: &[Input<'_>],
        spaces: &[Space],
    ) -> Result<()> {
        for input in inputs {
            self.operand(Operand::input(gpu, input)?, spaces);
        }
        for step in program.steps() {
            match step.kind() {
                StepKind::Constant(k) if step.dtype().is_complex() => {
                    let Complex64 { re, im } =
                        Element::from_scalar(program.constants()[k as usize]);
                    self.words([re, im].map(|part| bits(Scalar::Float(part), step.dtype().real())));
                }
                StepKind::Constant(k) => {
                    self.words([bits(program.constants()[k as usize], step.dtype())])
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Enqueues `kernel`, or declines a program with more operands than a kernel can take.
    ///
    /// # Safety
    /// The arguments describe operands of a checked plan, or scratch of their size, in the order that
    /// the kernel's generator documents.
    pub(super) unsafe fn launch(self, gpu: &Gpu, kernel: Kernel, groups: usize) -> Launched {
        // SAFETY: each block was checked to be this device's and to hold its layout,
        // and the caller vouches for the rest.
        let is_enqueued = self.0.len() <= MOST_ARGUMENTS
            && unsafe { gpu.device().launch(kernel, groups, &self.0) }?;
        is_enqueued.then_some(()).ok_or(Stop::Declined)
    }
}

/// A value as the word from which a kernel recovers it.
pub(super) fn bits(value: Scalar, dtype: DataType) -> u64 {
    match dtype {
        DataType::F16 => f16::from_scalar(value).to_bits().into(),
        DataType::BF16 => bf16::from_scalar(value).to_bits().into(),
        DataType::F32 => f32::from_scalar(value).to_bits().into(),
        DataType::F64 => f64::from_scalar(value).to_bits(),
        _ => u64::from_scalar(value),
    }
}
