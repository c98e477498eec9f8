//! A program that needs no files, clock or threads, which `cargo xtask check-targets` runs as WebAssembly.

use keanu_tensor::prelude::*;
use keanu_tensor::{Result, set_thread_count};
use nd4j_api::conformance::{Kit, Suite};

fn main() -> Result<()> {
    // Large enough to be shared, were there threads.
    set_thread_count(4);
    let x = Array::<f64>::randn([400, 130], &mut Rng::new(1))?;
    let gram = x.t().matmul(&x)?;
    let weights = Array::linspace(-1.0, 1.0, 130)?;
    assert_close!(gram.cholesky()?.solve(&gram.matmul(&weights)?)?, weights, 1e-9);
    assert_close!(gram.eigh()?.values(), x.svd()?.s().square().sort(0)?, 1e-9);
    assert_eq!(Array::<f64>::ones(1 << 20)?.expr().square().sum()?, 1_048_576.0);

    let mut file = Vec::new();
    x.write_npy_to(&mut file)?;
    assert_eq!(Array::<f64>::read_npy_from(&file[..])?, x);

    let kit = Kit::new(Cpu).types(&[DataType::F32, DataType::I64, DataType::Complex64]);
    Suite::ALL.iter().try_for_each(|&suite| kit.run(suite).map(drop))
}
