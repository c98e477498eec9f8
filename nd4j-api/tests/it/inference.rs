//! Code that must compile without a type annotation, a turbofish or another import.

use nd4j_api::doctest::{Array, array};
use nd4j_api::prelude::*;

#[test]
fn real_results_of_untyped_literals_need_no_annotation() -> nd4j_api::Result<()> {
    let deviation = array![1.0, 5.0].expr().std(0.0)?;
    let magnitude = array![-3].abs().item()?;
    assert_eq!(format!("{deviation} {magnitude}"), "2 3");
    Ok(())
}
