//! An array whose rows are spread over the ranks.

mod files;
mod statistics;

use std::ops::Range;
use std::rc::Rc;

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::collectives::with_rows;
use crate::{Communicator, Reduction};

/// An array of which each rank holds some rows, in the ranks' order. A rank may hold none.
///
/// The accessors, [`map`](Self::map) and [`zip_map`](Self::zip_map) are local. Every other method is
/// [collective](Communicator), and an [`Array`] that it returns has the same bits on every rank.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sharded<T: Element> {
    local: Array<T>,
    /// Where each rank's rows start, and then their number.
    starts: Rc<[usize]>,
    ranks: Communicator,
}

impl<T: Element> Sharded<T> {
    /// The array of which `local` is this rank's rows. Nothing is copied.
    ///
    /// # Errors
    /// The ranks disagree on the other axes, or there are no axes.
    pub fn from_local(ranks: &Communicator, local: Array<T>) -> Result<Self> {
        let starts = ranks.starts("from_local", T::DTYPE, local.shape())?.into();
        Ok(Self { local, starts, ranks: ranks.clone() })
    }

    /// Spreads evenly the array that `whole` makes or lends on `root`.
    ///
    /// # Errors
    /// As for [`Communicator::scatter`].
    pub fn scatter<A: CpuArray<T>>(
        ranks: &Communicator,
        root: usize,
        whole: impl FnOnce() -> Result<A>,
    ) -> Result<Self> {
        Self::from_local(ranks, ranks.scatter(root, whole)?)
    }

    /// The shape of the whole array.
    pub fn shape(&self) -> Vec<usize> {
        with_rows(self.local.shape(), self.starts[self.ranks.size()])
    }

    /// Which of the whole array's rows this rank holds.
    #[doc(alias = "offset")]
    pub fn local_rows(&self) -> Range<usize> {
        self.ranks.own(&self.starts)
    }

    /// This rank's rows. [`Communicator::gather`] joins them.
    pub fn local(&self) -> &Array<T> {
        &self.local
    }

    /// This rank's rows, to be written.
    pub fn local_mut(&mut self) -> ArrayViewMut<'_, T> {
        self.local.view_mut()
    }

    /// This rank's rows, without a copy.
    pub fn into_local(self) -> Array<T> {
        self.local
    }

    /// The ranks that hold it.
    pub fn communicator(&self) -> &Communicator {
        &self.ranks
    }

    /// The array whose rows `work` computes from these: anything elementwise, fused, or within rows.
    ///
    /// # Errors
    /// `work` fails, or changes the number of rows. Other ranks learn of it at their next collective.
    pub fn map<U: Element>(
        &self,
        work: impl FnOnce(&Array<T>) -> Result<Array<U>>,
    ) -> Result<Sharded<U>> {
        let local = work(&self.local)?;
        if local.shape().first() != self.local.shape().first() {
            let rule = "the rows must stay: `from_local` takes any number";
            return Err(Error::mismatch("map", self.local.shape(), local.shape(), rule));
        }
        Ok(Sharded { local, starts: self.starts.clone(), ranks: self.ranks.clone() })
    }

    /// [`map`](Self::map) over the same rows of two arrays.
    ///
    /// # Errors
    /// As there, or the two are not sharded alike.
    pub fn zip_map<U: Element, V: Element>(
        &self,
        other: &Sharded<U>,
        work: impl FnOnce(&Array<T>, &Array<U>) -> Result<Array<V>>,
    ) -> Result<Sharded<V>> {
        self.check_alike("zip_map", other)?;
        self.map(|own| work(own, &other.local))
    }

    fn check_alike<U: Element>(&self, op: &'static str, other: &Sharded<U>) -> Result<()> {
        if !self.ranks.is_same(&other.ranks) {
            return Err(Error::argument(op, "the arrays have different communicators"));
        }
        if self.starts != other.starts {
            let text = format!("the shards' bounds are {:?} and {:?}", self.starts, other.starts);
            return Err(Error::argument(op, text));
        }
        Ok(())
    }

    /// The product with a matrix or a vector of which every rank has a copy. Only the shapes are compared.
    ///
    /// # Errors
    /// The ranks disagree, either is of another rank, or the inner sizes differ.
    pub fn matmul(&self, replicated: &impl CpuArray<T>) -> Result<Self>
    where
        T: Number,
    {
        let (left, right) = (self.shape(), replicated.shape());
        let product = match left.len() >= 2 && right.len() <= 2 {
            true => self.map(|rows| rows.matmul(replicated)),
            false => Err(Error::mismatch(
                "matmul",
                &left,
                right,
                "this is not matrices by a matrix or a vector",
            )),
        };
        self.ranks
            .agree_on("matmul", product.map(|product| (product, format!("{left:?} by {right:?}"))))
    }

    /// `selfᵀ other`, for matrices or vectors that are sharded alike.
    ///
    /// # Errors
    /// The ranks disagree, the two are not sharded alike, or either has more than two axes.
    #[doc(alias = "gram")]
    pub fn t_matmul(&self, other: &Self) -> Result<Array<T>>
    where
        T: Number,
    {
        const OP: &str = "t_matmul";
        let (x, y) = (&self.local, &other.local);
        let checked = self.check_alike(OP, other).and_then(|()| match x.rank().max(y.rank()) {
            ..=2 => Ok(()),
            _ => Err(Error::mismatch(
                OP,
                &self.shape(),
                &other.shape(),
                "these are not matrices or vectors",
            )),
        });
        if T::DTYPE.is_half() {
            // A rank's part may be out of the range that the total is in.
            let part = checked
                .and_then(|()| x.t().expr().cast::<f32>().eval()?.matmul(&y.expr().cast().eval()?));
            return self.ranks.combine(OP, part, Reduction::Sum)?.expr().cast().eval();
        }
        self.ranks.combine(OP, checked.and_then(|()| x.t().matmul(y)), Reduction::Sum)
    }
}
