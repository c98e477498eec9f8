use keanu_tensor::Result;
use keanu_tensor::prelude::*;

use crate::{assert_near, counting, refusal};

#[test]
fn a_batch_of_covariances() -> Result<()> {
    let mut rng = Rng::new(3);
    for n in [1, 2, 5, 12] {
        let root = DoubleTensor::from(Array::random([2, 3, n, n], -0.5..0.5, &mut rng)?);
        let identity = DoubleTensor::eye(n)?.broadcast(root.shape())?;
        let covariance = root.matrix_multiply(&root.transpose()?)? + &identity;
        let lower = covariance.cholesky_decomposition()?;
        assert_eq!(lower.tri_lower(0)?, lower);
        assert_near(&lower.matrix_multiply(&lower.transpose()?)?, covariance.clone());
        assert_near(&covariance.inverse()?.matrix_multiply(&covariance)?, identity);
        assert_near(&lower.cholesky_inverse()?, covariance.inverse()?);
        let log_determinant = 2.0 * lower.diag_part()?.log().sum_axis(-1)?;
        assert_near(&covariance.matrix_determinant()?.log(), log_determinant);
    }
    Ok(())
}

#[test]
fn one_singular_matrix_in_a_batch() -> Result<()> {
    let batch = DoubleTensor::from([[[2.0, 0.0], [0.0, 3.0]], [[1.0, 0.0], [1.0, 0.0]]]);
    assert_eq!(batch.matrix_determinant()?.abs(), [6.0, 0.0].into());
    assert!(refusal(batch.inverse()).starts_with("inverse: matrix [1] of the batch is singular"));
    assert!(refusal(batch.cholesky_decomposition()).contains("not positive definite"));
    assert!(refusal(batch.cholesky_inverse()).starts_with("cholesky_inverse: matrix [1]"));
    assert!(refusal(batch.determinant()).contains("matrix_determinant"));
    Ok(())
}

#[test]
fn a_badly_scaled_matrix_is_not_singular() -> Result<()> {
    let scales = DoubleTensor::from([2.0_f64.powi(-40), 2.0_f64.powi(40)]);
    assert_eq!(scales.diag()?.inverse()?, scales.reciprocal().diag()?);
    Ok(())
}

#[test]
fn what_is_not_a_square_matrix_is_refused() {
    for x in [counting([]), counting([1]), counting([2, 3]), counting([3, 2])] {
        let x = x.to_double() + 1.0;
        assert!(x.inverse().is_err() && x.determinant().is_err());
        assert!(x.cholesky_decomposition().is_err() && x.cholesky_inverse().is_err());
        assert!(x.matrix_multiply(&x).is_err());
    }
}

#[test]
fn integer_products_broadcast_and_contract() -> Result<()> {
    let (batch, column) = (counting([2, 1, 2]), IntegerTensor::from([[1], [10]]));
    assert_eq!(batch.matrix_multiply(&column)?, [[[10]], [[32]]].into());
    assert_eq!(batch.tensor_multiply(&column, [0, 1], [0, 1])?, [20, 31].into());
    assert_eq!(counting([2]).tensor_multiply(&3.into(), (), ())?, [0, 3].into());
    Ok(())
}
