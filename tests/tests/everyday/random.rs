//! Seeded goodness of fit. Each bound is one that a right generator passes 999 times in 1,000.

use keanu_tensor::prelude::*;
use nd4j_cpu::Distribution;

use crate::refused;

const DRAWS: usize = 20_000;

/// Kolmogorov's statistic, for a distribution with no jumps or with jumps of `gap` apart.
fn misfit(
    law: impl Distribution<f64>,
    gap: f64,
    cdf: impl Fn(Array<f64>) -> Result<Array<f64>>,
) -> Result<f64> {
    let draws = Array::random(DRAWS, law, &mut Rng::new(11))?.sort(0)?;
    let share =
        |side| Result::<_>::Ok(draws.searchsorted(&draws, side)?.cast::<f64>() / DRAWS as f64);
    let above = share(SearchSide::Right)? - cdf(draws.clone())?;
    let below = share(SearchSide::Left)? - cdf(&draws - gap)?;
    Ok(above.abs().maximum(below.abs())?.max()? * (DRAWS as f64).sqrt())
}

macro_rules! fits {
    ($law:expr, $gap:expr, $cdf:expr) => {{
        let misfit = misfit($law, $gap, $cdf)?;
        assert!(misfit < 1.95, "{:?}: {misfit}", $law);
    }};
}

#[test]
fn continuous_draws_follow_their_laws() -> Result<()> {
    let one = Array::scalar;
    for shape in [0.02, 0.999, 1.0, 2.5, 300.0, 2e6, 1e18] {
        fits!(Gamma { shape, scale: 3.0 }, 0.0, |x| one(shape).gammainc(x / 3.0));
    }
    for (a, b) in [(0.02, 0.3), (0.5, 0.5), (1.0, 1.0), (2.0, 70.0), (0.3, 1e12), (1e13, 1e14)] {
        fits!(Beta { a, b }, 0.0, |x| one(a).betainc(b, x));
    }
    fits!(Exponential { scale: 1e-200 }, 0.0, |x| Ok(-(x * -1e200).expm1()));
    for free in [0.1, 1.0, 2.0, 7.5, 1e7] {
        fits!(StudentT(free), 0.0, |t| {
            let tails = one(free / 2.0).betainc(0.5, free / (t.square() + free))?;
            Ok((1.0 - tails) * t.sign() * 0.5 + 0.5)
        });
    }
    Ok(())
}

#[test]
fn counts_follow_their_laws() -> Result<()> {
    for mean in [1e-3, 1.0, 9.99, 10.0, 47.3, 1e6, 1e15] {
        fits!(Poisson(mean), 1.0, |k| (k + 1.0).gammaincc(mean));
    }
    let cases = [
        (1, 0.3),
        (19, 0.5),
        (20, 0.5),
        (100, 0.93),
        (5000, 0.2),
        (10_i64.pow(15), 3e-15),
        (10_i64.pow(15), 0.4),
    ];
    for (trials, p) in cases {
        fits!(Binomial { trials, p }, 1.0, |k| {
            let misses = trials as f64 - &k;
            let inner = 1.0 - (&k + 1.0).betainc(&misses, p)?;
            k.less(0.0)?.select(0.0, misses.equal(0.0)?.select(1.0, inner)?)
        });
    }
    Ok(())
}

#[test]
fn a_wrong_law_does_not_fit() -> Result<()> {
    assert!(
        misfit(Gamma { shape: 2.5, scale: 1.0 }, 0.0, |x| Array::scalar(2.6).gammainc(x))? > 1.95
    );
    assert!(misfit(Poisson(47.0), 1.0, |k| (k + 1.0).gammaincc(47.5))? > 1.95);
    Ok(())
}

