use nd4j_blas::prelude::*;

use crate::{noise, refused};

const INF: f64 = f64::INFINITY;

fn by_definition<T: Number>(a: &Array<T>, b: &Array<T>) -> Array<T> {
    let (mut sums, b) = (vec![T::ZERO; a.len() + b.len() - 1], b.to_vec());
    for (i, x) in a.iter().enumerate() {
        sums[i..].iter_mut().zip(&b).for_each(|(sum, &y)| *sum = sum.plus(x * y));
    }
    sums.into()
}

#[test]
fn a_convolution_is_its_definition_on_both_sides_of_the_transform() -> Result<()> {
    for (m, n) in [(1, 1), (5, 9), (3000, 65), (600, 256), (600, 257), (300, 301)] {
        let (a, b) = (noise(&[m], 1), noise(&[n], 2));
        let (full, reach) = (by_definition(&a, &b), m.min(n) - 1);
        let middle = |start: usize, len: usize| full.slice(s![start..start + len]);
        for (mode, want) in [
            (ConvolveMode::Full, full.view()),
            (ConvolveMode::Same, middle(reach / 2, m.max(n))?),
            (ConvolveMode::Valid, middle(reach, m.max(n) - reach)?),
        ] {
            let got = a.flip(0)?.dup().flip(0)?.convolve(&b, mode)?;
            assert!(
                got.shape() == want.shape() && got.allclose(&want, 0.0, 1e-12)?,
                "{m} by {n}, {mode:?}"
            );
        }
    }
    let z = noise(&[300], 3).cast::<Complex64>() * Complex64::new(0.6, 0.8) + Complex64::I;
    let want = by_definition(&z, &z.flip(0)?.conj());
    assert!(z.correlate(&z, ConvolveMode::Full)?.allclose(&want, 0.0, 1e-11)?);
    let whole = (noise(&[300], 4) * 1e8).cast::<i64>();
    assert_eq!(whole.convolve(&whole, ConvolveMode::Full)?, by_definition(&whole, &whole));
    // NumPy keeps the later of two central results only here.
    assert_eq!(
        array![1, 2].correlate(&array![1, 10, 100], ConvolveMode::Same)?,
        array![210, 21, 2]
    );
    Ok(())
}

#[test]
fn an_infinity_spoils_only_the_sums_that_it_is_in() -> Result<()> {
    for taps in [3, 300] {
        let (mut a, b) = (Array::<f64>::ones(700)?, Array::ones(taps)?);
        a[5] = INF;
        assert_eq!(a.convolve(&b, ConvolveMode::Full)?, by_definition(&a, &b));
        let (a, b) = (Array::ones(700)?, a.slice(s![4..4 + taps])?.dup());
        assert_eq!(a.convolve(&b, ConvolveMode::Full)?, by_definition(&a, &b));
    }
    Ok(())
}

#[test]
fn curves_take_degenerate_samples() -> Result<()> {
    let (xs, ys) = (array![0.0, 1.0, 1.0, 2.0], array![0.0, 2.0, 10.0, INF]);
    assert_eq!(
        array![-INF, 0.5, 1.0, 1.5, INF].interp(&xs, &ys)?,
        array![0.0, 1.0, 10.0, INF, INF]
    );
    assert!(array![f64::NAN].interp(&xs, &ys)?.is_nan().all());
    assert_eq!(xs.interp(&array![5.0], &array![7.0])?, Array::full(4, 7.0)?);
    assert_eq!(array![1.0, 4.0].gradient(0, 2.0)?, array![1.5, 1.5]);
    assert_eq!(Array::<f64>::ones([2, 1])?.trapezoid(1, 1.0)?, array![0.0, 0.0]);
    assert_eq!(Array::<f64>::ones([2, 0])?.trapezoid(1, 1.0)?, array![0.0, 0.0]);
    assert_eq!(array![3.0].polyval(&ys)?, Array::full(4, 3.0)?);
    assert_eq!(Array::<f64>::zeros(0)?.polyval(&ys)?, Array::zeros(4)?);
    Ok(())
}

