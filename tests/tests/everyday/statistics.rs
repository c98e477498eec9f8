use nd4j_blas::prelude::*;
use nd4j_tests::Opaque;

use crate::{noise, refused};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;

/// Orders that defeat a careless choice of pivots.
fn patterns(len: usize) -> [Array<f64>; 6] {
    let rule =
        |value: fn(usize, usize) -> usize| Array::from_iter((0..len).map(|i| value(i, len) as f64));
    [
        noise(&[len], 1),
        rule(|i, _| i),
        rule(|_, _| 7),
        rule(|i, _| i % 2),
        rule(|i, len| i.min(len - i)),
        rule(|i, _| if i % 64 == 0 { 0 } else { i }),
    ]
}

#[test]
fn selection_finds_what_a_sort_does() -> Result<()> {
    for values in [1, 2, 17, 129, 1000, 150_001].into_iter().flat_map(patterns) {
        let (sorted, last) = (values.sort(0)?, values.len() - 1);
        let fractions = [0.0, 0.001, 0.3, 0.5, 1.0];
        let ranks = fractions.map(|q| (q * last as f64) as usize);
        assert_eq!(values.quantiles(0, fractions, QuantileMethod::Lower)?, sorted.take(0, ranks)?);
        assert_eq!(values.median()?, (sorted[last / 2] + sorted[last.div_ceil(2)]) / 2.0);

        let (k, split) = (last / 3, values.partition(0, last / 3)?);
        assert_eq!(
            [split.slice(s![..k + 1])?.max()?, split[k], split.slice(s![k..])?.min()?],
            [sorted[k]; 3]
        );
        assert_eq!(split.sort(0)?, sorted);
        assert_eq!(values[values.argpartition(0, k)?[k] as usize], sorted[k]);

        let mut spoilt = values.clone();
        spoilt[k] = -NAN;
        assert!(spoilt.median()?.is_nan());
    }
    Ok(())
}

#[test]
fn quantiles_take_any_axes_and_the_ends_of_the_range() -> Result<()> {
    let a = noise(&[3, 4, 5], 2);
    let each = (0..4).map(|j| a.slice(s![.., j])?.quantile(0.3)).collect::<Result<Vec<_>>>()?;
    assert_eq!(a.quantile_axis(Keep([0, 2]), 0.3)?, Array::from_vec([1, 4, 1], each)?);
    assert_eq!(a.nanquantile_axis([2, 0], 0.3)?, a.quantile_axis([0, 2], 0.3)?);
    assert_eq!(a.slice(s![..0])?.median_axis(1)?.shape(), [0, 5]);
    assert_eq!(array![-f64::MAX, f64::MAX].median()?, 0.0);
    assert_eq!(array![f64::MAX, f64::MAX].median()?, f64::MAX);
    assert_eq!(
        array![1.0, INF].quantiles(0, [0.0, 0.5], QuantileMethod::Linear)?,
        array![1.0, INF]
    );
    Ok(())
}

#[test]
fn missing_values_are_left_out_of_long_columns() -> Result<()> {
    let mut a = noise(&[700, 130], 3);
    a.replace_where(noise(&[700, 130], 4).greater(1.0)?, NAN)?;
    a.column_mut(5)?.fill(NAN);
    let (means, spreads, medians) =
        (a.nanmean_axis(0)?, a.nanstd_axis(0, 1.0)?, a.nanmedian_axis(0)?);
    assert!(means[5].is_nan() && spreads[5].is_nan() && medians[5].is_nan());
    for j in [0, 4, 129] {
        let known = a.column(j)?.masked_select(!a.column(j)?.is_nan())?;
        assert_close!(
            array![means[j], spreads[j], medians[j]],
            array![known.mean(), known.std(1.0), known.median()?],
            1e-12
        );
    }
    assert_close!(
        a.t().dup().nanmean_axis(1)?.nan_to_num(9.0, 0.0, 0.0),
        means.nan_to_num(9.0, 0.0, 0.0),
        1e-12
    );
    assert_eq!(array![f64::MAX, NAN, f64::MAX].nanmean()?, f64::MAX);
    assert_eq!((array![NAN, -INF].nanmax()?, array![NAN, -INF].nanargmax()?), (-INF, 1));
    assert_eq!(array![2.0, NAN, 3.0].nancumprod(0)?, array![2.0, 2.0, 6.0]);
    Ok(())
}

