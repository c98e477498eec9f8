//! ND4J's activations and distances that are short formulas of other operations.

use super::Views;
use crate::array::check_same_device;
use crate::array::sealed::Readable;
use crate::error::ResultExt;
use crate::untyped::Graph;
use crate::{Axes, Backend, Expr, Float, INDArray, NdArray, Result};

/// A row names the form over all elements and that over some axes, and gives the latter.
macro_rules! measures {
    ($($(#[$doc:meta])* $name:ident $name_axis:ident |$a:ident, $b:ident, $axes:ident| $measure:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// The shapes do not broadcast.
        fn $name(&self, other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>) -> Result<Self::Elem> {
            self.$name_axis(other, ..).and_then(|all| all.item()).within(stringify!($name))
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), ") over the given axes.")]
        ///
        /// # Errors
        /// The shapes do not broadcast, or an axis does not exist or is repeated.
        fn $name_axis(
            &self,
            other: &impl INDArray<Elem = Self::Elem, Backend = Self::Backend>,
            axes: impl Axes + Clone,
        ) -> Result<NdArray<Self::Elem, Self::Backend>> {
            let ($a, $b, $axes) = (self, other, axes);
            $measure.within(stringify!($name_axis))
        }
    )*};
}

/// Scalings and distances of real vectors, none of which overflows in its squares.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let (a, b) = (array![3.0, -4.0], array![3.0, 0.0]);
/// assert_eq!(a.unit_vec(), array![0.6, -0.8]);
/// assert_eq!(a.leaky_relu(0.25), array![3.0, -1.0]);
/// assert_eq!((a.cosine_sim(&b)?, a.euclidean_distance(&b)?), (0.6, 4.0));
/// let points = array![[0.0, 0.0], [3.0, 1.0]];
/// assert_eq!(points.manhattan_distance_axis(&a, 1)?, array![7.0, 5.0]);
/// # Ok::<(), Error>(())
/// ```
pub trait Transforms: INDArray<Elem: Float> {
    /// Each element, times `slope` if it is negative. ND4J's default slope is 0.01.
    #[doc(alias = "leakyRelu")]
    #[track_caller]
    fn leaky_relu(&self, slope: Self::Elem) -> NdArray<Self::Elem, Self::Backend> {
        self.expr().leaky_relu(slope).eval().within("leaky_relu").or_panic()
    }

    /// The elements over their Euclidean norm. All zeros stay as they are.
    #[doc(alias("unitVec", "normalize"))]
    #[track_caller]
    fn unit_vec(&self) -> NdArray<Self::Elem, Self::Backend> {
        self.unit_vec_axis(..).within("unit_vec").or_panic()
    }

    /// [`unit_vec`](Self::unit_vec) over the given axes.
    ///
    /// # Errors
    /// An axis does not exist, or is repeated.
    fn unit_vec_axis(&self, axes: impl Axes) -> Result<NdArray<Self::Elem, Self::Backend>> {
        self.expr()
            .reduce(&axes.to_axes().kept(), &|reducer, values| reducer.unit(values))
            .within("unit_vec_axis")
    }

    measures! {
        /// The cosine of the angle between the two, from -1 to 1, or NaN if either is all zeros.
        #[doc(alias("cosineSim", "cosine_similarity"))]
        cosine_sim cosine_sim_axis |a, b, axes| cosine(a, b, axes);

        /// The square root of the summed squared differences.
        #[doc(alias("euclideanDistance", "distance2"))]
        euclidean_distance euclidean_distance_axis
        |a, b, axes| (a.expr() - b.view()).vector_norm_axis(axes, 2.0);

        /// The summed magnitudes of the differences.
        #[doc(alias("manhattanDistance", "distance1"))]
        manhattan_distance manhattan_distance_axis
        |a, b, axes| (a.expr() - b.view()).vector_norm_axis(axes, 1.0);
    }
}

impl<A: INDArray<Elem: Float>> Transforms for A {}

fn cosine<T: Float, B: Backend>(
    a: &impl INDArray<Elem = T, Backend = B>,
    b: &impl INDArray<Elem = T, Backend = B>,
    axes: impl Axes,
) -> Result<NdArray<T, B>> {
    check_same_device(a.backend(), b.backend())?;
    let shape = crate::broadcast_shapes(&[a.shape(), b.shape()])?;
    let (a, b) = (a.broadcast_to(&shape)?, b.broadcast_to(&shape)?);
    a.expr().reduce(&axes.to_axes(), &|reducer, a| {
        reducer.cosine([a, Graph::from(b.raw_input()).widened()])
    })
}

impl<T: Float, B: Backend> Expr<'_, T, B> {
    /// Each value, times `slope` if it is negative.
    pub fn leaky_relu(self, slope: T) -> Self {
        self.clone().less(T::ZERO).select(self.clone() * slope, self)
    }
}
