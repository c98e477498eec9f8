//! What can stand on the other side of an elementwise operation.

use std::marker::PhantomData;

use nd4j_buffer::Element;

use super::Expr;
use crate::array::check_same_device;
use crate::array::sealed::Readable;
use crate::backend::Input;
use crate::shortcut::Peek;
use crate::untyped::{Owned, Owner, Term};
use crate::{Backend, INDArray, NdArray, NdGuard, NdView, NdViewMut, Result};

/// The other operand of an elementwise operation on elements of type `T`: a number, an array or
/// view (by reference or by value), or an [`Expr`], which is then fused with the operation.
///
/// An array that is known only as an [`INDArray`] becomes one by `x.view()`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an operand beside an array of `{T}`",
    note = "both sides need one element type and backend: convert with `cast` or `to_backend`",
    note = "a number needs that type too: beside floats write `2.0`, not `2`",
    note = "for an `impl INDArray`, pass `x.view()`"
)]
pub trait Operand<T, B>: IntoTerm<T, B> {}

/// Seals [`Operand`], and holds its workings.
pub trait IntoTerm<T, B>: Sized {
    fn peek(&self) -> Peek<'_, T>;

    fn operand_backend(&self) -> Option<&B>;

    fn into_term<'a>(self) -> Term<'a>
    where
        Self: 'a;

    /// Whether this is an array that was given away, and whose memory may hold a result.
    #[inline]
    fn is_reusable(&self) -> bool {
        false
    }

    /// The array, if it was given away.
    #[inline]
    fn into_donor(self) -> Option<Owned> {
        None
    }
}

/// Checks that an operand is a number, or is on `backend`.
#[inline(always)]
pub(crate) fn check_device<T, B: Backend>(backend: &B, operand: &impl Operand<T, B>) -> Result<()> {
    operand.operand_backend().map_or(Ok(()), |other| check_same_device(backend, other))
}

impl<T: Element, B: Backend> Operand<T, B> for T {}
impl<T: Element, B: Backend> IntoTerm<T, B> for T {
    #[inline]
    fn peek(&self) -> Peek<'_, T> {
        Peek::Number(*self)
    }
    #[inline]
    fn operand_backend(&self) -> Option<&B> {
        None
    }
    #[inline]
    fn into_term<'a>(self) -> Term<'a> {
        Term::constant(self)
    }
}

macro_rules! arrays {
    ($($array:ty => |$this:ident| $term:expr $(, { $($donor:tt)* })?;)*) => {$(
        impl<T: Element, B: Backend> Operand<T, B> for $array {}
        impl<T: Element, B: Backend> IntoTerm<T, B> for $array {
            #[inline]
            fn peek(&self) -> Peek<'_, T> {
                Peek::Array(self.raw_input())
            }
            #[inline]
            fn operand_backend(&self) -> Option<&B> {
                Some(self.backend())
            }
            #[inline]
            fn into_term<'a>(self) -> Term<'a> where Self: 'a {
                let $this = self;
                $term
            }
            $($($donor)*)?
        }
    )*};
}

/// Any array as an operand, without the copy of its layout that `view` makes.
pub(crate) struct Borrowed<'a, T, B>(&'a Input<'a>, &'a B, PhantomData<T>);

impl<'a, T, B> Borrowed<'a, T, B> {
    #[inline]
    pub(crate) fn new(array: &'a impl INDArray<Elem = T, Backend = B>) -> Self {
        Self(array.raw_input(), array.backend(), PhantomData)
    }
    #[inline]
    fn raw_input(&self) -> &'a Input<'a> {
        self.0
    }
    #[inline]
    fn backend(&self) -> &B {
        self.1
    }
}

arrays! {
    Borrowed<'_, T, B> => |array| Term::Borrowed(array.raw_input());
    &NdArray<T, B> => |array| Term::Borrowed(array.raw_input());
    &NdView<'_, T, B> => |view| Term::Borrowed(view.raw_input());
    &NdViewMut<'_, T, B> => |view| Term::Borrowed(view.raw_input());
    &NdGuard<'_, T, B> => |guard| Term::Borrowed(guard.raw_input());
    NdViewMut<'_, T, B> => |view| view.into_view().into_term();
    NdView<'_, T, B> => |view| {
        // SAFETY: a term, and then its graph, keeps the owner beside the input.
        let (input, copy) = unsafe { view.into_parts() };
        Term::Array(input, copy.map(|storage| Owner { storage, donor: false }))
    };
    NdArray<T, B> => |array| array.into_owned().0.into(), {
        #[inline]
        fn is_reusable(&self) -> bool {
            self.owned().storage().is_reusable()
        }
        #[inline]
        fn into_donor(self) -> Option<Owned> {
            Some(self.into_owned().0)
        }
    };
}

/// Nothing implements this, and that is how a `Result` gets a message of its own.
#[diagnostic::on_unimplemented(
    message = "this operand is a `Result`: add `?` to get the array in it",
    label = "a `?` is missing here"
)]
pub trait Unwrapped {}

macro_rules! results {
    ($($result:ty),*) => {$(
        #[doc(hidden)]
        impl<T: Element, B: Backend, E: Unwrapped> Operand<T, B> for $result {}
        impl<T: Element, B: Backend, E: Unwrapped> IntoTerm<T, B> for $result {
            fn peek(&self) -> Peek<'_, T> {
                unreachable!("there is no such operand")
            }
            fn operand_backend(&self) -> Option<&B> {
                None
            }
            fn into_term<'a>(self) -> Term<'a> where Self: 'a {
                unreachable!("there is no such operand")
            }
        }
    )*};
}
results!(Result<NdArray<T, B>, E>, &Result<NdArray<T, B>, E>, Result<NdView<'_, T, B>, E>, &Result<NdView<'_, T, B>, E>, Result<T, E>);

impl<T: Element, B: Backend> Operand<T, B> for Expr<'_, T, B> {}
impl<T: Element, B: Backend> IntoTerm<T, B> for Expr<'_, T, B> {
    #[inline]
    fn peek(&self) -> Peek<'_, T> {
        Peek::Expression
    }
    #[inline]
    fn operand_backend(&self) -> Option<&B> {
        Some(&self.backend)
    }
    #[inline]
    fn into_term<'a>(self) -> Term<'a>
    where
        Self: 'a,
    {
        Term::Graph(self.graph)
    }
}
