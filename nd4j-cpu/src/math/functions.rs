//! The table of functions.

use nd4j_api::backend::MapOp;

use super::RunFn;
use super::lanes::Lanes;
use super::register::Register;
use super::run::{Kernel, Run};
use crate::target::Target;

/// A row gives the operation, and the method of [`Lanes`] with its operands.
macro_rules! functions {
    ($($variant:ident => $method:ident(a $(, $b:ident)?),)*) => {
        /// The operations that have vector kernels.
        pub(crate) const FUNCTIONS: &[MapOp] = &[$(MapOp::$variant),*];

        pub(super) fn lookup<T: Target, Q: Register>(function: MapOp) -> Option<RunFn> {
            match function {
                $(MapOp::$variant => {
                    struct $variant;

                    impl Kernel for $variant {
                        const IS_BINARY: bool = !stringify!($($b)?).is_empty();

                        #[inline(always)]
                        fn apply<R: Register>(a: Lanes<R>, _b: Lanes<R>) -> Lanes<R> {
                            $(let $b = _b;)?
                            a.$method($($b)?)
                        }
                    }

                    Some(T::kernel::<Run<$variant, Q>>())
                })*
                _ => None,
            }
        }
    };
}

functions! {
    Exp => exp(a),
    Exp2 => exp2(a),
    Expm1 => exp_m1(a),
    Log => ln(a),
    Log2 => log2(a),
    Log10 => log10(a),
    Log1p => ln_1p(a),
    LogAddExp => ln_add_exp(a, b),
    Pow => pow(a, b),
    Cbrt => cbrt(a),
    Rem => rem(a, b),
    Remainder => remainder(a, b),
    Sin => sin(a),
    Cos => cos(a),
    Tan => tan(a),
    Asin => asin(a),
    Acos => acos(a),
    Atan => atan(a),
    Atan2 => atan2(a, b),
    Sinh => sinh(a),
    Cosh => cosh(a),
    Tanh => tanh(a),
    Asinh => asinh(a),
    Acosh => acosh(a),
    Atanh => atanh(a),
    Sigmoid => sigmoid(a),
    Erf => erf(a),
    Erfc => erfc(a),
    Erfinv => erfinv(a),
    Ndtri => ndtri(a),
    Lgamma => ln_gamma(a),
    Digamma => digamma(a),
}
