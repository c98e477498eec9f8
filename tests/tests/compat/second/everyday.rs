//! Statistics, special functions and distributions.

use keanu_tensor::{DoubleTensor, Tensor};
use nd4j_blas::DistributionParameter;
use nd4j_blas::prelude::*;

use crate::{Plain, Value};

implements! {
    ConvolveMode, Metric, ClosedSide, QuantileMethod, Replacement: [Plain];
    Gamma<f64, f64>, Beta<f64, f64>, Exponential<f64>, StudentT<f64>: [Value + Copy + PartialEq];
    Poisson<f64>, Binomial<i64, f64>: [Value + Copy + PartialEq];
    f64, Array<f64>, &ArrayView<'_, f64>, DoubleTensor: [DistributionParameter<f64>];
}

const NAN: f64 = f64::NAN;

#[test]
fn order_statistics() -> Result<()> {
    let (v, gappy) = (array![4.0, 1.0, 2.0, 3.0], array![4.0, NAN, 1.0, 2.0, 3.0]);
    assert_eq!(
        [v.median()?, v.quantile(0.5)?, gappy.nanmedian()?, gappy.nanquantile(0.5)?],
        [2.5; 4]
    );
    assert_eq!(
        (v.median_axis(0)?, v.quantile_axis(0, 0.5)?),
        (gappy.nanmedian_axis(0)?, gappy.nanquantile_axis(0, 0.5)?)
    );
    use QuantileMethod::*;
    for (method, wanted) in
        [(Linear, 1.75), (Lower, 1.0), (Higher, 2.0), (Nearest, 2.0), (Midpoint, 1.5)]
    {
        assert_eq!(v.quantiles(0, [0.25], method)?, array![wanted]);
        assert_eq!(gappy.nanquantiles(0, [0.25], method)?, array![wanted]);
    }
    assert_eq!((v.partition(0, 1)?[[1]], v.argpartition(0, 1)?[[1]]), (2.0, 2));
    assert_eq!(array![[2, 1, 0], [0, 1, 0]].lexsort()?, array![2, 0, 1]);

    let (a, b) = (array![2, 1], array![2, 3]);
    assert_eq!((a.union1d(&b)?, a.intersect1d(&b)?), (array![1, 2, 3], array![2]));
    assert_eq!((a.setdiff1d(&b)?, a.setxor1d(&b)?), (array![1], array![1, 3]));
    Ok(())
}

#[test]
fn missing_values() -> Result<()> {
    let v = array![1.0, NAN, 5.0];
    macro_rules! both {
        ($($whole:ident $along:ident($($arg:expr)?) $wanted:literal;)*) => {$(
            assert_eq!((v.$whole($($arg)?)?, v.$along(0 $(, $arg)?)?.item()?), ($wanted, $wanted));
        )*};
    }
    both! {
        nansum nansum_axis() 6.0; nanprod nanprod_axis() 5.0; nanmean nanmean_axis() 3.0;
        nanvar nanvar_axis(0.0) 4.0; nanstd nanstd_axis(0.0) 2.0;
        nanmin nanmin_axis() 1.0; nanmax nanmax_axis() 5.0;
        nanargmin nanargmin_axis() 0; nanargmax nanargmax_axis() 2;
    }
    assert_eq!((v.nancumsum(0)?, v.nancumprod(0)?), (array![1.0, 1.0, 6.0], array![1.0, 1.0, 5.0]));
    assert_eq!(v.nan_to_num(0.0, 9.0, -9.0), v.expr().nan_to_num(0.0, 9.0, -9.0).eval()?);
    Ok(())
}

#[test]
fn tables() -> Result<()> {
    let (a, weights) = (array![[1.0, 10.0], [3.0, 6.0], [5.0, 2.0]], array![2.0, 1.0, 1.0]);
    assert_eq!((a.ptp()?, a.ptp_axis(0)?), (9.0, array![4.0, 8.0]));
    assert_eq!(
        (a.column(0)?.average(&weights)?, a.average_axis(0, &weights)?),
        (2.5, array![2.5, 7.0])
    );
    assert_close!(a.cov(0, 1.0)?, array![[4.0, -8.0], [-8.0, 16.0]]);
    assert_close!(a.corrcoef(0)?, array![[1.0, -1.0], [-1.0, 1.0]]);
    assert_eq!(a.sum_by_group([0, 0, 0], 1)?, a.mean_by_group([0, 0, 0], 1)? * 3.0);

    let x = array![0.0, 0.5, 1.0, 3.5, 4.0];
    assert_eq!(x.histogram(2)?, x.histogram(&array![0.0, 2.0, 4.0])?);
    assert_eq!(x.histogram2d(&x, 2, (1, 0.0..=3.0))?.0, array![[3], [0]]);
    assert_eq!(
        x.digitize(&array![1.0], ClosedSide::Left)?
            - x.digitize(&array![1.0], ClosedSide::Right)?,
        array![0, 0, 1, 0, 0]
    );
    assert_eq!(array![3, 0, 3].bincount(5)?, array![1, 0, 0, 2, 0]);
    assert_eq!(ravel_multi_index(&array![1, 5].unravel_index([2, 3])?, [2, 3])?, array![1, 5]);
    assert_eq!(array![1, 2].delete(0, [0])?.insert(0, [1], 7)?, array![2, 7]);
    Ok(())
}

