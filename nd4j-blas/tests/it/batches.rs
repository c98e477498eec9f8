//! A batch gives what each of its matrices gives alone.

use nd4j_blas::prelude::*;
use nd4j_blas::{Result, Using, providers};

use crate::model::{C, Model, random};

type Operation = fn(Using<'_, C>) -> Result<Array<C>>;

/// Everything that takes one square matrix, by name.
pub(crate) const OPERATIONS: [(&str, Operation); 27] = [
    ("cholesky", |a| Ok(a.cholesky()?.into_lower())),
    ("cholesky", |a| a.cholesky()?.inv()),
    ("cholesky", |a| Ok(a.cholesky()?.rcond()?.cast())),
    ("lu", |a| a.lu()?.lower()),
    ("lu", |a| a.lu()?.upper()),
    ("lu", |a| Ok(a.lu()?.permutation()?.cast())),
    ("lu", |a| Ok(a.lu()?.rcond()?.cast())),
    ("qr", |a| Ok(a.qr()?.into_parts().0)),
    ("qr_full", |a| Ok(a.qr_full()?.into_parts().1)),
    ("svd", |a| Ok(a.svd()?.into_parts().0)),
    ("svd_full", |a| Ok(a.svd_full()?.into_parts().2)),
    ("svdvals", |a| Ok(a.svdvals()?.cast())),
    ("eigh", |a| Ok(a.eigh()?.into_parts().1)),
    ("eigvalsh", |a| Ok(a.eigvalsh()?.cast())),
    ("eig", |a| Ok(a.eig()?.into_parts().1)),
    ("eigvals", |a| a.eigvals()),
    ("inv", |a| a.inv()),
    ("pinv", |a| a.pinv()),
    ("matrix_rank", |a| Ok(a.matrix_rank()?.cast())),
    ("matrix_power", |a| a.matrix_power(-3)),
    ("matrix_norm", |a| Ok(a.matrix_norm(MatrixNorm::Nuclear)?.cast())),
    ("cond", |a| Ok(a.cond(MatrixNorm::One)?.cast())),
    ("cond", |a| Ok(a.cond(MatrixNorm::Two)?.cast())),
    // From here on, NaN propagates.
    ("det", |a| a.det()),
    ("slogdet", |a| Ok(a.slogdet()?.1.cast())),
    ("matrix_norm", |a| Ok(a.matrix_norm(MatrixNorm::Frobenius)?.cast())),
    ("matrix_norm", |a| Ok(a.matrix_norm(MatrixNorm::NegativeOne)?.cast())),
];

type Solver = fn(Using<'_, C>, &ArrayView<'_, C>) -> Result<Array<C>>;

pub(crate) const SOLVERS: [Solver; 6] = [
    |a, b| a.solve(b),
    |a, b| a.lstsq(b),
    |a, b| a.cholesky()?.solve(b),
    |a, b| a.qr()?.solve(b),
    |a, b| a.eigh()?.solve(b),
    |a, b| a.solve_triangular(b, Triangle::Lower, Diagonal::Stored),
];

fn random_array(shape: &[usize]) -> Result<Array<C>> {
    Array::from_vec(shape, (0..shape.iter().product()).map(|_| random()).collect())
}

fn definite(batch: [usize; 2], n: usize) -> Result<Array<C>> {
    let root = random_array(&[batch[0], batch[1], n, n])?;
    Ok(root.matmul(&root.hermitian()?)? + Array::eye(n)?)
}

#[track_caller]
fn assert_near(got: ArrayView<'_, C>, want: &Array<C>) {
    assert_eq!(got.shape(), want.shape());
    let [got, want] =
        [got.to_vec(), want.to_vec()].map(|elements| Model::of(&Array::from(elements)));
    got.assert_near::<C>(&want, 1e3);
}

#[test]
fn each_matrix_is_its_own() -> Result<()> {
    fastrand::seed(1);
    for (&provider, n) in providers().iter().flat_map(|provider| [(provider, 3), (provider, 9)]) {
        let stored = definite([3, 2], n)?;
        let batch = stored.swap_axes(0, 1)?.flip(1)?;
        for (_, operation) in OPERATIONS {
            let whole = operation(batch.using(provider))?;
            for (i, j) in [(0, 0), (0, 2), (1, 1)] {
                assert_near(
                    whole.slice(s![i, j])?,
                    &operation(batch.slice(s![i, j])?.using(provider))?,
                );
            }
        }
    }
    Ok(())
}

#[test]
fn right_hand_sides_broadcast() -> Result<()> {
    fastrand::seed(2);
    let (a, b, vector) =
        (definite([2, 1], 9)?, random_array(&[4, 1, 3, 9, 2])?, random_array(&[9])?);
    for (&provider, solve) in
        providers().iter().flat_map(|provider| SOLVERS.map(|solve| (provider, solve)))
    {
        let alone = |i: usize, b| solve(a.slice(s![i, 0])?.using(provider), &b);
        let x = solve(a.using(provider), &b.view())?;
        assert_eq!(x.shape(), [4, 2, 3, 9, 2]);
        for (h, i, j) in [(0, 0, 0), (3, 1, 0), (1, 0, 2), (2, 1, 1)] {
            assert_near(x.slice(s![h, i, j])?, &alone(i, b.slice(s![h, 0, j])?)?);
        }
        assert_near(
            solve(a.using(provider), &vector.view())?.slice(s![1, 0])?,
            &alone(1, vector.view())?,
        );
    }
    Ok(())
}

#[test]
fn empty_matrices_have_numpys_answers() -> Result<()> {
    for &provider in providers() {
        let zeros = |shape: &[usize]| Array::<C>::zeros(shape);
        for (name, operation) in OPERATIONS {
            assert_eq!(operation(zeros(&[0, 9, 9])?.using(provider))?.shape()[0], 0, "{name}");
            match operation(zeros(&[2, 0, 0])?.using(provider)) {
                Ok(result) => assert_eq!(result.shape()[0], 2, "{name}"),
                Err(error) => {
                    assert!(error.to_string().contains("an empty matrix has no"), "{error}")
                }
            }
        }
        for solve in SOLVERS {
            assert_eq!(
                solve(zeros(&[0, 0])?.using(provider), &zeros(&[0, 12])?.view())?.shape(),
                [0, 12]
            );
            assert_eq!(
                solve(Array::eye(12)?.using(provider), &zeros(&[12, 0])?.view())?.shape(),
                [12, 0]
            );
        }
        assert_eq!(zeros(&[0, 0])?.using(provider).det()?.item()?, C::ONE);

        let (tall, wide) = (zeros(&[12, 0])?, zeros(&[0, 12])?);
        let (tall, wide, identity) = (tall.using(provider), wide.using(provider), Array::eye(12)?);
        assert_eq!(
            [tall.qr_full()?.q(), tall.svd_full()?.u(), wide.svd_full()?.vh()],
            [&identity; 3]
        );
        assert_eq!((wide.qr()?.r().shape(), wide.pinv()?.shape()), (&[0, 12][..], &[12, 0][..]));
        assert_eq!(tall.lu()?.permutation()?, Array::arange(0, 12, 1)?);
        assert_eq!(wide.lstsq(&zeros(&[0])?)?, zeros(&[12])?);
        assert_eq!(
            (tall.matrix_rank()?.item()?, tall.matrix_norm(MatrixNorm::Two)?.item()?),
            (0, 0.0)
        );
    }
    Ok(())
}

/// Up to order 4, well-behaved matrices are inverted in another way than the rest.
#[test]
fn a_tiny_inverse_does_not_depend_on_its_batch() -> Result<()> {
    for n in 1..=5 {
        let mut batch = Array::<f64>::randn([1100, n, n], &mut Rng::new(1))?;
        let before = batch.inv()?;
        assert!((batch.matmul(&before)? - Array::eye(n)?).abs().max()? < 1e-9);
        batch.slice_mut(s![7, 0])?.mul_in_place(1e200)?;
        let mut after = batch.inv()?;
        assert_eq!(after.slice(s![8..])?, before.slice(s![8..])?);
        after.slice_mut(s![7, .., 0])?.mul_in_place(1e200)?;
        assert_close!(after.slice(s![7])?, before.slice(s![7])?, 1e-9);
        for bad in [0.0, f64::NAN, f64::INFINITY] {
            batch.slice_mut(s![1050, -1])?.fill(bad);
            assert!(batch.inv().unwrap_err().to_string().contains("[1050]"), "{bad}");
        }
    }
    Ok(())
}
