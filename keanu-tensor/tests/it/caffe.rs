use caffe_blob::DoubleBlob;
use keanu_tensor::Result;
use keanu_tensor::prelude::*;

use crate::counting;

#[test]
fn a_round_trip_through_a_blob_keeps_the_memory() -> Result<()> {
    let tensor = counting([2, 3]).to_double();
    let address = tensor.view().as_ptr();
    let tensor = DoubleTensor::try_from(DoubleBlob::try_from(tensor)?)?;
    assert_eq!((tensor.view().as_ptr(), &tensor), (address, &counting([2, 3]).to_double()));
    Ok(())
}

#[test]
fn any_shape_converts_and_the_two_stay_apart() -> Result<()> {
    for integers in [counting([]), counting([0, 2]), counting([2, 3]).transpose()?] {
        let tensor = integers.to_double();
        let blob = DoubleBlob::try_from(tensor.clone())?;
        let back = DoubleTensor::try_from(&blob)?;
        blob.data_mut()?.fill(9.0);
        assert_eq!([tensor, back], [integers.to_double(), integers.to_double()]);
    }
    Ok(())
}
