//! Running the caller's own functions over elements on the host.

use crate::args::PerAxis;
use crate::backend::Written;
use crate::error::ResultExt;
use crate::layout::broadcast_into;
use crate::untyped::Owned;
use crate::{
    Element, HostBackend, INDArray, INDArrayMut, Layout, NdArray, Offsets, Order, Result, plan,
};

/// Closures over the elements of arrays on the host.
///
/// A closure is called once for each element, in row-major order, on the calling thread. If it
/// panics, an array that is being changed in place keeps the elements written so far.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let mut a = array![[1, 2], [3, 4]];
/// assert_eq!(a.map(|x| x % 2 == 0), array![[false, true], [false, true]]);
/// assert_eq!(a.zip(&array![0.5, 2.0], |x, y| f64::from(x) * y)?, array![[0.5, 4.0], [1.5, 8.0]]);
/// a.row_mut(0)?.map_in_place(|x| x + 4);
/// assert_eq!(a.t().fold(0, |digits, x| 10 * digits + x), 5364);
/// # Ok::<(), Error>(())
/// ```
pub trait Closures: INDArray<Backend: HostBackend> {
    /// A row-major array of `f` of each element.
    #[doc(alias("mapv", "vectorize"))]
    #[track_caller]
    fn map<U: Element>(&self, mut f: impl FnMut(Self::Elem) -> U) -> NdArray<U, Self::Backend> {
        zip(self, self, |x, _| f(x)).within("map").or_panic()
    }

    /// A row-major array of `f` of each pair of elements, with broadcasting.
    ///
    /// # Errors
    /// The shapes do not broadcast.
    #[doc(alias("zip_with", "map2"))]
    fn zip<U: Element, V: Element>(
        &self,
        other: &impl INDArray<Elem = U, Backend = Self::Backend>,
        f: impl FnMut(Self::Elem, U) -> V,
    ) -> Result<NdArray<V, Self::Backend>> {
        zip(self, other, f).within("zip")
    }

    /// Combines the elements into one value, starting from `state`.
    fn fold<S>(&self, state: S, f: impl FnMut(S, Self::Elem) -> S) -> S {
        self.iter().fold(state, f)
    }

    /// [`map`](Self::map), in place.
    #[doc(alias = "mapv_inplace")]
    #[track_caller]
    fn map_in_place(&mut self, mut f: impl FnMut(Self::Elem) -> Self::Elem)
    where
        Self: INDArrayMut,
    {
        self.iter_mut().for_each(|x| *x = f(*x));
    }

    /// [`zip`](Self::zip), in place.
    ///
    /// # Errors
    /// `other` does not broadcast to this array's shape.
    #[doc(alias = "zip_mut_with")]
    fn zip_in_place<U: Element>(
        &mut self,
        other: &impl INDArray<Elem = U, Backend = Self::Backend>,
        mut f: impl FnMut(Self::Elem, U) -> Self::Elem,
    ) -> Result<()>
    where
        Self: INDArrayMut,
    {
        self.make_writable().within("zip_in_place")?;
        let walk =
            Walk::new([self.layout(), other.layout()], self.shape()).within("zip_in_place")?;
        let left = self.raw_input().host_base().cast::<Self::Elem>();
        let right = other.raw_input().host_base().cast::<U>();
        // SAFETY: the positions are those of each array's own elements. This array's are writable,
        // and its mutable borrow keeps `other` and `f` away from them.
        walk.for_each(|_, i, j| unsafe {
            left.offset(i).write(f(left.offset(i).read(), right.offset(j).read()));
        });
        Ok(())
    }
}

impl<A: INDArray<Backend: HostBackend>> Closures for A {}

#[inline]
fn zip<T: Element, U: Element, V: Element, B: HostBackend>(
    left: &impl INDArray<Elem = T, Backend = B>,
    right: &impl INDArray<Elem = U, Backend = B>,
    mut f: impl FnMut(T, U) -> V,
) -> Result<NdArray<V, B>> {
    let (layout, walk) = Walk::with_result([left.layout(), right.layout()])?;
    let a = left.raw_input().host_base().cast::<T>();
    let b = right.raw_input().host_base().cast::<U>();
    let owned = Owned::build(left.backend(), V::DTYPE, layout, |output| {
        let out = output.as_mut_ptr().cast::<V>();
        // SAFETY: the positions are those of each array's own elements, and the walk counts through
        // all of the row-major result. If `f` panics, the result is freed unread.
        unsafe {
            walk.for_each(|k, i, j| out.add(k).write(f(a.offset(i).read(), b.offset(j).read())));
            Ok(Written::promise())
        }
    })?;
    Ok(NdArray::new(owned, left.backend().clone()))
}

/// Two layouts of one shape in row-major order, as runs that are as long as both allow.
struct Walk {
    /// Where the first run starts, and then the others if there are any.
    first: [usize; 2],
    others: Option<Box<[Offsets; 2]>>,
    len: usize,
    strides: [isize; 2],
}

impl Walk {
    fn new([left, right]: [&Layout; 2], shape: &[usize]) -> Result<Self> {
        let plain =
            |layout: &Layout| layout.shape() == shape && layout.is_contiguous(Order::RowMajor);
        if plain(left) && plain(right) {
            let first = [left.offset(), right.offset()];
            return Ok(Self { first, others: None, len: left.len(), strides: [1; 2] });
        }
        let layouts = [left.broadcast_to(shape)?, right.broadcast_to(shape)?];
        if layouts[0].is_empty() {
            return Ok(Self { first: [0; 2], others: None, len: 0, strides: [1; 2] });
        }
        let layouts = plan::in_logical_order(layouts);
        let last = layouts[0].rank() - 1;
        let mut others = layouts.each_ref().map(|layout| layout.select_axes(0..last).offsets());
        let first = others.each_mut().map(|starts| starts.next().expect("the layout is not empty"));
        let strides = layouts.each_ref().map(|layout| layout.strides()[last]);
        Ok(Self { first, others: Some(Box::new(others)), len: layouts[0].shape()[last], strides })
    }

    /// The row-major layout of the shape to which both broadcast, and the walk over it.
    fn with_result(layouts: [&Layout; 2]) -> Result<(Layout, Self)> {
        let mut shape = PerAxis::from_slice(layouts[0].shape());
        broadcast_into(&mut shape, layouts[1].shape())?;
        Ok((Layout::row_major(&shape)?, Self::new(layouts, &shape)?))
    }

    /// Visits each element's row-major number and its two positions. The usual strides have loops of
    /// their own, which the compiler can vectorise.
    #[inline(always)]
    fn for_each(mut self, mut visit: impl FnMut(usize, isize, isize)) {
        let (mut run, mut done, len) = (Some(self.first), 0, self.len);
        while let Some([i, j]) = run {
            macro_rules! run {
                ($left:expr, $right:expr) => {
                    for k in 0..len as isize {
                        visit(done + k as usize, i as isize + k * $left, j as isize + k * $right);
                    }
                };
            }
            match self.strides {
                [1, 1] => run!(1, 1),
                [1, 0] => run!(1, 0),
                [left, right] => run!(left, right),
            }
            done += len;
            run = self.others.as_deref_mut().and_then(|[a, b]| Some([a.next()?, b.next()?]));
        }
    }
}