#[test]
fn curves_and_distances() -> Result<()> {
    let (x, y) = (array![0.0, 1.0, 3.0], array![0.0, 2.0, 18.0]);
    assert_eq!((array![2.0].interp(&x, &y)?, y.trapezoid(0, 0.5)?.item()?), (array![10.0], 5.5));
    assert_close!(y.gradient(0, &x)?, array![2.0, 4.0, 8.0]);
    assert_close!(polyfit(&x, &y, 2)?.polyval(&x)? + 1.0, &y + 1.0);
    let taps = array![1.0, -1.0];
    assert_eq!(x.convolve(&taps, ConvolveMode::Full)?, array![0.0, 1.0, 2.0, -3.0]);
    assert_eq!(x.convolve(&taps, ConvolveMode::Same)?, array![0.0, 1.0, 2.0]);
    assert_eq!(x.correlate(&taps, ConvolveMode::Valid)?, array![-1.0, -2.0]);

    use Metric::*;
    for (metric, wanted) in [
        (Euclidean, 5.0),
        (SquaredEuclidean, 25.0),
        (Manhattan, 7.0),
        (Chebyshev, 4.0),
        (Cosine, 1.0),
    ] {
        assert_close!(array![[3.0, 0.0]].cdist(&array![[0.0, 4.0]], metric)?, array![[wanted]]);
    }
    let step = array![[0.0, 1.0], [0.0, 0.0]].expm()?;
    assert_close!(multi_dot([&step, &step, &step])?, array![[1.0, 3.0], [0.0, 1.0]]);
    Ok(())
}

/// The values are SciPy's.
#[test]
fn special_functions() -> Result<()> {
    let (x, mut out) = (array![0.25], array![0.0]);
    macro_rules! four_forms {
        ($($name:ident $into:ident $in_place:ident($($other:expr)?) $wanted:literal;)*) => {$(
            let mut y = x.clone();
            x.$into($($other,)? &mut out)?;
            four_forms!(@call y, $name, $in_place $(, $other)?);
            assert_eq!((&x.expr().$name($($other)?).eval()?, &y), (&out, &out));
            assert_close!(y, array![$wanted], 1e-9);
        )*};
        (@call $y:ident, $name:ident, $in_place:ident) => {
            $y.$in_place();
            assert_eq!(x.$name(), $y);
        };
        (@call $y:ident, $name:ident, $in_place:ident, $other:expr) => {
            $y.$in_place($other)?;
            assert_eq!(x.$name($other)?, $y);
        };
    }
    four_forms! {
        gamma gamma_into gamma_in_place() 3.6256099082;
        erfinv erfinv_into erfinv_in_place() 0.22531205501;
        erfcx erfcx_into erfcx_in_place() 0.77034654773;
        ndtr ndtr_into ndtr_in_place() 0.59870632568;
        log_ndtr log_ndtr_into log_ndtr_in_place() -0.51298407541;
        ndtri ndtri_into ndtri_in_place() -0.6744897502;
        logit logit_into logit_in_place() -1.0986122887;
        i0 i0_into i0_in_place() 1.0156861412;
        i1 i1_into i1_in_place() 0.12597910895;
        i0e i0e_into i0e_in_place() 0.79101716214;
        i1e i1e_into i1e_in_place() 0.098112628697;
        xlogy xlogy_into xlogy_in_place(1.5) 0.10136627703;
        xlog1py xlog1py_into xlog1py_in_place(1.5) 0.22907268297;
        betaln betaln_into betaln_in_place(1.5) 1.2516414081;
        gammainc gammainc_into gammainc_in_place(1.5) 0.96658355584;
        gammaincc gammaincc_into gammaincc_in_place(1.5) 0.033416444159;
    }
    assert_close!(array![2.0].betainc(1.0, &x)?, array![0.0625]);
    assert_close!(array![2.0].expr().betainc(1.0, &x).eval()?, array![0.0625]);
    Ok(())
}

/// A seed's stream is part of the interface: these are what the second release drew.
#[test]
fn distributions() -> Result<()> {
    let rng = &mut Rng::new(7);
    let reals: [f64; 4] = [
        rng.sample(Gamma { shape: 2.5, scale: 2.0 }),
        rng.sample(Beta { a: 0.5, b: 3.0 }),
        rng.sample(Exponential { scale: 2.0 }),
        rng.sample(StudentT(4.0)),
    ];
    let (mean, covariance) = (array![0.0, 1.0], array![[2.0, 1.0], [1.0, 2.0]]);
    let pair = Array::<f64>::random(2, MultivariateNormal { mean, covariance }, rng)?;
    let counts = [
        Array::<i64>::random(2, Poisson(array![3.5, 900.0]), rng)?,
        Array::random(2, Binomial { trials: array![9_i64, 900], p: 0.3 }, rng)?,
        Array::random(2, Multinomial { trials: 50_i64, p: array![0.2, 0.8] }, rng)?,
    ];
    let v = array![0_i64, 1, 2, 3];
    let picks = [
        v.shuffled_lanes(0, rng)?,
        v.choice(0, 3, Replacement::With, rng)?,
        v.choice_weighted(0, 3, &array![1.0, 0.0, 2.0, 3.0], Replacement::Without, rng)?,
    ];
    let first =
        array![1.4859882817332217, 0.06657250176681836, 9.546440999476147, 0.9376200837189665];
    assert_close!(Array::from(reals), first);
    assert_close!(pair, array![3.8454692782933755, 1.3086622441788476]);
    assert_eq!(concat(0, &counts)?, array![3, 897, 3, 299, 9, 41]);
    assert_eq!(concat(0, &picks)?, array![0, 3, 1, 2, 0, 0, 3, 2, 0, 3]);

    let tensor = DoubleTensor::random([2], Exponential { scale: 2.0 }, &mut Rng::new(1))?;
    assert_eq!(
        tensor.as_flat_array(),
        Array::random(2, Exponential { scale: 2.0 }, &mut Rng::new(1))?.to_vec()
    );
    Ok(())
}
