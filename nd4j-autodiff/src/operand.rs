//! What can stand beside a [`Var`].

use std::borrow::Cow;

use nd4j_cpu::prelude::*;

use crate::Var;

/// The other operand of a [`Var`]'s method: a `Var`, or else a number, an array or a view, which are constants.
/// A view is copied. To put a constant array on the left, wrap it in [`Var::constant`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand beside a `Var` of `{T}`",
    label = "if this is a `Result`, a `?` is missing",
    note = "both sides need one element type and backend, and a number is written `2.0`, not `2`"
)]
pub trait VarOperand<T: Clone, B: Clone>: IntoVar<T, B> {}

/// Seals [`VarOperand`], and holds its workings.
pub trait IntoVar<T: Clone, B: Clone> {
    fn into_var<'a>(self, backend: &B) -> Cow<'a, Var<T, B>>
    where
        Self: 'a;
}

macro_rules! operands {
    ($($type:ty => |$this:ident, $backend:pat_param| $var:expr;)*) => {$(
        impl<T: Float, B: Backend> VarOperand<T, B> for $type {}
        impl<T: Float, B: Backend> IntoVar<T, B> for $type {
            fn into_var<'a>(self, $backend: &B) -> Cow<'a, Var<T, B>> where Self: 'a {
                let $this = self;
                $var
            }
        }
    )*};
}

operands! {
    T => |number, backend| Cow::Owned(Var::constant(backend.scalar(number)));
    Var<T, B> => |var, _| Cow::Owned(var);
    &Var<T, B> => |var, _| Cow::Borrowed(var);
    NdArray<T, B> => |array, _| Cow::Owned(Var::constant(array));
    &NdArray<T, B> => |array, _| Cow::Owned(Var::constant(array.clone()));
    NdView<'_, T, B> => |view, _| Cow::Owned(Var::constant(view.dup()));
    &NdView<'_, T, B> => |view, _| Cow::Owned(Var::constant(view.dup()));
}
