//! Tensors that are drawn at random, and tensors as the parameters of a draw.

use nd4j_cpu::backend::Reference;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Distribution, DistributionParameter, Shape};

use crate::{DoubleTensor, IntegerTensor, Tensor};

impl DoubleTensor {
    /// Draws from any [`Distribution`]. Its parameters may be tensors, which broadcast to `shape`.
    ///
    /// ```
    /// use keanu_tensor::prelude::*;
    ///
    /// let (mut rng, shapes) = (Rng::new(1), DoubleTensor::from([2.0, 300.0]));
    /// let rates = DoubleTensor::random([2], Gamma { shape: &shapes, scale: 1.0 }, &mut rng)?;
    /// let counts = DoubleTensor::random([1000, 2], Poisson(&rates), &mut rng)?;
    /// assert_close!(counts.view().mean_axis(0)?, rates.view(), 0.1);
    /// # Ok::<(), keanu_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// A parameter is invalid or does not broadcast to the shape, or that is too large to allocate.
    #[doc(alias("KeanuRandom", "nextGamma", "nextGaussian", "nextPoisson", "sample"))]
    pub fn random(
        shape: impl Shape,
        distribution: impl Distribution<f64>,
        rng: &mut Rng,
    ) -> Result<Self> {
        Array::random(shape, distribution, rng).map(Self::from)
    }
}

macro_rules! parameters {
    ($($tensor:ty: $type:ty),*) => {$(
        impl DistributionParameter<$type> for $tensor {
            fn to_parameter(&self) -> Result<NdArray<f64, Reference>> {
                self.view().to_parameter()
            }
        }
    )*};
}
// A number of trials may be a count that was itself drawn.
parameters!(DoubleTensor: f64, &DoubleTensor: f64, DoubleTensor: i64, &DoubleTensor: i64, IntegerTensor: i64, &IntegerTensor: i64);
