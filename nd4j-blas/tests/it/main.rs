//! Every test runs on every provider in the build, against plain loops in double precision.
//!
//! Sizes above 8 are what reach OpenBLAS.

/// Declares a test that calls a generic function for each provider and element type.
macro_rules! for_every_type {
    ($($name:ident),* $(,)?) => {
        mod for_every_type {$(
            #[test]
            fn $name() -> nd4j_blas::Result<()> {
                for &provider in nd4j_blas::providers() {
                    println!("with {provider:?}");
                    fastrand::seed(7);
                    super::$name::<f64>(provider)?;
                    super::$name::<f32>(provider)?;
                    super::$name::<nd4j_blas::Complex64>(provider)?;
                    super::$name::<nd4j_blas::Complex32>(provider)?;
                }
                Ok(())
            }
        )*}
    };
}

mod batches;
mod buffer_util;
mod factors;
mod hard_cases;
mod level1;
mod low_rank;
mod measures;
mod model;
mod placed;
mod products;
mod refusals;
mod scales;
mod threads;
mod unsymmetric;
