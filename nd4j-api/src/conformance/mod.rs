//! Tests any backend against the [`Reference`](crate::backend::Reference) kernels.
//!
//! One call of [`conformance_tests!`](crate::conformance_tests) gives a crate a `#[test]` for each
//! [`Suite`]. A [`Kit`] runs the same suites from a program, or for only some element types.
//!
//! Cases are seeded, and awkward on purpose: empty arrays and rank 0; reversed, permuted, gapped and
//! broadcast layouts; lengths around vector widths and thread cut-offs; NaN and integer extremes.
//! Where the order of operations could matter, the values are chosen so that every order is exact.

mod composites;
mod draws;
mod fourier;
mod hooks;
mod indexing;
mod lanes;
mod maps;
mod networks;
mod reductions;
mod sample;
mod tolerance;
mod trial;

use nd4j_buffer::DataType;

use self::trial::Trial;
use crate::{Backend, Result};

macro_rules! suites {
    ($($(#[$doc:meta])* $suite:ident $test:ident $run:path;)*) => {
        /// A group of cases.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Suite {
            $($(#[$doc])* $suite,)*
        }

        impl Suite {
            /// Every suite.
            pub const ALL: &[Self] = &[$(Self::$suite),*];

            fn run(self, trial: &mut Trial<'_>) -> Result<()> {
                match self { $(Self::$suite => $run(trial),)* }
            }
        }

        #[doc(hidden)]
        #[macro_export]
        macro_rules! conformance_test_functions {
            () => {$(
                #[test]
                fn $test() {
                    run($crate::conformance::Suite::$suite);
                }
            )*};
        }
    };
}

suites! {
    /// Copies between every pair of layouts, which must leave the gaps of a destination alone.
    Copies copies maps::copies;
    /// Each elementwise function but the special ones, on each type that it accepts, special values included.
    Functions functions maps::functions;
    /// Conversions between each pair of types.
    Casts casts maps::casts;
    /// Fused programs over broadcast operands: into new arrays, into views and in place.
    Programs programs maps::programs;
    /// Every reduction over every choice of axes, fused with a program and not.
    Reductions reductions reductions::reductions;
    /// The accuracy of long sums, along the fast axis and the slow one.
    LongSums long_sums reductions::long_sums;
    /// Batched matrix products.
    Products products reductions::products;
    /// Running sums, products and extremes along each axis.
    Scans scans lanes::scans;
    /// Stable sorts, their positions and their first few, and searches in sorted values.
    Sorts sorts lanes::sorts;
    /// Reading by index arrays.
    Gathers gathers indexing::gathers;
    /// Writing and adding by index arrays that repeat, and finding where a mask holds.
    Scatters scatters indexing::scatters;
    /// Random draws, which must agree bit for bit.
    Draws draws draws::draws;
    /// Fourier transforms: real and complex, both ways, cut and padded.
    Fft fft fourier::transforms;
    /// Each kernel that [`Backend::DIRECT`] offers, at short lengths and at long ones.
    Hooks hooks hooks::hooks;
    /// Counts, variances, norms, `logsumexp` and softmax, beside their lowerings.
    Composites composites composites::composites;
    /// Several results from one pass, reductions of rows within one, and reductions of segments.
    Fusions fusions composites::fusions;
    /// The functions from [`MapOp::Gamma`](crate::backend::MapOp::Gamma) on, and `betainc`.
    SpecialFunctions special_functions maps::special_functions;
    /// Draws whose parameters are arrays, which must agree bit for bit.
    Samples samples draws::samples;
    /// Tallies and partitions, beside their lowerings.
    Ranks ranks lanes::ranks;
    /// Widening products, linear layers, convolutions, pools, normalisation and attention, beside their lowerings.
    Networks networks networks::networks;
}

/// Makes a module with a `#[test]` for each [`Suite`](crate::conformance::Suite), on the backend that
/// an expression gives.
///
/// ```
/// nd4j_api::conformance_tests!(reference, nd4j_api::backend::Reference);
/// ```
#[macro_export]
macro_rules! conformance_tests {
    ($module:ident, $backend:expr $(,)?) => {
        #[cfg(test)]
        mod $module {
            #[allow(unused_imports)]
            use super::*;

            fn run(suite: $crate::conformance::Suite) {
                $crate::conformance::Kit::new($backend).run(suite).unwrap();
            }

            $crate::conformance_test_functions!();
        }
    };
}

/// Runs suites on one backend.
///
/// ```
/// use nd4j_api::DataType;
/// use nd4j_api::backend::{Reference, strict};
/// use nd4j_api::conformance::{Kit, Suite};
///
/// let kit = Kit::new(Reference).types(&[DataType::F32, DataType::I8]);
/// // In strict mode, declining a case fails it.
/// assert_eq!(strict(|| kit.run(Suite::Casts))?, 4);
/// # Ok::<(), nd4j_api::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kit<B> {
    backend: B,
    types: Vec<DataType>,
    seed: u64,
}

impl<B: Backend> Kit<B> {
    /// A kit for every element type.
    pub fn new(backend: B) -> Self {
        Self { backend, types: DataType::ALL.to_vec(), seed: 0 }
    }

    /// Keeps only the cases whose operands have these types.
    #[must_use]
    pub fn types(self, types: &[DataType]) -> Self {
        Self { types: types.to_vec(), ..self }
    }

    /// Draws other values and layouts.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs one suite, and gives the number of its cases.
    ///
    /// # Errors
    /// A case failed. The text gives its operation, its operands and the first wrong element.
    pub fn run(&self, suite: Suite) -> Result<usize> {
        let mut trial = Trial::new(&self.backend, &self.types, self.seed);
        suite.run(&mut trial)?;
        self.backend.synchronize()?;
        Ok(trial.cases())
    }
}