#[test]
fn parameters_at_their_limits_give_the_limits() -> Result<()> {
    let rng = &mut Rng::new(1);
    assert!(!Array::<f64>::random(99, Gamma { shape: 0.0, scale: 1.0 }, rng)?.any());
    assert!(!Array::<i32>::random(99, Poisson(0.0), rng)?.any());
    assert_eq!(
        Array::<u8>::random(2, Binomial { trials: 9, p: array![0.0, 1.0] }, rng)?,
        array![0, 9]
    );
    // Nearly all the weight is at the two ends.
    let ends = Array::random(DRAWS, Beta { a: 1e-310, b: 3e-310 }, rng)?;
    assert!((ends.mean() - 0.25_f64).abs() < 0.01 && ends.unique() == array![0.0, 1.0]);
    assert!(!Array::<f64>::random(99, StudentT(1e-300), rng)?.is_nan().any());
    Ok(())
}

#[test]
fn an_element_depends_only_on_its_position_and_its_parameters() -> Result<()> {
    let (shapes, mut rng) = (array![[0.3], [1.0], [40.0]], Rng::new(5));
    let all = Array::random([3, 9000], Gamma { shape: &shapes, scale: 2.0 }, &mut rng.clone())?;
    let singly = Array::from_fn([3, 9000], |at| {
        rng.sample(Gamma { shape: shapes[[at[0], 0]], scale: 2.0 })
    })?;
    assert_eq!(all, singly);
    let mut transposed = Array::<f32>::zeros([9000, 3])?;
    let law = Gamma { shape: shapes.cast::<f32>(), scale: 2.0 };
    transposed.t_mut().fill_random(law, &mut Rng::new(5))?;
    assert_close!(transposed.t().slice(s![1..])?, all.slice(s![1..])?.cast::<f32>());
    Ok(())
}

#[test]
fn vectors_have_their_means_and_covariances() -> Result<()> {
    let (p, rng) = (array![0.2, 0.0, 0.5, 0.3], &mut Rng::new(2));
    let counts = Array::<f64>::random([DRAWS, 4], Multinomial { trials: 100, p: &p }, rng)?;
    assert!(counts.sum_axis(1)?.equal(100.0)?.all());
    assert!(counts.mean_axis(0)?.allclose(&(&p * 100.0), 0.0, 0.15)?);
    assert!(counts.cov(0, 1.0)?.allclose(&((p.diag(0)? - p.outer(&p)?) * 100.0), 0.0, 1.0)?);

    // The last variable is the sum of the first two, at another scale.
    let (mean, scales) = (array![1.0, -2.0, 0.0], array![1.0, 1e-9, 1e9]);
    let unit = array![[2.0, -1.0, 1.0], [-1.0, 3.0, 2.0], [1.0, 2.0, 3.0]];
    let law =
        MultivariateNormal { mean: &mean * &scales, covariance: &unit * scales.outer(&scales)? };
    let draws = Array::random([DRAWS, 3], law, rng)? / &scales;
    assert!(
        draws.mean_axis(0)?.allclose(&mean, 0.0, 0.05)?
            && draws.cov(0, 1.0)?.allclose(&unit, 0.0, 0.12)?
    );
    assert!(draws.matmul(&array![1.0, 1.0, -1.0])?.ptp()? < 1e-12);
    Ok(())
}

#[test]
fn each_ordered_choice_is_as_likely_as_it_should_be() -> Result<()> {
    let (cards, rng) = (array![0, 1, 2, 3], &mut Rng::new(3));
    for (weights, replacement) in [None, Some(array![1.0, 2.0, 3.0, 4.0])]
        .iter()
        .flat_map(|it| [(it, Replacement::With), (it, Replacement::Without)])
    {
        let mut counts = Array::<f64>::zeros([4, 4])?;
        for _ in 0..3000 {
            let pair = match weights {
                Some(weights) => cards.choice_weighted(0, 2, weights, replacement, rng)?,
                None => cards.choice(0, 2, replacement, rng)?,
            };
            counts[[pair[0], pair[1]]] += 1.0;
        }
        let p = weights.as_ref().map_or(Array::full(4, 0.25)?, |it| it / 10.0);
        let expected = Array::from_fn([4, 4], |at| match replacement {
            Replacement::With => p[at[0]] * p[at[1]],
            Replacement::Without => {
                f64::from(at[0] != at[1]) * p[at[0]] * p[at[1]] / (1.0 - p[at[0]])
            }
        })? * 3000.0;
        let chi_square = ((counts - &expected).square() / expected.maximum(1e-9)?).sum();
        assert!(chi_square < 37.7, "{weights:?}, {replacement:?}: {chi_square}");
    }
    let lanes = cards.broadcast_to([4000, 4])?.shuffled_lanes(1, rng)?;
    assert_eq!(lanes.sort(1)?, cards.broadcast_to([4000, 4])?);
    assert!((lanes.column(0)?.bincount(0)? - 1000).abs().max()? < 100);
    Ok(())
}

