//! The layers of networks, and products of narrow types.
//!
//! One kernel, in [`column`], does nearly all the arithmetic. Its vectors run along the outputs, whose weights
//! are in panels, and it reads each input where it lies, through a table of places. So a linear layer, a
//! convolution and both halves of attention differ only in those tables, and no matrix of patches is built.

mod attention;
mod column;
mod convert;
mod depthwise;
mod images;
mod matvec;
mod normalize;
mod product;
mod tilers;
mod unpool;
mod weights;
mod wide;
mod winograd;

use nd4j_api::backend::{Op, OpKind, Window};
use nd4j_api::{DataType, Result};

use self::images::Images;
use self::weights::Weights;
use crate::machine::Machine;
use crate::walk::{Lane, Operand};

/// A convolution. A linear layer is one over a single row of pixels, with a window of one.
#[derive(Clone, Copy)]
struct Layer {
    x: Images,
    out: Images,
    weights: Weights,
    window: Window,
    groups: usize,
    /// These are of the output's type.
    biases: Lane<u8>,
    scales: Option<Lane<u8>>,
}

impl Layer {
    /// The channels that go into one output.
    fn channels(&self) -> usize {
        self.x.shape[1] / self.groups
    }

    fn taps(&self) -> usize {
        self.window.size[0] * self.window.size[1]
    }

    fn pixels(&self) -> usize {
        self.out.shape[0] * self.out.shape[2] * self.out.shape[3]
    }

    /// Writes the whole output, or answers `None` and writes nothing.
    ///
    /// # Safety
    /// Each operand is readable over its shape, none of which is empty. The output is writable and apart.
    unsafe fn run(&self, machine: &Machine) -> Result<Option<()>> {
        // SAFETY: the caller vouches for the operands.
        unsafe {
            match [matvec::run, depthwise::run, winograd::run]
                .into_iter()
                .find_map(|run| run(self, machine))
            {
                Some(()) => Ok(Some(())),
                None => tilers::for_layer(self, machine.level)
                    .map_or(Ok(None), |it| product::run(self, it, machine)),
            }
        }
    }
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is on the host.
pub(crate) unsafe fn run(op: &Op<'_>, machine: &Machine) -> Result<Option<()>> {
    let (inputs, output, is_single) =
        (op.inputs(), op.output(), op.output().dtype() == DataType::F32);
    let layer = |window: Window, groups: usize| {
        let vector = |input| Lane::of(&Operand::reading(input), &[], 0);
        Layer {
            x: Images::new(inputs[0].as_ptr().cast_mut(), inputs[0].dtype(), inputs[0].layout()),
            out: Images::new(output.as_mut_ptr(), output.dtype(), output.layout()),
            weights: Weights::new(&inputs[1], output.shape().len()),
            window,
            groups,
            biases: vector(&inputs[2]),
            scales: inputs.get(3).map(vector),
        }
    };
    // SAFETY: each engine is given its own kind of operation, whose floats are `f32` or else `f64`.
    unsafe {
        Ok(match op.kind() {
            OpKind::Linear { .. } => layer(Window::POINT, 1).run(machine)?,
            OpKind::Conv { window, groups, .. } => layer(*window, groups).run(machine)?,
            OpKind::WideGemm { .. } => wide::run(op, machine)?,
            OpKind::Unpool { window, .. } if is_single => unpool::run::<f32>(op, window, machine),
            OpKind::Unpool { window, .. } => unpool::run::<f64>(op, window, machine),
            OpKind::Normalize { centred, epsilon, .. } if is_single => {
                normalize::run::<f32>(op, centred, epsilon, machine)
            }
            OpKind::Normalize { centred, epsilon, .. } => {
                normalize::run::<f64>(op, centred, epsilon, machine)
            }
            OpKind::Attention { scale, causal, .. } if is_single => {
                attention::run::<f32>(op, scale, causal, machine)
            }
            OpKind::Attention { scale, causal, .. } => {
                attention::run::<f64>(op, scale, causal, machine)
            }
            _ => None,
        })
    }
}
