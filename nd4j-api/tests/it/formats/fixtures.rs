//! Files that release 0.1.0 wrote. They never change, and every release must open them.

use nd4j_api::io::nd4j::read_buffer_from;
use nd4j_api::io::npz::Npz;
use nd4j_api::io::safetensors::SafeTensors;

use super::*;

pub(super) fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/0.1.0/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_first_releases_files_open() -> Result<()> {
    let weights = array![[0.1, -2.5, 3e10], [4.0, f64::INFINITY, 6e-7]];
    let labels = array![1_u64, u64::MAX];
    assert_eq!(Array::<f64>::read_npy(fixture("weights.npy"))?, weights);
    assert_eq!(Array::<f64>::read_nd4j(fixture("weights.bin"))?, weights);
    assert_eq!(Array::<f64>::read_nd4j_text(fixture("weights.txt"))?, weights);
    assert_eq!(Array::<f64>::read_table(fixture("weights.csv"))?, weights);
    assert_eq!(read_buffer_from(std::fs::File::open(fixture("labels.buffer"))?)?, [1, u64::MAX]);

    let npz = Npz::open(fixture("both.npz"))?;
    assert_eq!(npz.read::<Array<f64>>("weights")?, weights);
    assert_eq!(npz.read::<Array<u64>>("labels")?, labels);
    let tensors = SafeTensors::open(fixture("both.safetensors"))?;
    assert_eq!(tensors.read::<Array<f64>>("weights")?, weights);
    assert_eq!(tensors.read::<Array<u64>>("labels")?, labels);
    assert_eq!(tensors.metadata()["release"], "0.1.0");
    Ok(())
}
