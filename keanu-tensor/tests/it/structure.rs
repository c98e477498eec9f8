//! Rearranging, picking and joining.

use keanu_tensor::Result;
use keanu_tensor::prelude::*;

use crate::{counting, refusal};

#[test]
fn rearranging() -> Result<()> {
    let x = counting([2, 3, 4]);
    let turned = x.permute([2, 0, 1])?;
    assert_eq!((turned.shape(), turned.strides()), (&[4, 2, 3][..], vec![6, 3, 1]));
    assert_eq!(turned.get_value([3, 1, 2])?, x.get_value([1, 2, 3])?);
    assert_eq!(x.move_axis(-1, 0)?, turned);
    assert_eq!(x.transpose()?, x.swap_axis(1, 2)?);
    assert_eq!(x.expand_dims(1)?.shape(), [2, 1, 3, 4]);
    assert_eq!(x.expand_dims(1)?.squeeze(), x);
    assert_eq!(counting([1, 1]).squeeze().shape(), IntegerTensor::SCALAR_SHAPE);
    assert_eq!(IntegerTensor::ONE_SCALAR.strides(), IntegerTensor::SCALAR_STRIDE);
    assert!(counting([1, 1]).is_length_one() && counting([0, 2]).is_empty());
    assert_eq!(IntegerTensor::arange(0, 24, 1)?, x.reshape(-1)?);
    Ok(())
}

#[test]
fn a_flat_index_is_row_major_in_any_layout() -> Result<()> {
    let mut x = counting([2, 3, 4]).permute([2, 0, 1])?;
    for (i, element) in x.as_flat_array().into_iter().enumerate() {
        assert_eq!(x.get_value([i])?, element);
        x.set_value(i as i32, [i])?;
    }
    assert_eq!(x, counting([4, 2, 3]));
    let error = refusal(x.set_value(0, [24]));
    assert_eq!(error, "set_value: shape [4, 2, 3]: has no element at flat index 24");
    assert!(x.get_value([0, 0]).is_err() && x.get_value([0, usize::MAX, 0]).is_err());
    assert!(counting([0]).get_flattened_view().get_or_scalar(0).is_err());
    Ok(())
}

#[test]
fn picking() -> Result<()> {
    let x = counting([2, 3]);
    assert_eq!(x.slice(s![.., ..;-2])?, [[2, 0], [5, 3]].into());
    assert_eq!(x.slice(s![1, 1])?, x.take([4])?);
    assert_eq!(x.slice_along_dimension(1, 1..3)?, [[1, 4].into(), [2, 5].into()]);
    assert!(x.slice_along_dimension(1, 1..usize::MAX).is_err());
    assert_eq!(x.transpose()?.get(&x.transpose()?.greater_than(1)?)?, [3, 4, 2, 5].into());
    assert!(refusal(x.get(&[true, false].into())).starts_with("get: shapes [2, 3] and [2]"));
    assert_eq!(counting([]).get(&true.into())?, [0].into());
    let patch = IntegerTensor::from([8, 9]);
    assert_eq!(patch.reverse_slice(&x, s![.., 1])?, [[0, 8, 2], [3, 9, 5]].into());
    assert!(patch.reverse_slice(&x, s![1]).is_err());
    Ok(())
}

#[test]
fn splitting_and_joining() -> Result<()> {
    let x = counting([2, 3]);
    assert_eq!(x.split(-1, [1, 3])?, [[[0], [3]].into(), [[1, 2], [4, 5]].into()]);
    assert_eq!(x.split(0, [1])?, [[[0, 1, 2]].into()]);
    for ends in [[2, 1], [1, 4]] {
        assert!(refusal(x.split(1, ends)).starts_with("split: the ends"));
    }
    assert_eq!(refusal(x.split(2, [1])), "split: axis 2 is out of range for rank 2");
    assert_eq!(IntegerTensor::stack(1, &x.slice_along_dimension(1, 0..3)?)?, x);
    assert_eq!(IntegerTensor::stack(0, &[&counting([]), &1.into()])?, counting([2]));
    assert!(refusal(IntegerTensor::concat(0, &[&x, &counting([2, 2])])).starts_with("concat:"));
    assert!(IntegerTensor::concat(0, &Vec::<IntegerTensor>::new()).is_err());
    Ok(())
}

#[test]
fn diagonals_and_triangles() -> Result<()> {
    let x = counting([3, 3]) + 1;
    assert_eq!(x.tri_upper(1)?, [[0, 2, 3], [0, 0, 6], [0, 0, 0]].into());
    assert_eq!(x.tri_lower(1)?, [[0, 0, 0], [4, 0, 0], [7, 8, 0]].into());
    assert_eq!(x.tri_lower(isize::MIN)?, x);
    assert_eq!(x.triangle_part(Triangle::Upper)?, [1, 2, 3, 5, 6, 9].into());
    assert_eq!(x.triangle_part(Triangle::Lower)?, [1, 4, 7, 5, 8, 9].into());

    let batch = counting([2, 3, 3]);
    let round_trip = |triangle| batch.triangle_part(triangle)?.fill_triangular(&[triangle]);
    assert_eq!(round_trip(Triangle::Upper)?, batch.tri_upper(0)?);
    assert_eq!(round_trip(Triangle::Lower)?, batch.tri_lower(0)?);
    assert_eq!(batch.diag_part()?, [[0, 4, 8], [9, 13, 17]].into());
    assert_eq!(batch.diag_part()?.diag_matrix()?, &batch * IntegerTensor::eye(3)?);

    let error = refusal(counting([4]).fill_triangular(&[Triangle::Upper]));
    assert_eq!(error, "fill_triangular: shape [4]: no triangle has 4 elements");
    assert!(counting([2, 3]).triangle_part(Triangle::Upper).is_err() && batch.diag().is_err());
    assert!(counting([0, 1 << 30, 1 << 30]).triangle_part(Triangle::Upper)?.is_empty());
    Ok(())
}
