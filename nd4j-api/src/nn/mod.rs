//! The layers of neural networks, with PyTorch's semantics.
//!
//! Each method checks its operands, and computes halves in `f32` with one rounding at the end. Its work is
//! on [`Lazy`] values, and so is compiled once.

mod activation;
pub(crate) mod attention;
pub(crate) mod conv;
pub(crate) mod linear;
pub(crate) mod norm;
pub(crate) mod pool;
pub(crate) mod weights;
mod window;

pub use activation::Activations;
pub use attention::{Attend, Attention, AttentionGradients};
pub use conv::ConvLayers;
pub use linear::{Layers, Losses};
pub use norm::{Norm, NormGradients, Normalization};
pub use pool::Pooling;
pub use weights::{Packed, Weight};
pub use window::{Conv, Pair, Pool};

use crate::backend::Engine;
use crate::error::ResultExt;
use crate::expr::check_device;
use crate::untyped::{Graph, Lazy, Term};
use crate::{Backend, Element, Error, INDArray, NdArray, Operand, Result};

/// Some values in memory, with halves as `f32`.
fn widened<'a>(engine: &'a dyn Engine, values: impl Into<Term<'a>>) -> Result<Lazy<'a>> {
    Lazy::new(engine, Graph::new(values).widened()).stored()
}

/// The same, of an operand that must be on `backend`.
fn operand<'a, T, B: Backend>(backend: &'a B, values: impl Operand<T, B> + 'a) -> Result<Lazy<'a>> {
    check_device(backend, &values)?;
    widened(backend, values.into_term())
}

fn typed<T: Element, B: Backend>(values: Lazy<'_>, backend: &B) -> Result<NdArray<T, B>> {
    Ok(NdArray::new(values.cast(T::DTYPE).eval()?, backend.clone()))
}

/// What `work` makes of `array`, in its type, or the error under the name `op`.
fn layer<'a, A: INDArray>(
    array: &'a A,
    op: &'static str,
    work: impl FnOnce(Lazy<'a>) -> Result<Lazy<'a>>,
) -> Result<NdArray<A::Elem, A::Backend>> {
    let values = widened(array.backend(), array.raw_input()).and_then(work);
    values.and_then(|values| typed(values, array.backend())).within(op)
}

/// A parameter with a value for each index of `shape`: it has that shape, or is one number.
fn parameter<'a>(values: &Lazy<'a>, shape: &[usize], name: &str) -> Result<Lazy<'a>> {
    match values.shape().is_empty() || values.shape() == shape {
        true => values.broadcast(shape),
        false => {
            let rule = format!("the {name} must have the second shape, or be a number");
            Err(Error::mismatch("parameter", values.shape(), shape, rule))
        }
    }
}

/// A parameter with a value for each channel of `x`, under axes that put it along the second.
fn per_channel<'a>(values: &Lazy<'a>, x: &[usize], name: &str) -> Result<Lazy<'a>> {
    let &[_, channels, ..] = x else {
        return Err(Error::shape("channels", x, "needs a batch axis and a channel axis"));
    };
    parameter(values, &[channels], name)?.view(|layout| Ok(layout.padded(1, x.len() - 2)))
}

fn check_gradient(gradient: &[usize], result: &[usize]) -> Result<()> {
    match gradient == result {
        true => Ok(()),
        false => Err(Error::mismatch(
            "backward",
            gradient,
            result,
            "the gradient must have the result's shape",
        )),
    }
}
