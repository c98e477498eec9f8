//! Logic, and selection by a mask.

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Result, Shape};

use crate::elementwise::{binary, convert, unary};
use crate::store::{Side, Store, Stored, named};
use crate::{BooleanTensor, DoubleTensor, IntegerTensor, Tensor, TensorOperand};

impl BooleanTensor {
    /// A tensor that is `true` everywhere.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    pub fn trues(shape: impl Shape) -> Result<Self> {
        named("trues", Array::full(shape, true))
    }

    /// A tensor that is `false` everywhere.
    ///
    /// # Errors
    /// The shape is too large to allocate.
    pub fn falses(shape: impl Shape) -> Result<Self> {
        named("falses", Array::full(shape, false))
    }

    binary! {
        /// Where both hold; the operator `&`.
        pub fn and, fn and_in_place "andInPlace"
            = Elementwise::bitwise_and, ElementwiseMut::bitwise_and_in_place;
        /// Where either holds; the operator `|`.
        pub fn or, fn or_in_place "orInPlace"
            = Elementwise::bitwise_or, ElementwiseMut::bitwise_or_in_place;
        /// Where just one holds; the operator `^`.
        pub fn xor, fn xor_in_place "xorInPlace"
            = Elementwise::bitwise_xor, ElementwiseMut::bitwise_xor_in_place;
    }

    unary! {
        /// Where this does not hold; the operator `!`.
        pub fn not, fn not_in_place "notInPlace" = bitwise_invert, bitwise_invert_in_place;
    }

    /// Whether no element is `false`.
    #[doc(alias = "allTrue")]
    #[inline]
    pub fn all_true(&self) -> bool {
        match self.store() {
            Store::Scalar(value) => *value,
            Store::Array(array) => array.all(),
        }
    }

    /// Whether some element is `true`.
    #[doc(alias = "anyTrue")]
    #[inline]
    pub fn any_true(&self) -> bool {
        match self.store() {
            Store::Scalar(value) => *value,
            Store::Array(array) => array.any(),
        }
    }

    /// Whether no element is `true`.
    #[doc(alias = "allFalse")]
    pub fn all_false(&self) -> bool {
        !self.any_true()
    }

    /// Whether some element is `false`.
    #[doc(alias = "anyFalse")]
    pub fn any_false(&self) -> bool {
        !self.all_true()
    }

    /// 1 where this holds, and 0 elsewhere.
    #[doc(alias = "toDoubleMask")]
    #[inline]
    pub fn to_double_mask(&self) -> DoubleTensor {
        convert(self)
    }

    /// 1 where this holds, and 0 elsewhere.
    #[doc(alias = "toIntegerMask")]
    #[inline]
    pub fn to_integer_mask(&self) -> IntegerTensor {
        convert(self)
    }

    /// `yes` where this holds, and `no` elsewhere, for tensors of any one type.
    ///
    /// # Errors
    /// The three shapes do not broadcast.
    #[doc(alias("setIf", "setDoubleIf", "setIntegerIf", "setBooleanIf", "where"))]
    #[inline]
    pub fn set_if<T: Tensor>(
        &self,
        yes: impl TensorOperand<T>,
        no: impl TensorOperand<T>,
    ) -> Result<T> {
        match (self.store(), yes.side(), no.side()) {
            (&Store::Scalar(holds), Side::Scalar(&yes), Side::Scalar(&no)) => {
                Ok(T::from(if holds { yes } else { no }))
            }
            (_, yes, no) => named("set_if", self.view().select(yes.view(), no.view())),
        }
    }
}
