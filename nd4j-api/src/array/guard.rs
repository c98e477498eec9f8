//! Views that hold a lock, for containers that share an array between several owners.

use std::marker::PhantomData;
use std::sync::Arc;

use nd4j_buffer::Element;

use super::{INDArray, NdArray, NdView, NdViewMut, sealed};
use crate::backend::{Input, Storage};
use crate::{Backend, Result};

impl<T: Element, B: Backend> NdArray<T, B> {
    /// A view that owns this array and `guard`. The guard is dropped after the array, when the last
    /// view, iterator or expression made from the result is.
    pub fn into_guarded_view(self, guard: impl Send + Sync + 'static) -> NdView<'static, T, B> {
        let (owned, backend) = self.into_owned();
        // SAFETY: the storage goes wherever the handle does.
        let (input, storage) = unsafe { owned.into_parts() };
        NdView::keeping(input, Storage::holding((storage, guard)), backend)
    }
}

/// An [`NdViewMut`] that owns what it borrows from, such as a lock, and releases it when dropped.
///
/// It is an [`INDArrayMut`](super::INDArrayMut), so every operation applies to it.
///
/// ```
/// # use nd4j_api::doctest::*;
/// use nd4j_api::NdGuard;
///
/// let mut a = array![[1, 2], [3, 4]];
/// let mut row = NdGuard::new(&mut a, |a| a.row_mut(1))?;
/// row *= 10;
/// drop(row);
/// assert_eq!(a, array![[1, 2], [30, 40]]);
/// # Ok::<(), Error>(())
/// ```
///
/// No view outlives its guard:
///
/// ```compile_fail,E0505
/// # use nd4j_api::doctest::*;
/// let mut guard = nd4j_api::NdGuard::new(array![1, 2], |a| Ok(a.view_mut())).unwrap();
/// let mut view = guard.view_mut();
/// drop(guard);
/// view.fill(0);
/// ```
pub struct NdGuard<'a, T, B> {
    /// Writable elements that `_owner` lends to this guard alone.
    input: Input<'a>,
    backend: B,
    /// Never cloned or read. A `Box` would claim its contents anew each time that it moved.
    _owner: Arc<dyn Send + Sync + 'a>,
    element: PhantomData<&'a mut T>,
}

// SAFETY: it is an `NdViewMut` beside an owner that is `Send` and `Sync`.
unsafe impl<T: Send, B: Send> Send for NdGuard<'_, T, B> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, B: Sync> Sync for NdGuard<'_, T, B> {}

impl<'a, T: Element, B: Backend> NdGuard<'a, T, B> {
    /// Keeps `owner`, and stands for the view of it that `view` makes.
    ///
    /// # Errors
    /// `view` fails.
    pub fn new<G: Send + Sync + 'a>(
        owner: G,
        view: impl FnOnce(&mut G) -> Result<NdViewMut<'_, T, B>>,
    ) -> Result<Self> {
        let mut owner = Arc::new(owner);
        let view = view(Arc::get_mut(&mut owner).expect("the owner is not shared"))?;
        let backend = view.backend().clone();
        // SAFETY: this prolongs the view's borrow of the owner, which stays where it is, untouched,
        // until the guard is dropped. The handle is lent only for as long as the guard is borrowed.
        let input = unsafe { sealed::Readable::raw_input(&view).clone().unbound() };
        drop(view);
        Ok(Self { input, backend, _owner: owner, element: PhantomData })
    }
}

impl<T, B> sealed::Readable for NdGuard<'_, T, B> {
    #[inline]
    fn raw_input(&self) -> &Input<'_> {
        &self.input
    }
}

impl<T, B> sealed::Writable for NdGuard<'_, T, B> {
    #[inline]
    fn make_writable(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<T: Element, B: Backend> INDArray for NdGuard<'_, T, B> {
    type Elem = T;
    type Backend = B;

    #[inline]
    fn backend(&self) -> &B {
        &self.backend
    }
}