#[test]
fn a_value_on_an_edge_is_in_the_bin_that_the_edges_say() -> Result<()> {
    fn check<T: Float>(bins: usize, low: f64, high: f64) -> Result<()> {
        let bins = (bins, T::of(low)..=T::of(high));
        let (_, edges) = Array::<T>::zeros(0)?.histogram(bins.clone())?;
        let beside = |by: f64| &edges * (T::ONE + T::EPSILON * T::of(by));
        let values =
            concat(0, [beside(0.0), beside(1.0), beside(-1.0), array![T::NAN, T::INFINITY]])?;
        let (mut counts, listed) = (vec![0; bins.0], edges.to_vec());
        for value in values.iter().filter(|value| bins.1.contains(value)) {
            counts[listed[..bins.0].partition_point(|&edge| edge <= value) - 1] += 1;
        }
        assert_eq!(values.histogram(bins)?.0.to_vec(), counts);
        assert_eq!(values.histogram(&edges)?.0.to_vec(), counts);
        Ok(())
    }
    for (bins, low, high) in
        [(1, 0.0, 1.0), (10, -0.3, 0.7), (977, 0.1, 33.3), (9000, -1.0, 2.0), (50, 1e6, 1e6 + 1.0)]
    {
        check::<f64>(bins, low, high)?;
        check::<f32>(bins, low, high)?;
    }
    assert_eq!(array![3.0, 3.0].histogram(2)?, (array![0, 2], array![2.5, 3.0, 3.5]));
    Ok(())
}

#[test]
fn counts_of_many_values_agree_with_each_other() -> Result<()> {
    let [x, y] = [5, 6].map(|seed| noise(&[300, 500], seed));
    let (both, rows, columns) = x.t().histogram2d(&y.t(), (7, -1.0..=1.0), 5)?;
    assert_eq!(both.sum_axis(1)?, x.histogram(&rows)?.0);
    let inside = x.abs().less_equal(1.0)?;
    assert_eq!(both.sum_axis(0)?, y.masked_select(inside)?.histogram(&columns)?.0);
    let labels = x.reshape(-1)?.digitize(&rows, ClosedSide::Left)?;
    assert_eq!(labels.bincount(0)?.slice(s![1..-1])?, both.sum_axis(1)?);
    assert_eq!(Array::ones(labels.len())?.sum_by_group(&labels, 12)?, labels.bincount(12)?);
    assert_eq!(array![2.0, 0.5].digitize(&array![3.0, 2.0, 1.0], ClosedSide::Right)?, array![2, 3]);
    Ok(())
}

#[test]
fn covariances_lose_nothing_far_from_the_origin() -> Result<()> {
    let near = (noise(&[5000, 5], 7) * 64.0).round();
    assert_close!((&near + 1e12).cov(0, 1.0)?, near.t().cov(1, 1.0)?, 1e-9);
    let constant = hstack([near.view(), Array::full([5000, 1], 0.1)?.view()])?.corrcoef(0)?;
    assert!(constant.row(5)?.is_nan().all() && constant.slice(s![..5, ..5])?.is_finite().all());
    assert_close!((&near * 1e200).corrcoef(0)?, near.corrcoef(0)?, 1e-12);
    Ok(())
}

