//! The names of NumPy's and SciPy's everyday functions, as calls of the public API.

use nd4j_blas::prelude::*;

use crate::case::{Any, Case};
use crate::offer::{Results, offer};

/// The results, or `None` if the operation is unknown for the arguments' type.
pub(crate) fn run(case: &Case, args: &[Any]) -> Option<Result<Vec<Any>>> {
    let is_weighted = case.op == "bincount" && args.len() == 2;
    let dtype = args[usize::from(is_weighted)].dtype();
    let axis = || case.kwarg::<isize>("axis");
    let axes = || match case.kwarg::<Option<isize>>("axis") {
        Some(axis) => vec![axis],
        None => (0..args[0].shape().len() as isize).collect(),
    };
    let word = |name| case.kwarg::<String>(name);
    let observations = || isize::from(case.kwarg::<bool>("rowvar"));
    let mode = || match &*word("mode") {
        "full" => ConvolveMode::Full,
        "same" => ConvolveMode::Same,
        _ => ConvolveMode::Valid,
    };

    offer!(case, args, dtype, Element |x| {
        "union1d" => x[0].union1d(&x[1])?,
        "intersect1d" => x[0].intersect1d(&x[1])?,
        "setdiff1d" => x[0].setdiff1d(&x[1])?,
        "delete" => x[0].delete(axis(), args[1].view::<i64>()?)?,
        "insert" => x[0].insert(axis(), args[1].view::<i64>()?, &x[x.len() - 1])?,
    });
    offer!(case, args, dtype, Ordered |x| {
        "lexsort" => x[0].lexsort()?,
        "digitize" => match case.kwarg("right") {
            true => x[0].digitize(&x[1], ClosedSide::Right)?,
            false => x[0].digitize(&x[1], ClosedSide::Left)?,
        },
    });
    offer!(case, args, dtype, Integer |x| {
        "bincount" => x[0].bincount(case.kwarg("minlength"))?,
        "unravel_index" => x[0].unravel_index(case.kwarg::<Vec<usize>>("shape"))?,
        "ravel_multi_index" => ravel_multi_index(&x, case.kwarg::<Vec<usize>>("dims"))?,
    });
    offer!(case, args, dtype, Float |x| {
        "median" => x[0].median_axis(axes())?,
        "quantile" => x[0].quantiles(axes(), case.kwarg::<Vec<f64>>("q"), method(&word("method")))?,
        "ptp" => x[0].ptp_axis(axes())?,
        "nansum" => x[0].nansum_axis(axes())?,
        "nanmean" => x[0].nanmean_axis(axes())?,
        "nanmin" => x[0].nanmin_axis(axes())?,
        "nanmax" => x[0].nanmax_axis(axes())?,
        "nanmedian" => x[0].nanmedian_axis(axes())?,
        "nanargmin" => x[0].nanargmin_axis(axes())?,
        "nanargmax" => x[0].nanargmax_axis(axes())?,
        "nanvar" => x[0].nanvar_axis(axes(), case.kwarg("ddof"))?,
        "nanstd" => x[0].nanstd_axis(axes(), case.kwarg("ddof"))?,
        "nan_to_num" => {
            let [nan, high, low] = ["nan", "posinf", "neginf"].map(|it| Number::of(case.kwarg(it)));
            x[0].nan_to_num(nan, high, low)
        },
        "average" => x[0].average_axis(axes(), &x[1])?,
        "cov" => x[0].cov(observations(), case.kwarg("ddof"))?,
        "corrcoef" => x[0].corrcoef(observations())?,
        "histogram" => match x.get(1) {
            Some(edges) => x[0].histogram(edges)?,
            None => {
                let [low, high] = case.kwarg::<[f64; 2]>("range").map(Number::of);
                x[0].histogram((case.kwarg::<usize>("bins"), low..=high))?
            }
        },
        "bincount" => x[0].sum_by_group(args[0].view::<i64>()?, case.kwarg("minlength"))?,
        "cdist" => x[0].cdist(&x[1], metric(&word("metric")))?,
        "interp" => x[0].interp(&x[1], &x[2])?,
        "gradient" => x[0].gradient(axis(), Array::scalar(Number::of(1.0)))?,
        "trapezoid" => match x.get(1) {
            Some(coordinates) => x[0].trapezoid(axis(), coordinates)?,
            None => x[0].trapezoid(axis(), Array::scalar(Number::of(case.kwarg("dx"))))?,
        },
        "convolve" => x[0].convolve(&x[1], mode())?,
        "correlate" => x[0].correlate(&x[1], mode())?,
        "polyval" => x[0].polyval(&x[1])?,
        "gamma" => x[0].gamma(),
        "ndtr" => x[0].ndtr(),
        "log_ndtr" => x[0].log_ndtr(),
        "ndtri" => x[0].ndtri(),
        "erfinv" => x[0].erfinv(),
        "erfcx" => x[0].erfcx(),
        "logit" => x[0].logit(),
        "i0" => x[0].i0(),
        "i1" => x[0].i1(),
        "i0e" => x[0].i0e(),
        "i1e" => x[0].i1e(),
        "xlogy" => x[0].xlogy(&x[1])?,
        "xlog1py" => x[0].xlog1py(&x[1])?,
        "betaln" => x[0].betaln(&x[1])?,
        "betainc" => x[0].betainc(&x[1], &x[2])?,
        "gammainc" => x[0].gammainc(&x[1])?,
        "gammaincc" => x[0].gammaincc(&x[1])?,
    });
    offer!(case, args, dtype, BlasElement |x| {
        "polyfit" => polyfit(&x[0], &x[1], case.kwarg("deg"))?,
        "expm" => x[0].expm()?,
    });
    None
}

fn method(name: &str) -> QuantileMethod {
    match name {
        "linear" => QuantileMethod::Linear,
        "lower" => QuantileMethod::Lower,
        "higher" => QuantileMethod::Higher,
        "nearest" => QuantileMethod::Nearest,
        "midpoint" => QuantileMethod::Midpoint,
        _ => panic!("there is no method {name}"),
    }
}

fn metric(name: &str) -> Metric {
    match name {
        "euclidean" => Metric::Euclidean,
        "sqeuclidean" => Metric::SquaredEuclidean,
        "cityblock" => Metric::Manhattan,
        "chebyshev" => Metric::Chebyshev,
        "cosine" => Metric::Cosine,
        _ => panic!("there is no metric {name}"),
    }
}
