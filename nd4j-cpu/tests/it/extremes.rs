//! Views so large, by broadcasting, that counting their elements or bytes overflows.

use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

#[test]
fn a_product_whose_terms_cannot_be_counted_is_refused() -> Result<()> {
    let (a, b) = (Array::<f32>::zeros([4, 64])?, Array::<f32>::ones([4, 1, 1])?);
    let a = a.slice(s![..;-1, ..1])?.broadcast_to([4, 1 << 60])?;
    let b = b.broadcast_to([4, 1 << 60, 1])?;
    for product in [a.matmul(&b), b.mt()?.matmul(&a.t())] {
        let error = product.unwrap_err().to_string();
        assert!(error.starts_with("matmul: ") && error.ends_with("elements overflows"), "{error}");
    }
    Ok(())
}

#[test]
fn what_cannot_be_stored_is_refused() -> Result<()> {
    let one = Array::<f64>::ones([1, 1])?;
    for shape in [[1, 1 << 62], [1 << 62, 1], [1 << 31, 1 << 31], [3, 1 << 59]] {
        let (huge, axis) = (one.broadcast_to(shape)?, usize::from(shape[1] > 1));
        let results = [
            huge.try_add(&huge),
            huge.try_mul(one.broadcast_to([4, 1, 1])?),
            huge.sort(axis),
            huge.cumsum(axis),
            huge.tile([4, 4]),
            huge.repeat(0, 4),
            huge.pad([(1, 1)], PadMode::Edge),
            huge.kron(&huge),
            huge.outer(&huge),
            huge.tril(0),
            huge.roll(axis, 1),
            concat(axis, [&huge; 4]),
            stack(0, [&huge; 4]),
            huge.expand_dims(0)?.take(0, [0; 8]),
            huge.rfft(axis).map(|spectrum| spectrum.abs()),
        ];
        for (i, result) in results.iter().enumerate() {
            assert!(result.is_err(), "operation {i} of {shape:?}");
        }
    }
    Ok(())
}