#[test]
fn distances_are_those_of_the_differences_at_any_shape() -> Result<()> {
    for [m, n, coordinates] in [[3, 40, 0], [3, 40, 1], [40, 3, 16], [37, 70, 35], [3, 4, 100]] {
        let (a, b) = (noise(&[m, coordinates], 8) + 1e9, noise(&[n, coordinates], 9) + 1e9);
        let gaps = (&a.slice(s![.., NewAxis])? - &b).abs();
        assert_close!(a.cdist(&b, Metric::Euclidean)?, gaps.vector_norm_axis(2, 2.0)?, 1e-14);
        assert_close!(a.cdist(&b, Metric::Manhattan)?, gaps.sum_axis(2)?, 1e-14);
        assert_eq!(a.cdist(&b, Metric::Chebyshev)?, gaps.vector_norm_axis(2, INF)?);
    }
    let angle = array![[1.0, 0.0]].cdist(&array![[1.0, 1e-10]], Metric::Cosine)?;
    assert_close!(angle * 1e20, array![[0.5]], 1e-12);
    Ok(())
}

#[test]
fn a_backend_of_the_first_release_has_them_all() -> Result<()> {
    fn all<B: Backend>(a: NdArray<f64, B>) -> Result<Vec<Array<f64>>> {
        let (row, mut rng) = (a.row(0)?, Rng::new(1));
        let results = [
            a.median_axis(0)?,
            a.partition(1, 2)?.column(2)?.dup(),
            a.nanmean_axis(0)?,
            a.histogram(4)?.0.cast(),
            a.cov(0, 1.0)?,
            a.cdist(&a, Metric::Euclidean)?,
            a.mean_by_group([0, 1, 1, 0, 2], 0)?,
            row.convolve(&a.column(1)?, ConvolveMode::Same)?,
            a.interp(&row.sort(0)?, &row)?,
            a.gradient(0, 0.5)?.insert(0, [1], 2.0)?.delete(1, [0])?,
            row.setxor1d(&a.column(0)?)?,
            a.abs().betainc(2.0, 0.3)?.ndtri(),
            a.backend().random([2, 6], Gamma { shape: row.abs(), scale: 1.0 }, &mut rng)?,
        ];
        results.iter().map(|it| it.to_backend(&Cpu)).collect()
    }
    let a = noise(&[5, 6], 10);
    for (there, here) in all(a.to_backend(&Opaque::default())?)?.iter().zip(all(a)?) {
        assert_close!(there, here, 1e-12);
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    let (v, empty) = (array![1.0, 2.0, 3.0], Array::<f64>::zeros([0, 2]).unwrap());
    refused(v.quantile(1.5), &["quantile:", "1.5"]);
    refused(v.nanquantile(NAN), &["nanquantile:", "NaN"]);
    refused(empty.median_axis(0), &["median_axis:", "[0, 2]", "empty"]);
    refused(empty.ptp(), &["ptp:", "[0, 2]"]);
    refused(array![NAN].nanargmax(), &["nanargmax:", "only NaN"]);
    refused(v.histogram(&array![0.0, 2.0, 1.0]), &["histogram:", "1 follows 2"]);
    refused(v.digitize(&array![0.0, NAN], ClosedSide::Left), &["digitize:", "NaN"]);
    refused(v.histogram(0), &["0 bins"]);
    refused(v.histogram(usize::MAX), &["bins"]);
    refused(array![1.0, NAN].histogram(3), &["NaN", "give their range"]);
    refused(v.histogram2d(&v, 100_000, 100_000), &["10000000000 bins"]);
    refused(array![1, -4].bincount(0), &["bincount:", "-4"]);
    refused(array![i64::MAX].bincount(0), &["9223372036854775807"]);
    refused(v.sum_by_group([0, 1], 0), &["sum_by_group:", "[3]", "[2]"]);
    refused(v.average(&array![1.0, -1.0, 0.0]), &["average:", "add up to 0"]);
    refused(v.cov(0, 1.0), &["cov:", "[3]"]);
    refused(v.partition(0, 3), &["partition:", "3"]);
    refused(array![6].unravel_index([2, 3]), &["unravel_index:", "6"]);
    refused(ravel_multi_index([array![0], array![3]], [2, 3]), &["ravel_multi_index:", "3"]);
    refused(v.insert(0, [4], 0.0), &["insert:", "4"]);
}
