//! Views, which share their operand's memory, and joins.

use std::borrow::Borrow;

use nd4j_cpu::prelude::*;
use nd4j_cpu::{Axes, Indices, Shape, SignedIndex, SliceItem, Span, listed_axes};

use super::like;
use crate::Var;
use crate::node::Dims;

/// The gradient of some elements is added through the same view.
macro_rules! picks {
    ($($name:ident $name_mut:ident $into:ident ($($arg:ident: $type:ty $(=> $kept:expr)?),*);)*) => {$(
        #[doc = like!(Views $name)]
        ///
        /// # Errors
        /// As for that.
        pub fn $name(&self, $($arg: $type),*) -> Result<Self> {
            $($(let $arg = $kept;)?)*
            #[allow(clippy::clone_on_copy)]
            let value = self.value.clone().$into($($arg.clone()),*)?;
            Ok(Self::computed(value, [self], move |g, sink| {
                sink.add_with(0, g.backend(), |total| total.$name_mut($($arg),*)?.add_in_place(&g))
            }))
        }
    )*};
}

/// The gradient of all the elements is arranged back, with no copy.
macro_rules! arrangements {
    ($(
        $name:ident $into:ident ($($arg:ident: $type:ty),*) $([$x:ident => $kept:ident = $keep:expr])? |$g:ident| $back:expr;
    )*) => {$(
        #[doc = like!(Views $name)]
        ///
        /// # Errors
        /// As for that.
        pub fn $name(&self, $($arg: $type),*) -> Result<Self> {
            $(let $kept = { let $x = self; $keep };)?
            Ok(self.then(self.value.clone().$into($($arg),*)?, move |$g| $back))
        }
    )*};
}

impl<T: Float, B: Backend> Var<T, B> {
    picks! {
        slice slice_mut into_slice (items: impl AsRef<[SliceItem]> => items.as_ref().to_vec());
        slice_axis slice_axis_mut into_slice_axis (axis: impl SignedIndex, span: impl Into<Span> => Into::<Span>::into(span));
        index_axis index_axis_mut into_index_axis (axis: impl SignedIndex, index: impl SignedIndex);
        row row_mut into_row (index: impl SignedIndex);
        column column_mut into_column (index: impl SignedIndex);
        diagonal diagonal_mut into_diagonal (offset: isize);
    }

    arrangements! {
        mt into_mt () |g| g.into_mt();
        swap_axes into_swapped_axes (a: impl SignedIndex, b: impl SignedIndex) |g| g.into_swapped_axes(a, b);
        move_axis into_moved_axis (from: impl SignedIndex, to: impl SignedIndex) |g| g.into_moved_axis(to, from);
        reshape into_reshaped (shape: impl Indices) [x => old = Dims::from_slice(x.shape())] |g| g.into_reshaped(&old[..]);
        squeeze into_squeezed (axes: impl Axes) [x => old = Dims::from_slice(x.shape())] |g| g.into_reshaped(&old[..]);
        expand_dims into_expanded_dims (axis: impl SignedIndex) |g| g.into_squeezed([axis]);
    }

    #[doc = like!(Views t)]
    pub fn t(&self) -> Self {
        self.then(self.value.clone().into_t(), |g| Ok(g.into_t()))
    }

    #[doc = like!(Views permute)]
    ///
    /// # Errors
    /// As for that.
    pub fn permute(&self, axes: impl Indices) -> Result<Self> {
        let axes = listed_axes(axes, self.rank()).map_err(|error| error.within("permute"))?;
        Ok(self.then(self.value.clone().into_permuted(&axes)?, move |g| {
            let mut back = Vec::from_iter(0..axes.len());
            back.sort_by_key(|&axis| axes[axis]);
            g.into_permuted(back)
        }))
    }

    #[doc = like!(Views flip)]
    ///
    /// # Errors
    /// As for that.
    pub fn flip(&self, axes: impl Axes) -> Result<Self> {
        let axes = listed_axes(axes, self.rank()).map_err(|error| error.within("flip"))?;
        Ok(self.then(self.value.clone().into_flipped(&axes)?, |g| g.into_flipped(axes)))
    }

    #[doc = like!(Views broadcast_to)]
    /// It is a copy, which an operand that broadcasts anyway has no need of.
    ///
    /// # Errors
    /// As for that.
    pub fn broadcast_to(&self, shape: impl Shape) -> Result<Self> {
        Ok(self.then(self.value.broadcast_to(shape)?.expr().eval()?, Ok))
    }

    /// A row-major copy.
    #[track_caller]
    pub fn dup(&self) -> Self {
        self.then(self.value.dup(), Ok)
    }

    /// As the arrays' [`concat`](nd4j_cpu::ops::concat()).
    ///
    /// # Errors
    /// As for that.
    pub fn concat(
        axis: impl SignedIndex,
        parts: impl IntoIterator<Item: Borrow<Self>>,
    ) -> Result<Self> {
        let parts = Vec::from_iter(parts);
        let parts = || parts.iter().map(Borrow::<Self>::borrow);
        let value = concat(axis, parts().map(Self::value))?;
        let axis = listed_axes([axis], value.rank())?[0];
        let lengths = Vec::from_iter(parts().map(|part| part.shape()[axis]));
        Ok(Self::computed(value, parts(), move |g, sink| {
            let mut end = 0;
            (0..).zip(lengths).try_for_each(|(at, len)| {
                end += len;
                sink.give(at, || g.clone().into_slice_axis(axis, end - len..end))
            })
        }))
    }

    /// As the arrays' [`stack`](nd4j_cpu::ops::stack()).
    ///
    /// # Errors
    /// As for that.
    pub fn stack(
        axis: impl SignedIndex,
        parts: impl IntoIterator<Item: Borrow<Self>>,
    ) -> Result<Self> {
        let parts = Vec::from_iter(parts);
        let (count, parts) = (parts.len(), || parts.iter().map(Borrow::<Self>::borrow));
        Ok(Self::computed(stack(axis, parts().map(Self::value))?, parts(), move |g, sink| {
            (0..count).try_for_each(|at| sink.give(at, || g.clone().into_index_axis(axis, at)))
        }))
    }
}
