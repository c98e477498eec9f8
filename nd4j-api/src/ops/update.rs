//! Several results from one pass, and arrays that are overwritten from their own elements.

use smallvec::SmallVec;

use crate::array::check_same_device;
use crate::backend::{Engine, Input, Output, Storage};
use crate::error::ResultExt;
use crate::untyped::{Bundle, Graph, Owner, Term};
use crate::{Backend, Element, Error, Expr, INDArrayMut, NdArray, NdViewMut, Result, SliceItem};

/// Overwriting an array from its own elements, which a borrow would forbid. The result is as if they had
/// all been read first, and a failure for its shapes changes nothing.
pub trait Updates: INDArrayMut {
    /// Overwrites the elements with an expression of themselves, in one pass and in place.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let (mut a, b) = (array![2.0, 4.0], array![10.0, 20.0]);
    /// a.update(|a| a * 0.5 + &b)?;
    /// assert_eq!(a, array![11.0, 22.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The expression does not broadcast to this shape, or `new` has kept its argument somewhere.
    #[allow(clippy::type_complexity)]
    fn update<'a>(
        &'a mut self,
        new: impl FnOnce(Expr<'a, Self::Elem, Self::Backend>) -> Expr<'a, Self::Elem, Self::Backend>,
    ) -> Result<()> {
        (self,).update(|(old,)| (new(old),))
    }

    /// NumPy's `a[to] = a[from]`, for two slices of this array. It takes a temporary copy if they may overlap.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let mut a = array![1, 2, 3, 4];
    /// a.copy_within(s![..-1], s![1..])?;
    /// assert_eq!(a, array![1, 1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// A slice is out of range, or the first does not broadcast to the second.
    fn copy_within(
        &mut self,
        from: impl AsRef<[SliceItem]>,
        to: impl AsRef<[SliceItem]>,
    ) -> Result<()> {
        let (whole, backend) = NdViewMut::of(self).within("copy_within")?.into_output();
        copy_within(&backend, &whole, from.as_ref(), to.as_ref()).within("copy_within")
    }
}

impl<A: INDArrayMut> Updates for A {}

fn copy_within(
    engine: &dyn Engine,
    whole: &Output<'_>,
    from: &[SliceItem],
    to: &[SliceItem],
) -> Result<()> {
    let (mut from, to) = (whole.layout().sliced(from)?, whole.layout().sliced(to)?);
    while from.rank() > to.rank() && from.shape()[0] == 1 {
        from = from.indexed(0, 0)?;
    }
    from.check_broadcast(to.shape())?;
    let (read, written) = (from.span(), to.span());
    let mut source = Graph::from(&whole.as_input().with_layout(from));
    // A device may take two operands in one block to be the same elements.
    if !engine.is_host() || read.start < written.end && written.start < read.end {
        source = Graph::new(source.eval(engine)?);
    }
    source.eval_into(engine, whole.with_layout(to)).map(drop)
}

mod sealed {
    pub trait Sealed {}
}

/// A tuple of up to eight [`Expr`]s on one device.
pub trait ExprTuple: sealed::Sealed {
    /// An array for each.
    type Arrays;

    /// Computes them all. Those of one shape take one pass together, in which they share their steps.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let (x, y) = (array![3.0, 0.0], array![4.0, 2.0]);
    /// let radius = (x.expr().square() + y.expr().square()).sqrt();
    /// let (cos, is_far) = (x.expr() / radius.clone(), radius.greater(2.0)).eval()?;
    /// assert_eq!((cos, is_far), (array![0.6, 0.0], array![true, false]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Expr::eval`].
    fn eval(self) -> Result<Self::Arrays>;
}

/// A tuple of up to eight mutable references to arrays on one device.
pub trait ArrayTuple<'a>: sealed::Sealed {
    /// An [`Expr`] for each.
    type Exprs;

    /// [`Updates::update`] for them all at once: every new value comes from the old ones. Arrays of one
    /// shape take one pass together.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let (mut x, mut v) = (array![1.0, 0.0], array![0.0, 2.0]);
    /// (&mut x, &mut v).update(|(x, v)| (x.clone() + v.clone() * 0.5, v - x * 0.5))?;
    /// assert_eq!((x, v), (array![1.0, 1.0], array![-0.5, 2.0]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Updates::update`], or the arrays are on different devices.
    fn update(self, new: impl FnOnce(Self::Exprs) -> Self::Exprs) -> Result<()>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $first_type:ident $(, $item:ident $type:ident)*) => {
        tuples!(@each $first $first_type, $first $first_type $(, $item $type)*);
        tuples!($($item $type),*);
    };
    (@each $lead:ident $lead_type:ident, $($item:ident $type:ident),+) => {
        impl<B, $($type),+> sealed::Sealed for ($(Expr<'_, $type, B>,)+) {}

        impl<B: Backend, $($type: Element),+> ExprTuple for ($(Expr<'_, $type, B>,)+) {
            type Arrays = ($(NdArray<$type, B>,)+);

            fn eval(self) -> Result<Self::Arrays> {
                let ($($item,)+) = self;
                $(let $item = $item.into_graph();)+
                let backend = $lead.1.clone();
                let all = bundle(&backend, [$($item),+]).and_then(|it| it.eval(&backend));
                let mut all = all.within("eval")?.into_iter();
                Ok(($(NdArray::<$type, B>::new(all.next().expect("each has one"), backend.clone()),)+))
            }
        }

        impl<$($type),+> sealed::Sealed for ($(&mut $type,)+) {}

        impl<'a, B: Backend, $($type: INDArrayMut<Backend = B>),+> ArrayTuple<'a> for ($(&'a mut $type,)+) {
            type Exprs = ($(Expr<'a, $type::Elem, B>,)+);

            fn update(self, new: impl FnOnce(Self::Exprs) -> Self::Exprs) -> Result<()> {
                let ($($item,)+) = self;
                let (backend, token) = ($lead.backend().clone(), Storage::holding(()));
                $(check_same_device(&backend, $item.backend()).within("update")?;)+
                $(let $item = NdViewMut::of($item).within("update")?.into_output().0;)+
                let old = ($(Expr::new(lent($item.as_input(), &token), backend.clone()),)+);
                let outputs = [$($item),+];
                let ($($item,)+) = new(old);
                let values = bundle(&backend, [$($item.into_graph()),+]).within("update")?;
                overwrite(&backend, values, &token, &outputs).within("update")
            }
        }
    };
}
tuples!(a T1, b T2, c T3, d T4, e T5, f T6, g T7, h T8);

fn bundle<'a, B: Backend, const N: usize>(
    backend: &B,
    all: [(Graph<'a>, B); N],
) -> Result<Bundle<'a>> {
    all.iter().try_for_each(|(_, other)| check_same_device(backend, other))?;
    Bundle::new(all.into_iter().map(|(graph, _)| graph).collect::<SmallVec<[_; 8]>>())
}

/// The elements, with a share in `token` that goes wherever they go.
fn lent<'a>(elements: &Input<'a>, token: &Storage) -> Graph<'a> {
    Graph::new(Term::Array(elements.clone(), Some(Owner { storage: token.clone(), donor: false })))
}

fn overwrite(
    engine: &dyn Engine,
    mut values: Bundle<'_>,
    token: &Storage,
    outputs: &[Output<'_>],
) -> Result<()> {
    values.release(token);
    // Another thread could be reading the elements through it.
    if !token.is_exclusive() {
        return Err(Error::argument(
            "update",
            "an expression of the old values has outlived the closure",
        ));
    }
    values.eval_into(engine, outputs)
}
