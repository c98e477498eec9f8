//! The elementwise functions and their derivatives, each declared once.
//!
//! A derivative is an `Expr`, so it takes one pass. Only the values that it names are kept for it.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E, LOG10_E};

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use super::like;
use crate::node::Dims;
use crate::{Var, VarOperand};

/// The standard normal density at 0.
const NORMAL_PEAK: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 2.0;

/// The value that a name stands for.
macro_rules! named {
    (y: $y:expr, $($operands:expr),*) => {
        $y
    };
    (x: $y:expr, $x:expr) => {
        $x
    };
    (a: $y:expr, $a:expr, $b:expr) => {
        $a
    };
    (b: $y:expr, $a:expr, $b:expr) => {
        $b
    };
}

macro_rules! unary {
    ($($trait:ident { $($name:ident $(($arg:ident: $type:ty))? |$g:ident $(, $kept:ident)*| $derivative:expr;)* })*) => {
        impl<T: Float, B: Backend> Var<T, B> {$($(
            #[doc = like!($trait $name)]
            #[track_caller]
            pub fn $name(&self $(, $arg: $type)?) -> Self {
                let value = self.value.$name($($arg)?);
                $(let $kept = named!($kept: value, self.value).clone();)*
                Self::computed(value, [self], move |$g, sink| {
                    let (shape, $g) = (Dims::from_slice($g.shape()), $g.into_expr());
                    $(let $kept = $kept.expr();)*
                    sink.fuse(0, &shape, || Ok($derivative))
                })
            }
        )*)*}
    };
}

unary! {
    Elementwise {
        negative |g| -g;
        abs |g, x| g * x.sign();
        square |g, x| g * x * T::of(2.0);
        reciprocal |g, y| -g * y.clone() * y;
        sqrt |g, y| g / y * T::of(0.5);
        cbrt |g, y| g / (y.square() * T::of(3.0));
        exp |g, y| g * y;
        exp2 |g, y| g * y * T::of(LN_2);
        expm1 |g, x| g * x.exp();
        log |g, x| g / x;
        log2 |g, x| g / x * T::of(LOG2_E);
        log10 |g, x| g / x * T::of(LOG10_E);
        log1p |g, x| g / (x + T::ONE);
        sin |g, x| g * x.cos();
        cos |g, x| -g * x.sin();
        tan |g, y| g * (y.square() + T::ONE);
        asin |g, x| g / one_less_square(x).sqrt();
        acos |g, x| -g / one_less_square(x).sqrt();
        atan |g, x| g / (x.square() + T::ONE);
        sinh |g, x| g * x.cosh();
        cosh |g, x| g * x.sinh();
        tanh |g, y| g * one_less_square(y);
        asinh |g, x| g / x.hypot(T::ONE);
        acosh |g, x| g / ((x.clone() - T::ONE).sqrt() * (x + T::ONE).sqrt());
        atanh |g, x| g / one_less_square(x);
        sigmoid |g, y| g * (-y.clone() + T::ONE) * y;
        relu |g, y| y.less_equal(T::ZERO).select(T::ZERO, g);
        erf |g, x| g * (-x.square()).exp() * T::of(FRAC_2_SQRT_PI);
        erfc |g, x| g * (-x.square()).exp() * T::of(-FRAC_2_SQRT_PI);
        erfinv |g, y| g * y.square().exp() / T::of(FRAC_2_SQRT_PI);
        erfcx |g, x, y| g * (x * y * T::of(2.0) - T::of(FRAC_2_SQRT_PI));
        lgamma |g, x| g * x.digamma();
        digamma |g, x| g * x.trigamma();
        trigamma |g| underived(g, "trigamma", "its operand")?;
        gamma |g, x, y| g * y * x.digamma();
        ndtr |g, x| g * normal_density(x);
        log_ndtr |g, x| g * T::of(2.0 * NORMAL_PEAK) / (x * T::of(-FRAC_1_SQRT_2)).erfcx();
        ndtri |g, y| g / normal_density(y);
        logit |g, x| g / ((-x.clone() + T::ONE) * x);
        i0 |g, x| g * x.i1();
        i1 |g, x, y| g * x.clone().equal(T::ZERO).select(T::of(0.5), x.clone().i0() - y / x);
        i0e |g, x, y| g * (x.clone().i1e() - x.sign() * y);
        i1e |g, x, y| {
            let slope = x.clone().i0e() - x.clone().sign() * y.clone() - y / x.clone();
            g * x.equal(T::ZERO).select(T::of(0.5), slope)
        };
    }
    Activations {
        gelu |g, x| {
            let x = unsaturated(x);
            let chance = (x.clone() * T::of(FRAC_1_SQRT_2)).erf() * T::of(0.5) + T::of(0.5);
            g * (chance + x.clone() * normal_density(x))
        };
        gelu_tanh |g, x| {
            let (x, slope) = (unsaturated(x), 4.0 * NORMAL_PEAK);
            let inner = |times: f64| (x.clone().square() * T::of(times * 0.044_715 * slope) + T::of(slope)) * x.clone();
            g * gated(inner(1.0).sigmoid(), inner(3.0))
        };
        silu |g, x| g * gated(x.clone().sigmoid(), x.clip(T::MIN, T::MAX));
        softplus |g, x| g * x.sigmoid();
        elu(alpha: f64) |g, x| x.clone().greater(T::ZERO).select(g.clone(), g * x.exp() * T::of(alpha));
    }
    Transforms {
        leaky_relu(slope: T) |g, x| x.greater(T::ZERO).select(g.clone(), g * slope);
    }
}

