//! Rust's operators, as thin wrappers of the named methods.

use std::ops;

use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

use crate::operand::AsSide;
use crate::store::{Side, Store, Stored};
use crate::{BooleanTensor, DoubleTensor, IntegerTensor, NumberTensor, TensorOperand};

#[inline(always)]
#[track_caller]
fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

/// Returns `$result` from the caller, if `$donor` was given away and is an array that can hold it.
macro_rules! try_donating {
    ($tensor:ident, $donor:ident, $other:ident, |$array:ident, $side:ident| $result:expr) => {
        let $side = AsSide::<$tensor>::side(&$other);
        let $donor = match AsSide::<$tensor>::side(&$donor) {
            Side::Array(array) if $side.fits(array.shape()) => {
                match AsSide::<$tensor>::into_donor($donor) {
                    Ok($array) => return $tensor::wrap(Store::Array($result)),
                    Err(kept) => kept,
                }
            }
            _ => $donor,
        };
    };
}

/// An operator whose left operand is a tensor or a reference to one.
macro_rules! tensor_first {
    ($tensor:ident $left:ty: $trait:ident $method:ident $symbol:tt $named:path) => {
        impl<R: TensorOperand<$tensor>> ops::$trait<R> for $left {
            type Output = $tensor;

            #[inline(always)]
            #[track_caller]
            fn $method(self, right: R) -> $tensor {
                #[inline(never)]
                #[track_caller]
                fn on_arrays(left: $left, right: impl TensorOperand<$tensor>) -> $tensor {
                    try_donating!($tensor, left, right, |array, other| match other {
                        Side::Scalar(&number) => array $symbol number,
                        Side::Array(other) => array $symbol other,
                    });
                    try_donating!($tensor, right, left, |array, other| other.view() $symbol array);
                    let left: &$tensor = &left;
                    or_panic($named(left, right))
                }
                let (&Store::Scalar(a), Side::Scalar(&b)) = (self.store(), right.side()) else {
                    return on_arrays(self, right);
                };
                or_panic($named(&$tensor::scalar(a), b))
            }
        }
    };
}

macro_rules! number_first {
    ($tensor:ident $elem:ty, $right:ty: $trait:ident $method:ident $symbol:tt) => {
        impl ops::$trait<$right> for $elem {
            type Output = $tensor;

            #[inline]
            #[track_caller]
            fn $method(self, right: $right) -> $tensor {
                $tensor::scalar(self) $symbol right
            }
        }
    };
}

/// `$owner` is the trait or the type that has the named methods.
macro_rules! operators {
    ($tensor:ident $elem:ty, $owner:ident, $prefix:ident $prefix_method:ident $prefix_named:ident:
     $($symbol:tt $trait:ident $method:ident $named:ident, $assign:ident $assign_method:ident $in_place:ident;)*) => {
        $(
            tensor_first!($tensor $tensor: $trait $method $symbol $owner::$named);
            tensor_first!($tensor &$tensor: $trait $method $symbol $owner::$named);
            number_first!($tensor $elem, $tensor: $trait $method $symbol);
            number_first!($tensor $elem, &$tensor: $trait $method $symbol);

            impl<R: TensorOperand<$tensor>> ops::$assign<R> for $tensor {
                #[inline]
                #[track_caller]
                fn $assign_method(&mut self, right: R) {
                    or_panic(self.$in_place(right));
                }
            }
        )*

        impl ops::$prefix for &$tensor {
            type Output = $tensor;

            #[inline]
            fn $prefix_method(self) -> $tensor {
                $tensor::$prefix_named(self)
            }
        }

        impl ops::$prefix for $tensor {
            type Output = Self;

            #[inline]
            fn $prefix_method(self) -> Self {
                match AsSide::<Self>::into_donor(self) {
                    Ok(array) => ops::$prefix::$prefix_method(array).into(),
                    Err(scalar) => $tensor::$prefix_named(&scalar),
                }
            }
        }
    };
}

macro_rules! arithmetic {
    ($($tensor:ident $elem:ty),*) => {$(
        operators! {
            $tensor $elem, NumberTensor, Neg neg unary_minus:
            + Add add plus, AddAssign add_assign plus_in_place;
            - Sub sub minus, SubAssign sub_assign minus_in_place;
            * Mul mul times, MulAssign mul_assign times_in_place;
            / Div div div, DivAssign div_assign div_in_place;
            % Rem rem modulo, RemAssign rem_assign modulo_in_place;
        }
    )*};
}
arithmetic!(DoubleTensor f64, IntegerTensor i32);

operators! {
    BooleanTensor bool, BooleanTensor, Not not not:
    & BitAnd bitand and, BitAndAssign bitand_assign and_in_place;
    | BitOr bitor or, BitOrAssign bitor_assign or_in_place;
    ^ BitXor bitxor xor, BitXorAssign bitxor_assign xor_in_place;
}
