//! Overwriting and reordering arrays at random.

use super::{Indexing, Sorting};
use crate::args::resolve_axis;
use crate::error::ResultExt;
use crate::{
    Distribution, DistributionParameter, Error, INDArray, INDArrayMut, NDArrayFactory, NdArray,
    NdViewMut, RealNumber, Replacement, Result, Rng, SignedIndex,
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
        committed(rng, "shuffle", |rng| {
            let len = self.shape()[resolve_axis(axis, self.rank())?];
            self.take(axis, self.backend().permutation::<i64>(len, rng)?)
        })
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

    /// A copy with each lane along `axis` in a random order of its own.
    ///
    /// # Errors
    /// The axis does not exist.
    #[doc(alias = "permuted")]
    fn shuffled_lanes(
        &self,
        axis: impl SignedIndex,
        rng: &mut Rng,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        committed(rng, "shuffled_lanes", |rng| {
            let keys = self.backend().random(self.shape(), i64::MIN..=i64::MAX, rng)?;
            self.take_along_axis(axis, keys.argsort(axis)?)
        })
    }

    /// So many of the slices on `axis`, chosen at random.
    ///
    /// ```
    /// # use nd4j_api::doctest::*;
    /// let (cards, mut rng) = (array![10, 20, 30], Rng::new(1));
    /// assert_eq!(cards.choice(0, 3, Replacement::Without, &mut rng)?.sort(0)?, cards);
    /// let weights = array![0.0, 1.0, 0.0];
    /// assert_eq!(cards.choice_weighted(0, 2, &weights, Replacement::With, &mut rng)?, array![20, 20]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The axis does not exist, or has too few slices.
    #[doc(alias = "sample")]
    fn choice(
        &self,
        axis: impl SignedIndex,
        count: usize,
        replacement: Replacement,
        rng: &mut Rng,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        committed(rng, "choice", |rng| {
            self.take(
                axis,
                rng.choose(self.shape()[resolve_axis(axis, self.rank())?], count, replacement)?,
            )
        })
    }

    /// [`choice`](Self::choice), with each slice as likely as its weight says. They need not add up to 1.
    ///
    /// # Errors
    /// The axis does not exist, there is not one weight for each slice, one is negative or not finite, or too
    /// few are above 0.
    fn choice_weighted(
        &self,
        axis: impl SignedIndex,
        count: usize,
        weights: &impl INDArray<Elem: RealNumber>,
        replacement: Replacement,
        rng: &mut Rng,
    ) -> Result<NdArray<Self::Elem, Self::Backend>> {
        committed(rng, "choice_weighted", |rng| {
            if weights.shape() != [self.shape()[resolve_axis(axis, self.rank())?]] {
                return Err(Error::mismatch(
                    "choice",
                    self.shape(),
                    weights.shape(),
                    "each slice needs one weight",
                ));
            }
            self.take(
                axis,
                rng.choose_by(weights.view().to_parameter()?.into_vec(), count, replacement)?,
            )
        })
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
        let sampler = distribution.sampler().within("fill_random")?;
        let (output, backend) = NdViewMut::of(self).within("fill_random")?.into_output();
        rng.fill(&backend, &sampler, output).map(drop).within("fill_random")
    }
}

impl<A: INDArray> Randomize for A {}

/// Moves `rng` on only if `work` succeeds.
fn committed<R>(
    rng: &mut Rng,
    op: &'static str,
    work: impl FnOnce(&mut Rng) -> Result<R>,
) -> Result<R> {
    let mut next = rng.clone();
    work(&mut next).within(op).inspect(|_| *rng = next)
}