macro_rules! binary {
    ($(
        $name:ident |$g:ident $(, $for_a:ident)*| $of_a:expr, |$h:ident $(, $for_b:ident)*| $of_b:expr;
    )*) => {
        impl<T: Float, B: Backend> Var<T, B> {$(
            #[doc = like!(Elementwise $name)]
            ///
            /// # Errors
            /// The shapes do not broadcast.
            pub fn $name(&self, other: impl VarOperand<T, B>) -> Result<Self> {
                // Not generic in the operand, so that it is compiled once.
                fn record<T: Float, B: Backend>(a: &Var<T, B>, b: &Var<T, B>) -> Result<Var<T, B>> {
                    let value = a.value.$name(&b.value)?;
                    let for_a = a.node.as_ref().map(|_| [$(named!($for_a: value, a.value, b.value).clone()),*]);
                    let for_b = b.node.as_ref().map(|_| [$(named!($for_b: value, a.value, b.value).clone()),*]);
                    Ok(Var::computed(value, [a, b], move |g, sink| {
                        let (shape, h) = (Dims::from_slice(g.shape()), sink.wants(1).then(|| g.clone()));
                        if let Some([$($for_a),*]) = exprs::<T, B, _>(&for_a) {
                            sink.fuse(0, &shape, move || { let $g = g.into_expr(); Ok($of_a) })?;
                        } else {
                            drop(g);
                        }
                        if let (Some([$($for_b),*]), Some(h)) = (exprs::<T, B, _>(&for_b), h) {
                            sink.fuse(1, &shape, move || { let $h = h.into_expr(); Ok($of_b) })?;
                        }
                        Ok(())
                    }))
                }
                record(self, &other.into_var(self.backend()))
            }
        )*}
    };
}

