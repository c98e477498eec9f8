//! Rust's operators, which panic where the methods return an error.

use std::ops;

use nd4j_cpu::prelude::*;

use super::or_panic;
use crate::{Var, VarOperand};

macro_rules! operators {
    ($($trait:ident $method:ident, $assign:ident $assign_method:ident: $name:ident;)*) => {$(
        operators!(@form $trait $method $name [Var]);
        operators!(@form $trait $method $name [&Var]);

        /// Makes this the result. Its clones, and what was computed from it, keep the old value.
        impl<T: Float, B: Backend, R: VarOperand<T, B>> ops::$assign<R> for Var<T, B> {
            #[track_caller]
            fn $assign_method(&mut self, right: R) {
                *self = or_panic(self.$name(right));
            }
        }
    )*};
    (@form $trait:ident $method:ident $name:ident [$($form:tt)*]) => {
        impl<T: Float, B: Backend, R: VarOperand<T, B>> ops::$trait<R> for $($form)*<T, B> {
            type Output = Var<T, B>;
            #[track_caller]
            fn $method(self, right: R) -> Var<T, B> {
                or_panic(self.$name(right))
            }
        }
        operators!(@numbers $trait $method $name [$($form)*] f16 bf16 f32 f64);
    };
    (@numbers $trait:ident $method:ident $name:ident $form:tt $($t:ident)*) => {
        $(operators!(@number $trait $method $name $form $t);)*
    };
    (@number $trait:ident $method:ident $name:ident [$($form:tt)*] $t:ident) => {
        impl<B: Backend> ops::$trait<$($form)*<$t, B>> for $t {
            type Output = Var<$t, B>;
            #[track_caller]
            fn $method(self, right: $($form)*<$t, B>) -> Var<$t, B> {
                or_panic(Var::constant(right.backend().scalar(self)).$name(right))
            }
        }
    };
}

operators! {
    Add add, AddAssign add_assign: try_add;
    Sub sub, SubAssign sub_assign: try_sub;
    Mul mul, MulAssign mul_assign: try_mul;
    Div div, DivAssign div_assign: try_div;
    Rem rem, RemAssign rem_assign: try_rem;
}

impl<T: Float, B: Backend> ops::Neg for Var<T, B> {
    type Output = Self;
    #[track_caller]
    fn neg(self) -> Self {
        self.negative()
    }
}

impl<T: Float, B: Backend> ops::Neg for &Var<T, B> {
    type Output = Var<T, B>;
    #[track_caller]
    fn neg(self) -> Var<T, B> {
        self.negative()
    }
}
