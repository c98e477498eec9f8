//! Blobs as variables.

use nd4j_autodiff::caffe_blob::Blob;
use nd4j_autodiff::prelude::*;

use crate::refusal;

#[test]
fn gradients_add_up_in_the_diff() -> Result<()> {
    let blob = Blob::from_array(array![[1.0_f32, 2.0], [3.0, 4.0]])?;
    let (first, second) = (Var::from_blob(&blob)?, Var::from_blob(&blob)?);
    assert_eq!(first.value().as_ptr(), blob.data()?.as_ptr());
    let loss = (first.t() * array![1.0, 10.0] + second.square()).sum();
    blob.data_mut()?.fill(0.0);
    loss.backward()?;
    assert_eq!(blob.diff()?.dup(), array![[3.0, 5.0], [16.0, 18.0]]);
    first.sum().backward()?;
    assert_eq!(blob.diff()?.dup(), array![[4.0, 6.0], [17.0, 19.0]]);
    Ok(())
}

#[test]
fn a_pass_that_fails_changes_no_diff() -> Result<()> {
    let (free, busy) = (Blob::from_array(array![1.0])?, Blob::from_array(array![2.0])?);
    let (a, b) = (Var::from_blob(&free)?, Var::from_blob(&busy)?);
    assert!(refusal((b.trigamma() + &a).backward()).contains("no derivative"));
    let reading = busy.diff()?;
    assert!(refusal((&a * &b).backward()).contains("read"));
    assert_eq!((free.asum_diff()?, reading.sum()), (0.0, 0.0));
    Ok(())
}
