//! Threads change neither a result nor an error.

use nd4j_blas::Result;
use nd4j_blas::prelude::*;

use crate::batches::{OPERATIONS, SOLVERS};
use crate::model::{C, Model};

fn on_threads<R: Send>(count: usize, body: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(body)
}

/// Positive definite matrices, as their lower triangles are read.
fn batch(count: usize, n: usize) -> Result<Array<C>> {
    let elements = Model::random::<C>(count * n, n).array::<C>();
    Ok(elements.reshape([count, n, n])?.dup() + Array::eye(n)? * C::from(2.0 * n as f64))
}

#[test]
fn large_factors_have_the_same_bits_on_any_threads() -> Result<()> {
    fastrand::seed(1);
    let general = Model::random::<f32>(150, 150).array::<f32>();
    let definite = &general + Array::eye(150)? * 150.0;
    let results = || -> Result<_> {
        Ok([general.inv()?, definite.cholesky()?.into_lower(), general.qr()?.into_parts().0])
    };
    assert_eq!(on_threads(1, results)?, on_threads(3, results)?);
    Ok(())
}

#[test]
fn a_shared_batch_gives_what_its_matrices_give_alone() -> Result<()> {
    fastrand::seed(2);
    let (a, b) = (batch(70, 3)?, batch(70, 3)?);
    on_threads(3, || {
        for (name, operation) in OPERATIONS {
            let whole = operation(a.using(Portable))?;
            for i in [0, 1, 16, 17, 69] {
                assert_eq!(
                    whole.slice(s![i])?,
                    operation(a.slice(s![i])?.using(Portable))?,
                    "{name}"
                );
            }
        }
        for solve in SOLVERS {
            let whole = solve(a.using(Portable), &b.view())?;
            for i in [0, 1, 16, 17, 69] {
                let alone = solve(a.slice(s![i])?.using(Portable), &b.slice(s![i])?)?;
                assert_eq!(whole.slice(s![i])?, alone);
            }
        }
        Ok(())
    })
}

#[test]
fn a_shared_batch_names_its_first_failure() -> Result<()> {
    fastrand::seed(3);
    for first in [0, 16, 17, 48, 199] {
        let mut a = batch(200, 2)?;
        a.slice_mut(s![first..])?.fill(C::ZERO);
        for result in on_threads(3, || [a.inv(), a.solve(&a), a.cholesky().map(|c| c.into_lower())])
        {
            let error = result.unwrap_err();
            assert_eq!(error.downcast_ref::<LinalgError>().unwrap().batch_index(), [first]);
        }
    }
    Ok(())
}
