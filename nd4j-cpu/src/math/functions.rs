//! The table of functions.

use super::RunFn;
use super::lanes::Lanes;
use super::register::Register;
use super::run::{Kernel, Loops};

/// A row gives the variant, and the method of [`Lanes`] with its operands.
macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident => $method:ident(a $(, $b:ident)?),)*) => {
        /// A function that has vector kernels.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Function {
            $($(#[$doc])* $variant,)*
        }

        #[cfg(test)]
        impl Function {
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(super) fn is_binary(self) -> bool {
                match self {
                    $(Self::$variant => !stringify!($($b)?).is_empty(),)*
                }
            }
        }

        pub(super) fn lookup<L: Loops>(function: Function) -> RunFn {
            match function {$(
                Function::$variant => {
                    struct $variant;

                    impl Kernel for $variant {
                        const IS_BINARY: bool = !stringify!($($b)?).is_empty();

                        #[inline(always)]
                        fn apply<R: Register>(a: Lanes<R>, _b: Lanes<R>) -> Lanes<R> {
                            $(let $b = _b;)?
                            a.$method($($b)?)
                        }
                    }

                    L::of::<$variant>()
                }
            )*}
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
    /// `a` to the power `b`, with C's special cases.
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
    /// The angle of the point with ordinate `a` and abscissa `b`.
    Atan2 => atan2(a, b),
    Sinh => sinh(a),
    Cosh => cosh(a),
    Tanh => tanh(a),
    Asinh => asinh(a),
    Acosh => acosh(a),
    Atanh => atanh(a),
    /// `1 / (1 + exp(-a))`.
    Sigmoid => sigmoid(a),
    Erf => erf(a),
}
