//! Rust's operators, as thin wrappers of the elementwise operations.

use std::ops;

use nd4j_buffer::{Complex32, Complex64, bf16, f16};

use super::evaluate::{self, arithmetic};
use crate::backend::MapOp;
use crate::error::ResultExt;
use crate::shortcut::Function;
use crate::{
    Backend, Bitwise, Expr, INDArray, Integer, NdArray, NdGuard, NdView, NdViewMut, Number,
    Operand, RealNumber,
};

fn plain<T>(op: MapOp) -> Function<T, T> {
    (op, None)
}

/// Calls `$then!` for each form of array, with elements `$t`, that can stand beside an operator.
macro_rules! for_each_form {
    ($then:ident $args:tt $t:ty) => {
        $then!($args NdArray<$t, B>);
        $then!($args &NdArray<$t, B>);
        $then!($args NdView<'_, $t, B>);
        $then!($args &NdView<'_, $t, B>);
        $then!($args &NdViewMut<'_, $t, B>);
        $then!($args &NdGuard<'_, $t, B>);
    };
}

macro_rules! array_first {
    (($trait:ident $method:ident $op:ident $class:ident $function:ident) $array:ty) => {
        impl<T: $class, B: Backend, R: Operand<T, B>> ops::$trait<R> for $array {
            type Output = NdArray<T, B>;

            #[inline]
            #[track_caller]
            fn $method(self, right: R) -> NdArray<T, B> {
                evaluate::new_array(
                    &self.backend().clone(),
                    $function(MapOp::$op),
                    self,
                    Some(right),
                )
            }
        }
    };
}

macro_rules! assigning {
    (($trait:ident $method:ident $op:ident $class:ident $function:ident) $array:ty) => {
        impl<T: $class, B: Backend, R: Operand<T, B>> ops::$trait<R> for $array {
            #[inline]
            #[track_caller]
            fn $method(&mut self, right: R) {
                evaluate::in_place(self, $function(MapOp::$op), Some(right)).or_panic();
            }
        }
    };
}

macro_rules! binary_operators {
    ($($trait:ident $method:ident, $assign:ident $assign_method:ident: $op:ident $class:ident $function:ident;)*) => {$(
        for_each_form!(array_first ($trait $method $op $class $function) T);
        assigning!(($assign $assign_method $op $class $function) NdArray<T, B>);
        assigning!(($assign $assign_method $op $class $function) NdViewMut<'_, T, B>);
        assigning!(($assign $assign_method $op $class $function) NdGuard<'_, T, B>);

        impl<'a, T: $class, B: Backend, R: Operand<T, B> + 'a> ops::$trait<R> for Expr<'a, T, B> {
            type Output = Self;

            #[inline]
            fn $method(self, right: R) -> Self {
                self.binary(MapOp::$op, right)
            }
        }
    )*};
}
binary_operators! {
    Add add, AddAssign add_assign: Add Number arithmetic;
    Sub sub, SubAssign sub_assign: Subtract Number arithmetic;
    Mul mul, MulAssign mul_assign: Multiply Number arithmetic;
    Div div, DivAssign div_assign: Divide Number arithmetic;
    Rem rem, RemAssign rem_assign: Rem RealNumber plain;
    BitAnd bitand, BitAndAssign bitand_assign: BitAnd Bitwise plain;
    BitOr bitor, BitOrAssign bitor_assign: BitOr Bitwise plain;
    BitXor bitxor, BitXorAssign bitxor_assign: BitXor Bitwise plain;
    Shl shl, ShlAssign shl_assign: ShiftLeft Integer plain;
    Shr shr, ShrAssign shr_assign: ShiftRight Integer plain;
}

macro_rules! number_first {
    (($trait:ident $method:ident $op:ident $t:ty) $array:ty) => {
        impl<B: Backend> ops::$trait<$array> for $t {
            type Output = NdArray<$t, B>;

            #[inline]
            #[track_caller]
            fn $method(self, right: $array) -> NdArray<$t, B> {
                evaluate::new_array(&right.backend().clone(), arithmetic(MapOp::$op), self, Some(right))
            }
        }
    };
    ($t:ty: $($trait:ident $method:ident $op:ident),*) => {$(
        for_each_form!(number_first ($trait $method $op $t) $t);

        impl<'a, B: Backend> ops::$trait<Expr<'a, $t, B>> for $t {
            type Output = Expr<'a, $t, B>;

            fn $method(self, right: Self::Output) -> Self::Output {
                right.after(self, MapOp::$op)
            }
        }
    )*};
}

macro_rules! numbers_first {
    ($($t:ty)*) => { $(number_first!($t: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);)* };
}
numbers_first!(i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 Complex32 Complex64);

macro_rules! prefix {
    (($trait:ident $method:ident $op:ident $class:ident) NdArray<$t:ty, B>) => {
        impl<T: $class, B: Backend> ops::$trait for NdArray<T, B> {
            type Output = Self;

            #[inline]
            #[track_caller]
            fn $method(self) -> Self {
                let backend = self.backend().clone();
                evaluate::new_array(&backend, plain(MapOp::$op), self, None::<T>)
            }
        }

        impl<T: $class, B: Backend> ops::$trait for Expr<'_, T, B> {
            type Output = Self;

            fn $method(self) -> Self {
                self.unary(MapOp::$op)
            }
        }
    };
    (($trait:ident $method:ident $op:ident $class:ident) $array:ty) => {
        impl<T: $class, B: Backend> ops::$trait for $array {
            type Output = NdArray<T, B>;

            #[inline]
            #[track_caller]
            fn $method(self) -> NdArray<T, B> {
                evaluate::infallible(MapOp::$op, &self.view())
            }
        }
    };
}
for_each_form!(prefix (Neg neg Negative Number) T);
for_each_form!(prefix (Not not BitNot Bitwise) T);
