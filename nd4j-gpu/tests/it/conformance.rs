use nd4j_api::conformance::{Kit, Suite};
use nd4j_gpu::backend::strict;
use nd4j_gpu::{DataType, Result};

use crate::on_gpu;

const ALL: &[DataType] = DataType::ALL;

/// PoCL takes over a second to compile each reduction, so that suite gets one type of each kind. The
/// example `gpu_check` runs it on all of them.
const SAMPLE: &[DataType] = &[DataType::Bool, DataType::I8, DataType::U64, DataType::F32];

macro_rules! on_the_device {
    ($($test:ident $suite:ident $types:ident;)*) => {
        const NATIVE: &[Suite] = &[$(Suite::$suite),*];
        $(
            #[test]
            fn $test() -> Result<()> {
                on_gpu(|gpu| {
                    let usable = |dtype: &DataType| !dtype.is_complex() && (gpu.has_f64() || *dtype != DataType::F64);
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
}

#[test]
fn the_rest_falls_back() -> Result<()> {
    on_gpu(|gpu| {
        for suite in Suite::ALL {
            let types: &[_] = if NATIVE.contains(suite) {
                &[DataType::Complex32]
            } else {
                &[DataType::Complex32, DataType::I16]
            };
            Kit::new(gpu.clone()).types(types).run(*suite)?;
        }
        Ok(())
    })
}
