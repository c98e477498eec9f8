//! The methods that the table of elementwise operations gives to arrays and to [`Expr`].

use super::evaluate;
use crate::backend::MapOp;
use crate::backend::table::{map_ops, result_type};
use crate::error::ResultExt;
use crate::expr::Borrowed;
use crate::{
    Backend, Bitwise, Element, Expr, Float, INDArray, INDArrayMut, Inexact, Integer, NdArray,
    Number, Operand, Ordered, RealNumber, Result,
};

/// The methods of one row that leave the receiver as it is.
macro_rules! reading {
    ($docs:tt $op:ident [$name:ident $in_place:ident $into:ident] $($rest:tt)*) => {
        reading!($docs $op [$name $into] $($rest)*);
    };
    ({$($doc:tt)*} $op:ident [$name:ident $into:ident] 1 $class:ident $result:ident) => {
        $($doc)*
        #[inline]
        #[track_caller]
        fn $name(&self) -> NdArray<result_type!($result, Self::Elem), Self::Backend>
        where
            Self::Elem: $class,
        {
            evaluate::infallible(MapOp::$op, self)
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), written to `out`.")]
        ///
        /// # Errors
        /// The array does not broadcast to the shape of `out`.
        fn $into(
            &self,
            out: &mut impl INDArrayMut<Elem = result_type!($result, Self::Elem), Backend = Self::Backend>,
        ) -> Result<()>
        where
            Self::Elem: $class,
        {
            evaluate::into(out, (MapOp::$op, None), Some(self), None::<Self::Elem>)
        }
    };
    ({$($doc:tt)*} $op:ident [$name:ident $into:ident] $arity:tt $class:ident $result:ident) => {
        $($doc)*
        ///
        /// # Errors
        /// The shapes do not broadcast.
        #[inline]
        fn $name(
            &self,
            other: impl Operand<Self::Elem, Self::Backend>,
        ) -> Result<NdArray<result_type!($result, Self::Elem), Self::Backend>>
        where
            Self::Elem: $class,
        {
            evaluate::new_array(self.backend(), function!($arity $op), Borrowed::new(self), Some(other))
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), written to `out`.")]
        ///
        /// # Errors
        /// An operand does not broadcast to the shape of `out`.
        fn $into(
            &self,
            other: impl Operand<Self::Elem, Self::Backend>,
            out: &mut impl INDArrayMut<Elem = result_type!($result, Self::Elem), Backend = Self::Backend>,
        ) -> Result<()>
        where
            Self::Elem: $class,
        {
            evaluate::into(out, function!($arity $op), Some(self), Some(other))
        }
    };
}

/// The method of one row that overwrites the receiver, if its result has the receiver's type.
macro_rules! writing {
    ($op:ident [$name:ident $into:ident] $($rest:tt)*) => {};
    ($op:ident $names:tt 1 Number Real) => { writing!($op $names 1 RealNumber Same); };
    ($op:ident $names:tt 1 Inexact Real) => { writing!($op $names 1 Float Same); };
    ($op:ident [$name:ident $in_place:ident $into:ident] 1 $class:ident Same) => {
        #[doc = concat!("[`", stringify!($name), "`](Elementwise::", stringify!($name), "), in place.")]
        #[inline]
        #[track_caller]
        fn $in_place(&mut self)
        where
            Self::Elem: $class,
        {
            evaluate::in_place(self, (MapOp::$op, None), None::<Self::Elem>).or_panic();
        }
    };
    ($op:ident [$name:ident $in_place:ident $into:ident] $arity:tt $class:ident Same) => {
        #[doc = concat!("[`", stringify!($name), "`](Elementwise::", stringify!($name), "), in place.")]
        ///
        /// # Errors
        /// `other` does not broadcast to this array's shape.
        #[inline]
        fn $in_place(&mut self, other: impl Operand<Self::Elem, Self::Backend>) -> Result<()>
        where
            Self::Elem: $class,
        {
            evaluate::in_place(self, function!($arity $op), Some(other))
        }
    };
}

