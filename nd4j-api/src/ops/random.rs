//! Overwriting and reordering arrays at random.

use super::Indexing;
use crate::args::resolve_axis;
use crate::error::ResultExt;
use crate::{
    Distribution, INDArray, INDArrayMut, NDArrayFactory, NdArray, NdViewMut, Result, Rng,
    SignedIndex,
};

/// Shuffles, and random numbers into an array that exists. [`random`](crate::NdArray::random) makes a new one.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (mut a, mut rng) = (Array::zeros([2, 3])?, Rng::new(1));
/// a.row_mut(1)?.fill_random(1.0..2.0, &mut rng)?;
/// assert_eq!(a.floor(), array![[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]]);
/// a.shuffle(0, &mut rng)?;
/// assert_eq!(a.floor().sum_axis(0)?, array![1.0, 1.0, 1.0]);
/// # Ok::<(), Error>(())
/// ```
pub trait Randomize: INDArray {
    /// A copy with the indices of `axis` in the order of a [`permutation`](NdArray::permutation).
    /// Clones of one generator shuffle several arrays alike.
    ///
    /// # Errors
    /// The axis does not exist.
    fn shuffled(
        &self,
        axis: impl SignedIndex,
        rng: &mut Rng,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        let (axis, mut next) = (resolve_axis(axis, self.rank()).within("shuffle")?, rng.clone());
        let order = self.backend().permutation::<i64>(self.shape()[axis], &mut next);
        let shuffled = order.and_then(|order| self.take(axis, order)).within("shuffle")?;
        *rng = next;
        Ok(shuffled)
    }

    /// [`shuffled`](Self::shuffled), in place.
    ///
    /// # Errors
    /// The axis does not exist.
    fn shuffle(&mut self, axis: impl SignedIndex, rng: &mut Rng) -> Result<()>
    where
        Self: INDArrayMut,
    {
        self.make_writable().within("shuffle")?;
        self.assign(self.shuffled(axis, rng)?).within("shuffle")
    }

    /// Overwrites the elements with those that [`random`](crate::NdArray::random) would give.
    ///
    /// # Errors
    /// The distribution's parameters are invalid.
    fn fill_random(
        &mut self,
        distribution: impl Distribution<Self::Elem>,
        rng: &mut Rng,
    ) -> Result<()>
    where
        Self: INDArrayMut,
    {
        let law = distribution.law().within("fill_random")?;
        let (output, backend) = NdViewMut::of(self).within("fill_random")?.into_output();
        rng.fill(&backend, law, output).map(drop).within("fill_random")
    }
}

impl<A: INDArray> Randomize for A {}