#[test]
fn a_fit_recovers_its_polynomial_at_any_scale() -> Result<()> {
    for scale in [1e-30, 1.0, 1e30_f64] {
        let (unit, want) = (Array::linspace(-1.0, 2.0, 30)?, array![2.0, -3.0, 0.5, 7.0]);
        let got = polyfit(&(&unit * scale), &want.polyval(&unit)?, 3)?;
        assert_close!(got * array![scale.powi(3), scale.powi(2), scale, 1.0], want, 1e-11);
    }
    let lines = polyfit(&array![0.0, 1.0], &array![[1.0, 5.0], [3.0, 4.0]], 1)?;
    assert_close!(lines, array![[2.0, -1.0], [1.0, 5.0]], 1e-14);
    Ok(())
}

#[test]
fn exponentials_of_hard_matrices() -> Result<()> {
    let e = f64::exp;
    // Its series cancels, and its eigenvalues are -1 and -17.
    let want =
        array![[-2.0, 1.5], [-4.0, 3.0]] * e(-1.0) + array![[3.0, -1.5], [4.0, -2.0]] * e(-17.0);
    assert_close!(array![[-49.0, 24.0], [-64.0, 31.0]].expm()?, want, 1e-12);
    // Its norm asks for many squarings that it does not need.
    let want = array![[e(1.0), 1e8 * 1_f64.sinh()], [0.0, e(-1.0)]];
    assert_close!(array![[1.0, 1e8], [0.0, -1.0]].expm()?, want, 1e-14);
    let batch = array![0.0, 1e-3, 5.3, 5.4, -300.0];
    assert_close!(batch.reshape([5, 1, 1])?.expm()?.reshape(5)?, batch.exp(), 1e-12);
    assert_close!(array![[Complex64::I]].expm()?, array![[Complex64::I.exp()]], 1e-15);
    // mpmath's value, from which SciPy's differs by 4e-13.
    let dense = array![[319.0, 406.0, 135.0], [487.0, 45.0, 511.0], [189.0, 397.0, 502.0]] / 256.0;
    assert_close!(dense.expm()?.slice(s![0, ..1])?, array![14.640_541_313_454_065], 1e-14);
    Ok(())
}

#[test]
fn a_chain_is_the_product_in_any_order() -> Result<()> {
    let factors = Vec::from_iter([30, 35, 15, 5, 10, 20].windows(2).map(|sides| noise(sides, 5)));
    let want = factors[1..].iter().try_fold(factors[0].clone(), |all, next| all.matmul(next))?;
    assert!(multi_dot(&factors)?.allclose(&want, 0.0, 1e-10)?);
    let (v, a) = (array![1.0, 2.0], array![[1.0, 2.0], [3.0, 4.0]]);
    assert_eq!(multi_dot([&v, &a, &a, &v])?, Array::scalar(145.0));
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    let (v, none) = (array![1.0, 3.0, 2.0], Array::<f64>::zeros(0).unwrap());
    refused(v.interp(&v, &v), &["interp:", "2 follows 3"]);
    refused(v.convolve(&none, ConvolveMode::Full), &["convolve:", "[0]", "empty"]);
    refused(array![1.0].gradient(0, 1.0), &["gradient:", "fewer than 2"]);
    refused(v.trapezoid(0, array![1.0, 2.0]), &["trapezoid:", "[3]", "[2]"]);
    refused(polyfit(&v, &none, 1), &["polyfit:", "[3]", "[0]"]);
    refused(polyfit(&v, &v, usize::MAX), &["polyfit:"]);
    refused(array![[INF]].expm(), &["expm:", "infinity"]);
    refused(array![[1.0, 2.0]].expm(), &["expm:", "[1, 2]"]);
    refused(multi_dot([&v, &none]), &["multi_dot:", "3 and 0"]);
}