/// The method of one row on [`Expr`].
macro_rules! fused {
    ($docs:tt $op:ident $name:ident operator $class:ident $result:ident) => {};
    ({$($doc:tt)*} $op:ident $name:ident 1 $class:ident $result:ident) => {
        $($doc)*
        pub fn $name(self) -> Expr<'a, result_type!($result, T), B> where T: $class {
            self.unary(MapOp::$op)
        }
    };
    ({$($doc:tt)*} $op:ident $name:ident 2 $class:ident $result:ident) => {
        $($doc)*
        pub fn $name(self, other: impl Operand<T, B> + 'a) -> Expr<'a, result_type!($result, T), B>
        where
            T: $class,
        {
            self.binary(MapOp::$op, other)
        }
    };
}

macro_rules! function {
    (operator $op:ident) => {
        evaluate::arithmetic(MapOp::$op)
    };
    (2 $op:ident) => {
        (MapOp::$op, None)
    };
}

macro_rules! declare {
    ($(
        $(#[$doc:meta])* $op:ident [$name:ident $($other:ident)*] ($arity:tt, $class:ident, $result:ident)
        $meanings:tt
    )*) => {
        /// Arithmetic, comparisons, logic and mathematics on each element, with broadcasting.
        ///
        /// Each method makes a new array; its `_into` twin fills one that exists, [`ElementwiseMut`]
        /// has its `_in_place` twin, and [`Expr`] has a fused one. The operators
        /// `+ - * / % & | ^ << >> !` and their assigning forms panic where the methods return an error.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let a = array![[1.0, 4.0], [9.0, 16.0]];
        /// assert_eq!(2.0 * a.sqrt() - array![1.0, 2.0], array![[1.0, 2.0], [5.0, 6.0]]);
        /// assert_eq!(a.greater(5.0)?.select(&a, 0.0)?, array![[0.0, 0.0], [9.0, 16.0]]);
        /// # Ok::<(), Error>(())
        /// ```
        ///
        /// With a number on the left, the compiler must know the element type before the next method
        /// call. Where only literals give it, put a suffix on one: `(1.0_f64 - &a).exp()`.
        pub trait Elementwise: INDArray {
            $(reading!({$(#[$doc])*} $op [$name $($other)*] $arity $class $result);)*

            /// Raises each element to `low`, and then lowers it to `high`. NaN stays NaN.
            ///
            /// # Errors
            /// The shapes do not broadcast.
            #[doc(alias = "clamp")]
            fn clip(
                &self,
                low: impl Operand<Self::Elem, Self::Backend>,
                high: impl Operand<Self::Elem, Self::Backend>,
            ) -> Result<NdArray<Self::Elem, Self::Backend>>
            where
                Self::Elem: Ordered,
            {
                self.expr().clip(low, high).eval().within("clip")
            }

            /// Iₓ(a, b): the chance that a beta value with this shape and `b` is below `x`.
            ///
            /// # Errors
            /// The shapes do not broadcast.
            fn betainc(
                &self,
                b: impl Operand<Self::Elem, Self::Backend>,
                x: impl Operand<Self::Elem, Self::Backend>,
            ) -> Result<NdArray<Self::Elem, Self::Backend>>
            where
                Self::Elem: Float,
            {
                self.expr().betainc(b, x).eval().within("betainc")
            }

            /// `yes` where this mask holds, and otherwise `no`.
            ///
            /// # Errors
            /// The shapes do not broadcast.
            #[doc(alias = "where")]
            fn select<T: Element>(
                &self,
                yes: impl Operand<T, Self::Backend>,
                no: impl Operand<T, Self::Backend>,
            ) -> Result<NdArray<T, Self::Backend>>
            where
                Self: INDArray<Elem = bool>,
            {
                self.expr().select(yes, no).eval().within("select")
            }
        }

        /// The operations of [`Elementwise`], overwriting the receiver. One that fails for its shapes
        /// changes nothing.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let mut a = array![[1.0, -4.0], [-9.0, 16.0]];
        /// a.row_mut(0)?.mul_in_place(4.0)?;
        /// a.abs_in_place();
        /// assert_eq!(a, array![[4.0, 16.0], [9.0, 16.0]]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait ElementwiseMut: INDArrayMut {
            $(writing!($op [$name $($other)*] $arity $class $result);)*
        }

        impl<'a, T: Element, B: Backend> Expr<'a, T, B> {
            $(fused!({$(#[$doc])*} $op $name $arity $class $result);)*
        }
    };
}
map_ops!(declare);

impl<A: INDArray> Elementwise for A {}
impl<A: INDArrayMut> ElementwiseMut for A {}