binary! {
    try_mul |g, b| g * b, |g, a| g * a;
    try_div |g, b| g / b, |g, b, y| -g * y / b;
    try_rem |g| g, |g, a, b, y| -g * ((a - y) / b).round();
    remainder |g| g, |g, a, b| -g * a.floor_divide(b);
    pow
        |g, a, b| b.clone().equal(T::ZERO).select(T::ZERO, g * b.clone() * a.pow(b - T::ONE)),
        |g, a, b, y| (a.clone().equal(T::ZERO) & b.greater_equal(T::ZERO)).select(T::ZERO, g * y * a.log());
    maximum |g, a, b| share_of_greater(g, a, b), |g, a, b| share_of_greater(g, b, a);
    minimum |g, a, b| share_of_greater(g, b, a), |g, a, b| share_of_greater(g, a, b);
    atan2 |g, a, b| g * over_squares(b, a), |g, a, b| -g * over_squares(a, b);
    hypot |g, a, y| g * quotient(a, y), |g, b, y| g * quotient(b, y);
    logaddexp |g, a, b| g * softly_greater(a, b), |g, a, b| g * softly_greater(b, a);
    xlogy
        |g, a, b| (a.equal(T::ZERO) & b.clone().less_equal(T::ZERO)).select(T::ZERO, g.xlogy(b)),
        |g, a, b| g * quotient(a, b);
    xlog1py
        |g, a, b| (a.equal(T::ZERO) & b.clone().less_equal(-T::ONE)).select(T::ZERO, g.xlog1py(b)),
        |g, a, b| g * quotient(a, b + T::ONE);
    betaln
        |g, a, b| g * (a.clone().digamma() - (a + b).digamma()),
        |g, a, b| g * (b.clone().digamma() - (a + b).digamma());
    gammainc |g| underived(g, "gammainc", "its shape")?, |g, a, b| g * gamma_density(a, b);
    gammaincc |g| underived(g, "gammaincc", "its shape")?, |g, a, b| -g * gamma_density(a, b);
}

fn exprs<T: Float, B: Backend, const N: usize>(
    kept: &Option<[NdArray<T, B>; N]>,
) -> Option<[Expr<'_, T, B>; N]> {
    kept.as_ref().map(|all| all.each_ref().map(|it| it.expr()))
}

fn underived<E>(_gradient: E, op: &'static str, operand: &str) -> Result<E> {
    Err(Error::argument(
        op,
        format!(
            "there is no derivative for {operand}: `detach` that, or write one with `Var::custom`"
        ),
    ))
}

macro_rules! formulas {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident),*) $body:block)*) => {$(
        $(#[$doc])*
        pub(super) fn $name<'a, T: Float, B: Backend>($($arg: Expr<'a, T, B>),*) -> Expr<'a, T, B> $body
    )*};
}

formulas! {
    /// As a product, which does not cancel near ±1.
    fn one_less_square(x) { (-x.clone() + T::ONE) * (x + T::ONE) }

    fn normal_density(x) { (x.square() * T::of(-0.5)).exp() * T::of(NORMAL_PEAK) }

    fn gamma_density(shape, x) { ((shape.clone() - T::ONE).xlogy(x.clone()) - x - shape.lgamma()).exp() }

    /// Beyond this a GELU's slope is 0 or 1 in every type, and its formula would multiply 0 by ∞.
    fn unsaturated(x) { x.clip(T::of(-40.0), T::of(40.0)) }

    /// The slope of x times a sigmoid `gate`, given x times the slope of the gate's operand.
    fn gated(gate, rate) { gate.clone() * ((-gate + T::ONE) * rate + T::ONE) }

    /// A tie is shared equally.
    fn share_of_greater(g, own, other) {
        let share = own.clone().equal(other.clone()).select(g.clone() * T::of(0.5), g);
        own.less(other).select(T::ZERO, share)
    }

    /// Equal infinities are a tie too.
    fn softly_greater(own, other) { own.clone().equal(other.clone()).select(T::of(0.5), (own - other).sigmoid()) }

    /// With 0 for 0 / 0.
    fn quotient(a, b) { a.clone().equal(T::ZERO).select(T::ZERO, a / b) }

    /// a / (a² + b²), without overflow in the squares.
    fn over_squares(a, b) {
        let length = a.clone().hypot(b);
        quotient(quotient(a, length.clone()), length)
    }
}

