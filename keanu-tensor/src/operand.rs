//! What can stand on the other side of an elementwise operation.

use nd4j_cpu::Array;

use crate::store::{Side, Store};
use crate::{BooleanTensor, DoubleTensor, IntegerTensor, Tensor};

/// The other operand of an elementwise operation on a tensor of type `T`: such a tensor, by
/// reference or by value, or one element of its type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand beside a `{T}`",
    label = "if this is a `Result`, a `?` is missing",
    note = "both sides need one element type: write `2.0` for `2`, or call `to_double` or `to_integer`"
)]
pub trait TensorOperand<T: Tensor>: AsSide<T> {}

/// Seals [`TensorOperand`], and holds its workings.
pub trait AsSide<T: Tensor>: Sized {
    fn side(&self) -> Side<'_, T::Elem>;

    /// The array, if the operand was given away and has one.
    #[inline(always)]
    fn into_donor(self) -> Result<Array<T::Elem>, Self> {
        Err(self)
    }

    /// The operand as a tensor, which shares its memory.
    #[inline]
    fn to_tensor(&self) -> T {
        T::wrap(match self.side() {
            Side::Scalar(&value) => Store::Scalar(value),
            Side::Array(array) => Store::Array(array.clone()),
        })
    }
}

impl<T: Tensor> TensorOperand<T> for T {}
impl<T: Tensor> AsSide<T> for T {
    #[inline(always)]
    fn side(&self) -> Side<'_, T::Elem> {
        self.store().side()
    }

    #[inline(always)]
    fn into_donor(self) -> Result<Array<T::Elem>, Self> {
        match self.into_store() {
            Store::Array(array) => Ok(array),
            scalar => Err(T::wrap(scalar)),
        }
    }
}

macro_rules! borrowed {
    ($(impl[$($generics:tt)*] $tensor:ty, $operand:ty: |$this:ident| $side:expr;)*) => {$(
        impl<$($generics)*> TensorOperand<$tensor> for $operand {}
        impl<$($generics)*> AsSide<$tensor> for $operand {
            #[inline(always)]
            fn side(&self) -> Side<'_, <$tensor as Tensor>::Elem> {
                let $this = self;
                $side
            }
        }
    )*};
}
borrowed! {
    impl[T: Tensor] T, &T: |tensor| tensor.store().side();
    impl[T: Tensor] T, &mut T: |tensor| tensor.store().side();
    impl[] DoubleTensor, f64: |value| Side::Scalar(value);
    impl[] IntegerTensor, i32: |value| Side::Scalar(value);
    impl[] BooleanTensor, bool: |value| Side::Scalar(value);
}