#[test]
fn a_tensor_is_drawn_as_an_array_is() -> Result<()> {
    let (tensor, array) = (DoubleTensor::from([0.25, 0.75]), array![0.25, 0.75]);
    macro_rules! both {
        ($(|$x:ident| $law:expr;)*) => {$(
            let drawn = { let $x = &tensor; DoubleTensor::random([3, 2], $law, &mut Rng::new(4))? };
            let $x = &array;
            assert_eq!(drawn.view(), Array::<f64>::random([3, 2], $law, &mut Rng::new(4))?);
        )*};
    }
    both! {
        |x| Gamma { shape: x, scale: x };
        |x| Beta { a: x, b: 2.0 };
        |x| Exponential { scale: x };
        |x| StudentT(x);
        |x| Poisson(x);
        |x| Binomial { trials: 50, p: x };
        |x| Multinomial { trials: 50, p: x };
        |x| MultivariateNormal { mean: x, covariance: Array::eye(2)? };
    }
    refused(
        DoubleTensor::random([2], Binomial { trials: &tensor, p: 0.5 }, &mut Rng::new(4)),
        &["0.25", "whole"],
    );
    Ok(())
}

#[test]
fn bad_parameters_are_named_and_use_nothing_up() {
    let (v, rng, draw) = (array![0.5, -0.25], &mut Rng::new(1), [2]);
    refused(
        Array::<f64>::random(draw, Gamma { shape: &v, scale: 1.0 }, rng),
        &["random:", "shape -0.25"],
    );
    refused(Array::<f64>::random(draw, Beta { a: 1.0, b: 0.0 }, rng), &["shape 0"]);
    refused(Array::<f64>::random(draw, StudentT(f64::NAN), rng), &["NaN"]);
    refused(Array::<f64>::random(draw, Poisson(2e15), rng), &["2000000000000000"]);
    refused(Array::<f64>::random(3, Poisson(v.abs()), rng), &["[2]", "[3]"]);
    refused(Array::<f64>::random(draw, Binomial { trials: 3, p: &v }, rng), &["probability -0.25"]);
    refused(Array::<f64>::random(draw, Multinomial { trials: 3, p: v.abs() }, rng), &["0.75"]);
    for (covariance, word) in [
        (array![[1.0, 2.0], [2.0, 1.0]], "semidefinite"),
        (array![[1.0, 0.5], [0.0, 1.0]], "symmetric"),
        (array![[0.0, 1.0], [1.0, 0.0]], "semidefinite"),
        (array![[-1.0, 0.0], [0.0, 1.0]], "semidefinite"),
    ] {
        refused(
            Array::<f64>::random(draw, MultivariateNormal { mean: 0.0, covariance }, rng),
            &[word],
        );
    }
    refused(v.choice(0, 3, Replacement::Without, rng), &["choice:", "3 of 2"]);
    refused(v.choice_weighted(0, 1, &v, Replacement::With, rng), &["choice_weighted:", "-0.25"]);
    refused(v.choice_weighted(0, 2, &v.relu(), Replacement::Without, rng), &["2 of 1"]);
    assert_eq!(*rng, Rng::new(1));
}