macro_rules! steps {
    ($($name:ident)*) => {$(
        #[doc = like!(Elementwise $name)]
        /// Its gradient is zero.
        #[track_caller]
        pub fn $name(&self) -> Self {
            Self::computed(self.value.$name(), [self], |_, _| Ok(()))
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident)*) => {$(
        #[doc = like!(Elementwise $name)]
        ///
        /// # Errors
        /// The shapes do not broadcast.
        pub fn $name(&self, other: impl VarOperand<T, B>) -> Result<NdArray<bool, B>> {
            self.value.$name(&other.into_var(self.backend()).value)
        }
    )*};
}

impl<T: Float, B: Backend> Var<T, B> {
    steps!(sign floor ceil trunc round round_away);
    comparisons!(equal not_equal less less_equal greater greater_equal);

    #[doc = like!(Elementwise try_add)]
    ///
    /// # Errors
    /// The shapes do not broadcast.
    pub fn try_add(&self, other: impl VarOperand<T, B>) -> Result<Self> {
        let other = &*other.into_var(self.backend());
        Ok(Self::computed(self.value.try_add(&other.value)?, [self, other], |g, sink| {
            sink.give(0, || Ok(g.clone()))?;
            sink.give(1, || Ok(g))
        }))
    }

    #[doc = like!(Elementwise try_sub)]
    ///
    /// # Errors
    /// The shapes do not broadcast.
    pub fn try_sub(&self, other: impl VarOperand<T, B>) -> Result<Self> {
        let other = &*other.into_var(self.backend());
        Ok(Self::computed(self.value.try_sub(&other.value)?, [self, other], |g, sink| {
            sink.fuse(1, g.shape(), || Ok(-g.expr()))?;
            sink.give(0, || Ok(g))
        }))
    }

    #[doc = like!(Elementwise clip)]
    /// An element that equals a bound keeps its gradient.
    ///
    /// # Errors
    /// The shapes do not broadcast.
    pub fn clip(&self, low: impl VarOperand<T, B>, high: impl VarOperand<T, B>) -> Result<Self> {
        let operands = [self, &low.into_var(self.backend()), &high.into_var(self.backend())];
        let [x, low, high] = operands.map(|it| it.value.clone());
        Ok(Self::computed(x.clip(&low, &high)?, operands, move |g, sink| {
            let (raised, lowered) = (x.expr().less(&low), x.expr().maximum(&low).greater(&high));
            let takers = [!(raised.clone() | lowered.clone()), raised & !lowered.clone(), lowered];
            (0..).zip(takers).try_for_each(|(at, takes)| {
                sink.fuse(at, g.shape(), || Ok(takes.select(&g, T::ZERO)))
            })
        }))
    }

    #[doc = like!(Elementwise betainc)]
    /// Only `x` has a derivative.
    ///
    /// # Errors
    /// The shapes do not broadcast.
    pub fn betainc(&self, b: impl VarOperand<T, B>, x: impl VarOperand<T, B>) -> Result<Self> {
        let operands = [self, &b.into_var(self.backend()), &x.into_var(self.backend())];
        let [a, b, x] = operands.map(|it| it.value.clone());
        Ok(Self::computed(a.betainc(&b, &x)?, operands, move |g, sink| {
            if sink.wants(0) || sink.wants(1) {
                return underived((), "betainc", "its shapes");
            }
            let powers = (a.expr() - T::ONE).xlogy(&x) + (b.expr() - T::ONE).xlog1py(-x.expr());
            sink.fuse(2, g.shape(), || Ok((powers - a.expr().betaln(&b)).exp() * &g))
        }))
    }

    /// `yes` where `mask` holds, and otherwise `no`: the array's `mask.select(yes, no)`.
    ///
    /// The other side gets a gradient of 0, which an infinite slope further back turns into NaN. So keep each
    /// side's operands within its domain, even where it is not chosen.
    ///
    /// # Errors
    /// The shapes do not broadcast.
    #[doc(alias = "where")]
    pub fn select(
        mask: &NdArray<bool, B>,
        yes: impl VarOperand<T, B>,
        no: impl VarOperand<T, B>,
    ) -> Result<Self> {
        let (yes, no, mask) =
            (yes.into_var(mask.backend()), no.into_var(mask.backend()), mask.clone());
        Ok(Self::computed(mask.select(&yes.value, &no.value)?, [&*yes, &*no], move |g, sink| {
            sink.fuse(0, g.shape(), || Ok(mask.expr().select(&g, T::ZERO)))?;
            sink.fuse(1, g.shape(), || Ok(mask.expr().select(T::ZERO, &g)))
        }))
    }

    /// A copy in another type of float. Its gradient is converted back.
    #[track_caller]
    pub fn cast<U: Float>(&self) -> Var<U, B> {
        Var::computed(self.value.cast(), [self], |g: NdArray<U, B>, sink| {
            sink.fuse(0, g.shape(), || Ok(g.expr().cast::<T>()))
        })
    }
}
