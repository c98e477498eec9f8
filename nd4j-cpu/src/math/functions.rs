//! The table of functions.

use super::RunFn;
use super::lanes::Lanes;
use super::register::{Pair, Quad, Register};
use super::run::{Kernel, Loops};

/// A row gives the variant, the method of [`Lanes`] with its operands, and the unrolling.
macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident => $method:ident(a $(, $b:ident)?) by $unrolled:ident,)*) => {
        /// A function that has vector kernels.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Function {
            $($(#[$doc])* $variant,)*
        }

        #[cfg(test)]
        impl Function {
            pub(super) const ALL: &[Self] = &[$(Self::$variant),*];
        }

        pub(super) fn lookup<L: Loops>(function: Function) -> RunFn {
            match function {$(
                Function::$variant => {
                    struct $variant;

                    impl Kernel for $variant {
                        const IS_BINARY: bool = !stringify!($($b)?).is_empty();
                        type Unrolled<R: Register> = $unrolled<R>;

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
    Exp => exp(a) by Quad,
    Exp2 => exp2(a) by Pair,
    Expm1 => exp_m1(a) by Pair,
    Log => ln(a) by Quad,
    Log2 => log2(a) by Pair,
    Log10 => log10(a) by Pair,
    Log1p => ln_1p(a) by Pair,
    /// `a` to the power `b`, with C's special cases.
    Pow => pow(a, b) by Pair,
    Sin => sin(a) by Pair,
    Cos => cos(a) by Pair,
    Tan => tan(a) by Pair,
    Asin => asin(a) by Pair,
    Acos => acos(a) by Pair,
    Atan => atan(a) by Pair,
    /// The angle of the point with ordinate `a` and abscissa `b`.
    Atan2 => atan2(a, b) by Pair,
    Sinh => sinh(a) by Pair,
    Cosh => cosh(a) by Pair,
    Tanh => tanh(a) by Quad,
    Asinh => asinh(a) by Pair,
    Acosh => acosh(a) by Pair,
    Atanh => atanh(a) by Pair,
    /// `1 / (1 + exp(-a))`.
    Sigmoid => sigmoid(a) by Quad,
    Erf => erf(a) by Pair,
}
