//! `keanu-tensor`.

use std::fmt::Display;
use std::hash::Hash;

use keanu_tensor::prelude::*;
use keanu_tensor::{FlattenedView, Result};

use crate::Value;

implements! {
    DoubleTensor, IntegerTensor, BooleanTensor: [Tensor + Value + Eq + Hash + Display];
    DoubleTensor: [NumberTensor + From<f64> + From<Vec<f64>> + FromIterator<f64> + Into<Array<f64>>];
    IntegerTensor: [NumberTensor + From<[[[i32; 1]; 2]; 3]>];
    f64, DoubleTensor, &DoubleTensor, &mut DoubleTensor: [TensorOperand<DoubleTensor>];
    Placeholder<DoubleTensor>: [Value + Eq + Hash];
    FlattenedView<&DoubleTensor>: [Value + Copy];
}

fn squared_distance<T: NumberTensor>(a: &T, b: impl TensorOperand<T>) -> Result<T::Elem> {
    Ok(a.minus(b)?.pow(T::TWO_SCALAR)?.sum())
}

#[test]
fn making_and_reading() -> Result<()> {
    let mut x = IntegerTensor::create([1, 2, 3, 4], [2, 2])?;
    assert_eq!((x.shape(), x.strides(), x.rank(), x.len()), (&[2, 2][..], vec![2, 1], 2, 4));
    assert!(x.is_matrix() && x.has_same_shape_as(&BooleanTensor::trues([2, 2])?));
    x.set_value(9, [0, 1])?.get_flattened_view_mut().set(3, 8)?;
    assert_eq!((x.get_value([1])?, x.get_flattened_view().get_or_scalar(3)?), (9, 8));
    assert_eq!((x.as_flat_array(), x.take([1, 0])?.scalar()?), (vec![1, 9, 3, 8], 3));
    assert_eq!(x.apply(|n| n % 2).as_flat_double_array(), [1.0, 1.0, 1.0, 0.0]);

    assert_eq!(IntegerTensor::zeros([2])? + IntegerTensor::ones([2])?, Tensor::filled(1, [2])?);
    assert_eq!(IntegerTensor::eye(2)?.diag()?, IntegerTensor::vector([1, 1]));
    assert_eq!(DoubleTensor::arange(0.0, 1.5, 0.5)?, DoubleTensor::linspace(0.0, 1.0, 3)?);
    let pending = DoubleTensor::place_holder(DoubleTensor::SCALAR_SHAPE)?;
    assert_eq!(pending.accept(DoubleTensor::scalar(1.0))?, DoubleTensor::ONE_SCALAR);
    Ok(())
}

#[test]
fn rearranging() -> Result<()> {
    let x = IntegerTensor::from([[1, 2, 3], [4, 5, 6]]);
    assert_eq!(x.transpose()?.reshape([2, -1])?, [[1, 4, 2], [5, 3, 6]].into());
    assert_eq!((x.permute([1, 0])?, x.swap_axis(0, 1)?), (x.transpose()?, x.move_axis(0, 1)?));
    assert_eq!(x.slice(s![-1, ..;2])?.expand_dims(0)?.squeeze(), [4, 6].into());
    assert_eq!(IntegerTensor::concat(1, &x.split(1, [1, 3])?)?, x);
    assert_eq!(IntegerTensor::stack(0, &x.slice_along_dimension(0, 0..2)?)?, x.duplicate());
    assert_eq!(x.slice_at(1, 0)?.broadcast([2, 2])?.tri_upper(0)?, [[1, 4], [0, 4]].into());

    let packed = IntegerTensor::from([1, 2, 3]);
    let symmetric = packed.fill_triangular(&[Triangle::Upper, Triangle::Lower])?;
    assert_eq!(symmetric.triangle_part(Triangle::Lower)?, packed);
    assert_eq!(symmetric.diag_part()?.diag_matrix()?, [[1, 0], [0, 3]].into());
    Ok(())
}

