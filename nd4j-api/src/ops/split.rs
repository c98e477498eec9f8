//! Cutting an array into views.

use crate::args::resolve_axis;
use crate::error::ResultExt;
use crate::{
    Backend, Element, Error, INDArray, Indices, Layout, NdView, Result, SignedIndex, Span,
};

/// A row names a method, and derives the layout of each piece.
macro_rules! splits {
    ($($(#[$doc:meta])* $name:ident($($arg:ident: $type:ty),*) $errors:literal |$layout:ident| $cut:expr;)*) => {
        /// Views that together hold all the elements.
        ///
        /// ```
        /// # use nd4j_api::doctest::*;
        /// let a = array![[1, 2, 3, 4], [5, 6, 7, 8]];
        /// assert_eq!(a.split(1, 2)?[1], array![[3, 4], [7, 8]]);
        /// assert_eq!(a.split_before(1, [1, -1])?[1], array![[2, 3], [6, 7]]);
        /// assert_eq!(a.unstack(0)?[1], array![5, 6, 7, 8]);
        /// # Ok::<(), Error>(())
        /// ```
        pub trait Splits: INDArray {$(
            $(#[$doc])*
            #[doc = concat!("\n# Errors\n", $errors)]
            fn $name(&self, $($arg: $type),*) -> Result<Vec<NdView<'_, Self::Elem, Self::Backend>>> {
                self.view().$name($($arg),*)
            }
        )*}

        impl<T: Element, B: Backend> NdView<'_, T, B> {$(
            #[doc = concat!("[`", stringify!($name), "`](Splits::", stringify!($name), "), for as long as the elements are borrowed.")]
            #[doc = concat!("\n# Errors\n", $errors)]
            pub fn $name(&self, $($arg: $type),*) -> Result<Vec<Self>> {
                let $layout = self.layout();
                let pieces = $cut.within(stringify!($name))?.into_iter();
                Ok(pieces.map(|piece| self.derived(|input| input.with_layout(piece))).collect())
            }
        )*}
    };
}

splits! {
    /// `count` pieces of equal length along `axis`.
    #[doc(alias("chunk", "hsplit", "vsplit"))]
    split(axis: impl SignedIndex, count: usize)
    "The axis does not exist, or `count` does not divide its length."
    |layout| equal_pieces(layout, axis.to_isize(), count);

    /// The pieces of `axis` between the given positions, which are clamped to it as a slice's are.
    #[doc(alias = "array_split")]
    split_before(axis: impl SignedIndex, positions: impl Indices)
    "The axis does not exist."
    |layout| pieces_between(layout, axis.to_isize(), &positions.to_indices());

    /// One piece for each index of `axis`, which goes: the inverse of [`stack`](super::stack).
    #[doc(alias("unbind", "tear"))]
    unstack(axis: impl SignedIndex)
    "The axis does not exist."
    |layout| slices(layout, axis.to_isize());
}

impl<A: INDArray> Splits for A {}

/// An empty or broadcast array can have more pieces than memory could list.
fn pieces(count: usize, piece: impl Fn(usize) -> Result<Layout>) -> Result<Vec<Layout>> {
    let mut pieces = nd4j_buffer::pool::vec_with_capacity(count)?;
    for i in 0..count {
        pieces.push(piece(i)?);
    }
    Ok(pieces)
}

fn equal_pieces(layout: &Layout, axis: isize, count: usize) -> Result<Vec<Layout>> {
    let axis = resolve_axis(axis, layout.rank())?;
    let len = layout.shape()[axis];
    if len.checked_rem(count) != Some(0) {
        let rule = format!("axis {axis} does not divide into {count} equal pieces");
        return Err(Error::shape("split", layout.shape(), rule));
    }
    pieces(count, |i| Ok(layout.narrowed(axis, i * (len / count), len / count)))
}

fn pieces_between(layout: &Layout, axis: isize, positions: &[isize]) -> Result<Vec<Layout>> {
    pieces(positions.len() + 1, |i| {
        layout
            .sliced_axis(axis, Span::new(positions[..i].last().copied(), positions.get(i).copied()))
    })
}

fn slices(layout: &Layout, axis: isize) -> Result<Vec<Layout>> {
    let len = layout.shape()[resolve_axis(axis, layout.rank())?];
    pieces(len, |i| layout.indexed(axis, i as isize))
}
