use keanu_tensor::Result;
use keanu_tensor::prelude::*;

use crate::{counting, refusal};

#[test]
fn sums_products_and_scans() -> Result<()> {
    let mut x = counting([2, 3]) + 1;
    assert_eq!((x.sum(), x.product(), x.min()?, x.max()?), (21, 720, 1, 6));
    assert_eq!(x.sum_axis(..)?, 21.into());
    assert_eq!(x.product_axis(0)?, [4, 10, 18].into());
    assert_eq!(x.to_double().mean_axis(-1)?, [2.0, 5.0].into());
    assert_eq!(x.cum_prod(0)?, [[1, 2, 3], [4, 10, 18]].into());
    assert!(refusal(x.cum_sum_in_place(2)).starts_with("cum_sum_in_place: axis 2"));
    assert_eq!(*x.cum_sum_in_place(1)?, [[1, 3, 6], [4, 9, 15]].into());
    assert!(DoubleTensor::zeros(0)?.average().is_nan());
    Ok(())
}

#[test]
fn positions_of_extremes() -> Result<()> {
    let x = IntegerTensor::from([[3, 9, 9], [8, 1, 2]]);
    assert_eq!((x.arg_max()?, x.arg_min()?, x.transpose()?.arg_max()?), (1, 4, 2));
    assert_eq!((x.arg_max_axis(1)?, x.arg_min_axis(0)?), ([1, 0].into(), [0, 1, 1].into()));
    assert!(refusal(counting([0]).arg_max()).starts_with("arg_max:"));
    Ok(())
}

#[test]
fn nan_is_passed_over_even_beside_infinities() -> Result<()> {
    let (nan, inf) = (f64::NAN, f64::INFINITY);
    let x = DoubleTensor::from([[nan, -inf, -inf], [nan, 4.0, 2.0]]);
    assert_eq!((x.arg_max()?, x.nan_arg_max()?, x.nan_arg_min()?), (0, 4, 1));
    assert_eq!((x.nan_arg_max_axis(1)?, x.nan_arg_min_axis(1)?), ([1, 1].into(), [1, 2].into()));
    let error = refusal(x.nan_arg_max_axis(0));
    assert_eq!(error, "nan_arg_max_axis: shape [2, 3]: there is only NaN to choose from");
    assert!(DoubleTensor::scalar(nan).nan_arg_min().is_err());
    Ok(())
}
