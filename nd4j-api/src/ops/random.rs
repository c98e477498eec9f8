//! Overwriting arrays at random.

use crate::error::ResultExt;
use crate::{Distribution, INDArrayMut, NdViewMut, Result, Rng};

/// Random numbers into an array that exists. [`random`](crate::NdArray::random) makes a new one.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (mut a, mut rng) = (Array::zeros([2, 3])?, Rng::new(1));
/// a.row_mut(1)?.fill_random(1.0..2.0, &mut rng)?;
/// assert_eq!(a.floor(), array![[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]]);
/// # Ok::<(), Error>(())
/// ```
pub trait Randomize: INDArrayMut {
    /// Overwrites the elements with those that [`random`](crate::NdArray::random) would give.
    ///
    /// # Errors
    /// The distribution's parameters are invalid.
    fn fill_random(
        &mut self,
        distribution: impl Distribution<Self::Elem>,
        rng: &mut Rng,
    ) -> Result<()> {
        let law = distribution.law().within("fill_random")?;
        let (output, backend) = NdViewMut::of(self).within("fill_random")?.into_output();
        rng.fill(&backend, law, output).map(drop).within("fill_random")
    }
}

impl<A: INDArrayMut> Randomize for A {}
