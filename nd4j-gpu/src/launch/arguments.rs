//! The arguments of a launch, gathered as the generator declares its parameters.

use nd4j_api::backend::{Input, Outcome, Output, Program, StepKind};
use nd4j_api::buffer::Scalar;
use nd4j_api::{DataType, Element, Layout, Result, bf16, f16};

use crate::driver::Argument;
use crate::source::Kernel;
use crate::{Gpu, GpuError, GpuMemory, RawHandle};

/// OpenCL guarantees 1024 bytes of arguments.
const MOST_ARGUMENTS: usize = 128;

/// The rank of the space that walks `axes` axes. Spaces are padded with axes of length 1, which cost a
/// kernel next to nothing, so that one kernel serves every usual rank.
pub(super) fn space_rank(axes: usize) -> usize {
    if axes == 1 { 1 } else { axes.max(5) }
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
        let mut constants = vec![0; program.constants().len()];
        for step in program.steps() {
            if let StepKind::Constant(k) = step.kind() {
                constants[k as usize] = bits(program.constants()[k as usize], step.dtype());
            }
        }
        self.words(constants);
        Ok(())
    }

    /// Enqueues `kernel`, or declines a program with more operands than a kernel can take.
    ///
    /// # Safety
    /// The arguments describe operands of a checked plan, or scratch of their size, in the order that
    /// the kernel's generator documents.
    pub(super) unsafe fn launch(self, gpu: &Gpu, kernel: Kernel, groups: usize) -> Result<Outcome> {
        if self.0.len() > MOST_ARGUMENTS {
            return Ok(Outcome::Unsupported);
        }
        // SAFETY: each block was checked to be this device's and to hold its layout,
        // and the caller vouches for the rest.
        unsafe { gpu.device().launch(kernel, groups, &self.0) }?;
        Ok(Outcome::Done)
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
