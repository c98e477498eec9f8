//! The functions between layers. Each is a few elementwise steps, which fuse with their neighbours.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::{layer, operand, per_channel};
use crate::backend::MapOp::{Erf, Expm1, Greater, LogAddExp, Sigmoid, Square};
use crate::error::ResultExt;
use crate::untyped::Lazy;
use crate::{Backend, Expr, Float, INDArray, NdArray, Operand, Result};

/// A row's body has the values, with halves as `f32`.
macro_rules! activations {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) |$x:ident| $body:expr;)*) => {
        /// The functions between layers, beside [`relu`](crate::ops::Elementwise::relu), `sigmoid`, `tanh` and
        /// [`leaky_relu`](crate::ops::Transforms::leaky_relu). All but `prelu` are methods of [`Expr`] too.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let x = array![-30.0, 0.0, 30.0];
        /// assert_eq!(x.gelu(), array![0.0, 0.0, 30.0]);
        /// assert_close!((x.expr() * 2.0).elu(1.0).eval()?, array![-1.0, 0.0, 60.0]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Activations: INDArray<Elem: Float> {
            $(
                $(#[$doc])*
                #[track_caller]
                fn $name(&self, $($arg: f64),*) -> NdArray<Self::Elem, Self::Backend> {
                    self.expr().$name($($arg),*).eval().within(stringify!($name)).or_panic()
                }
            )*

            /// Each element, times its channel's slope unless it is above 0. The channels are the second axis.
            ///
            /// # Errors
            /// The slopes are neither one number nor one for each channel.
            fn prelu(&self, slopes: impl Operand<Self::Elem, Self::Backend>) -> Result<NdArray<Self::Elem, Self::Backend>> {
                layer(self, "prelu", |x| prelu(x, operand(self.backend(), slopes)?))
            }
        }

        impl<T: Float, B: Backend> Expr<'_, T, B> {$(
            $(#[$doc])*
            pub fn $name(self, $($arg: f64),*) -> Self {
                let (graph, backend) = self.into_graph();
                Self::new(Lazy::recorded(graph, |x| $name(x, $($arg),*)), backend)
            }
        )*}

        $(fn $name($x: Lazy<'_>, $($arg: f64),*) -> Lazy<'_> { $body })*
    };
}

activations! {
    /// x times the chance that a standard normal value is below it.
    gelu() |x| ((&x * FRAC_1_SQRT_2).unary(Erf) * 0.5 + 0.5) * x;
    /// GELU by its approximation with `tanh`, as GPT-2 has it.
    #[doc(alias = "gelu_new")]
    gelu_tanh() |x| {
        let slope = 2.0 * FRAC_2_PI.sqrt();
        ((x.clone().unary(Square) * (0.044_715 * slope) + slope) * &x).unary(Sigmoid) * x
    };
    /// x times its sigmoid.
    #[doc(alias = "swish")]
    silu() |x| x.clone().unary(Sigmoid) * x;
    /// log(1 + exp(x)), which does not overflow.
    softplus() |x| x.binary(LogAddExp, 0.0);
    /// x where it is above 0, and otherwise `alpha` (exp(x) - 1). PyTorch's default is 1.
    elu(alpha) |x| x.clone().binary(Greater, 0.0).select(&x, x.clone().unary(Expm1) * alpha);
}

impl<A: INDArray<Elem: Float>> Activations for A {}

fn prelu<'a>(x: Lazy<'a>, slopes: Lazy<'a>) -> Result<Lazy<'a>> {
    let slopes = match slopes.shape() {
        [] | [1] => slopes.reshaped(&[])?,
        _ => per_channel(&slopes, x.shape(), "slopes")?,
    };
    Ok(x.clone().binary(Greater, 0.0).select(&x, &x * slopes))
}