#[test]
fn arithmetic() -> Result<()> {
    let mut x = DoubleTensor::from([1.0, 4.0]);
    assert_eq!(x.plus(1.0)?.times(&x)?.div(2.0)?.modulo(7.0)?, (&x + 1.0) * &x / 2.0 % 7.0);
    assert_eq!((x.reverse_minus(5.0)?, x.reverse_div(4.0)?), (5.0 - &x, 4.0 / x.clone()));
    assert_eq!(x.maximum(2.0)?.minimum(3.0)?, x.clamp(2.0, 3.0)?);
    assert_eq!((x.unary_minus().abs(), x.sign()), (-(-&x), [1.0, 1.0].into()));
    assert_eq!((squared_distance(&x, 2.0)?, squared_distance(&x.to_integer(), 0)?), (5.0, 17));
    x.times_in_place(3.0)?.max_in_place(4.0)?.sqrt_in_place().floor_in_place();
    x += 1.0;
    assert_eq!(x, [3.0, 4.0].into());

    assert!(x.log().exp().equals_within_epsilon(&x, 1e-12)?.all_true());
    assert_close!(x.log_gamma().exp().view(), array![2.0, 6.0]);
    assert_close!(x.atan2(0.0)?.cos().log_add_exp(f64::NEG_INFINITY)?.view(), array![1.0, 1.0]);
    assert_eq!((x.log_add_exp2(&x)?, x.safe_log_times(0.0)?), (&x + 1.0, &x * 0.0));
    assert_eq!(DoubleTensor::from([2.5, f64::NAN]).round().replace_nan(4.0)?, x);
    Ok(())
}

#[test]
fn masks() -> Result<()> {
    let x = DoubleTensor::from([1.0, 2.0, 3.0]);
    let inside = x.greater_than(1.0)? & x.less_than_or_equal(2.0)?;
    assert_eq!((!&inside).or(&inside)?, inside.xor(inside.not())?);
    assert_eq!(inside, x.elementwise_equals(2.0)?.and(x.not_nan())?);
    assert_eq!((x.get(&inside)?, inside.any_false()), ([2.0].into(), true));
    assert_eq!(inside.set_if::<DoubleTensor>(&x, 0.0)?, x.keep_where(&inside, 0.0)?);
    assert_eq!(x.set_with_mask(&x.get_less_than_mask(2.0)?, 0.0)?, [0.0, 2.0, 3.0].into());
    assert_eq!(x.less_than(2.0)?.not(), x.greater_than_or_equal(2.0)?);
    assert_eq!(x.get_greater_than_mask(1.0)?, x.not_equal_to(1.0)?.to_integer_mask().to_double());
    assert_eq!(inside.to_double_mask().to_boolean().to_integer_mask(), [0, 1, 0].into());
    Ok(())
}

#[test]
fn reductions_and_linear_algebra() -> Result<()> {
    let a = DoubleTensor::from([[4.0, 2.0], [2.0, 5.0]]);
    assert_eq!(
        (a.sum(), a.product(), a.average(), a.standard_deviation()),
        (13.0, 80.0, 3.25, 1.5)
    );
    assert_eq!((a.max()?, a.min()?, a.arg_max()?, a.nan_arg_min()?), (5.0, 2.0, 3, 1));
    assert_eq!((a.sum_axis(0)?, a.arg_max_axis(1)?), (a.mean_axis(1)? * 2.0, [0, 1].into()));
    assert_eq!((a.product_axis(0)?, a.arg_min_axis(0)?), ([8.0, 10.0].into(), [1, 0].into()));
    assert_eq!((a.nan_arg_max_axis(0)?.to_long(), a.cum_prod(0)?.sum()), (array![0, 1], 24.0));
    assert_eq!(a.cum_sum(1)?, [[4.0, 6.0], [2.0, 7.0]].into());
    assert_close!(a.standardize().get_value([0])?, 0.5);

    let lower = a.cholesky_decomposition()?;
    assert_eq!((lower.matrix_multiply(&lower.transpose()?)?, a.determinant()?), (a.clone(), 16.0));
    assert_eq!(lower.tensor_multiply(&lower, [1], [1])?, a);
    assert_close!(lower.cholesky_inverse()?.view(), a.inverse()?.view());
    Ok(())
}

#[test]
fn arrays_and_expressions() -> Result<()> {
    let mut x = DoubleTensor::from(array![1.0, 5.0]);
    assert_eq!((x.expr() - 3.0).square().sum()?, 8.0);
    x.view_mut().add_in_place(1.0)?;
    assert_eq!(x.into_array(), array![2.0, 6.0]);
    Ok(())
}

#[cfg(feature = "full")]
#[test]
fn blobs_and_serde() -> crate::Checked {
    use keanu_tensor::caffe_blob::DoubleBlob;

    let x = DoubleTensor::from([[1.0, -2.0]]);
    assert_eq!(DoubleTensor::try_from(&DoubleBlob::try_from(x.clone())?)?, x);
    assert_eq!(serde_json::from_str::<DoubleTensor>(&serde_json::to_string(&x)?)?, x);
    Ok(())
}
