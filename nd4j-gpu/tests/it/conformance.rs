use nd4j_api::conformance::{Kit, Suite};
use nd4j_gpu::backend::strict;
use nd4j_gpu::{DataType, Gpu, Result};

use crate::on_gpu;

const ALL: &[DataType] = DataType::ALL;

/// PoCL takes over a second to compile each kernel with barriers, so those suites get one type of each kind. The
/// example `gpu_check` runs them on all.
const SAMPLE: &[DataType] =
    &[DataType::Bool, DataType::I8, DataType::U64, DataType::F32, DataType::Complex32];

fn is_testable(gpu: &Gpu, suite: Suite, dtype: DataType) -> bool {
    let needs_subnormals =
        suite == Suite::Functions && dtype.real().is_float() && dtype.real() != DataType::F64;
    if needs_subnormals && !gpu.has_subnormals() {
        println!(
            "skipped: the suite Functions on floats of 32 bits or fewer, whose cases have subnormals, which {gpu:?} lacks"
        );
        return false;
    }
    gpu.has_f64() || dtype.real() != DataType::F64
}

macro_rules! on_the_device {
    ($($test:ident $suite:ident $types:ident;)*) => {
        const NATIVE: &[Suite] = &[$(Suite::$suite),*];
        $(
            #[test]
            fn $test() -> Result<()> {
                on_gpu(|gpu| {
                    let usable = |dtype: &DataType| is_testable(gpu, Suite::$suite, *dtype);
                    let types: Vec<_> = $types.iter().copied().filter(usable).collect();
                    assert!(strict(|| Kit::new(gpu.clone()).types(&types).run(Suite::$suite))? > 0);
                    Ok(())
                })
            }
        )*
    };
}
on_the_device! {
    casts Casts ALL;
    copies Copies ALL;
    draws Draws ALL;
    functions Functions ALL;
    gathers Gathers ALL;
    long_sums LongSums ALL;
    products Products ALL;
    programs Programs ALL;
    reductions Reductions SAMPLE;
    scans Scans SAMPLE;
    scatters Scatters ALL;
    sorts Sorts ALL;
}

#[test]
fn the_rest_is_lowered_or_falls_back() -> Result<()> {
    on_gpu(|gpu| {
        let kit = Kit::new(gpu.clone()).types(&[DataType::Complex32, DataType::I16]);
        Suite::ALL
            .iter()
            .filter(|suite| !NATIVE.contains(suite))
            .try_for_each(|&suite| kit.run(suite).map(drop))
    })
}
