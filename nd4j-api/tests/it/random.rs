use nd4j_api::Distribution;
use nd4j_api::doctest::*;

use crate::awkward::{self, failure};

/// The block at a counter, which a draw over all of `u64` and two narrow ones reveal.
fn block(key: u64, [position, stream]: [u64; 2]) -> (u64, u32) {
    let mut rng = Rng::new(key).stream(stream);
    rng.set_position(position);
    (rng.clone().sample(0..=u64::MAX), rng.sample(0..=u32::MAX))
}

#[test]
fn philox_gives_the_known_answers_of_random123() {
    assert_eq!(block(0, [0, 0]), (0x9b00dbd8_bc57ac4c, 0xe169c58d));
    assert_eq!(block(!0, [!0, !0]), (0x6d5451fd_a20bc7c6, 0x41c83b0e));
    let counter = [0x85a308d3_243f6a88, 0x03707344_13198a2e];
    assert_eq!(block(0x299f31d0_a4093822, counter), (0x24126ea1_5001e420, 0x94fdcceb));
    let words = [0x6627e8d5_u32, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8];
    let units = words.map(|word| (word >> 8) as f32 / 16_777_216.0);
    assert_eq!(Array::<f32>::rand(4, &mut Rng::new(0)).unwrap().to_vec(), units);
}

fn one_stream<T: Element>(distribution: impl Distribution<T> + Clone) -> Result<()> {
    let layouts = &mut fastrand::Rng::with_seed(4);
    let long = Array::random(700, distribution.clone(), &mut Rng::new(9))?;
    assert_eq!(Rng::new(9).sample(distribution.clone()), long[0]);
    let mut rng = Rng::new(9);
    assert_eq!(Array::random(132, distribution.clone(), &mut rng)?, long.slice(s![..132])?);
    assert_eq!(Array::random(301, distribution.clone(), &mut rng)?, long.slice(s![132..433])?);
    for _ in 0..10 {
        let zeros = Array::zeros(awkward::shape(layouts, 5))?;
        let mut a = awkward::scrambled(layouts, &zeros);
        a.fill_random(distribution.clone(), &mut Rng::new(9))?;
        assert_eq!(a.to_vec(), long.to_vec()[..a.len()]);
    }
    Ok(())
}

#[test]
fn the_stream_does_not_depend_on_sizes_or_layouts() -> Result<()> {
    one_stream(-1.0_f32..3.0)?;
    one_stream(-1.0..3.0)?;
    one_stream(f16::ZERO..f16::ONE)?;
    one_stream(Normal::<f32>::STANDARD)?;
    one_stream(Normal { mean: 1.0, std: 2.0 })?;
    one_stream::<bool>(Bernoulli(0.5))?;
    one_stream::<f32>(Bernoulli(0.5))?;
    one_stream(i8::MIN..=i8::MAX)?;
    one_stream(i64::MIN..7)
}

/// The Kolmogorov-Smirnov statistic, which exceeds 1.95 for one seed in a thousand.
fn misfit(values: Array<f64>, cdf: impl Fn(f64) -> f64) -> f64 {
    let (mut values, n) = (values.to_vec(), values.len() as f64);
    values.sort_by(f64::total_cmp);
    let gaps = values.iter().enumerate().map(|(i, &x)| (cdf(x) - (i as f64 + 0.5) / n).abs());
    gaps.fold(0.0, f64::max) * n.sqrt()
}

#[test]
fn draws_follow_their_distributions() -> Result<()> {
    let (rng, n) = (&mut Rng::new(5), 20_000);
    let normal = |x: f64| libm::erfc(-(x - 1.0) / 8.0_f64.sqrt()) / 2.0;
    assert!(misfit(Array::random(n, Normal { mean: 1.0, std: 2.0 }, rng)?, normal) < 1.95);
    assert!(
        misfit(Array::random(n, Normal { mean: 1.0_f32, std: 2.0 }, rng)?.cast(), normal) < 1.95
    );
    assert!(misfit(Array::random(n, -1.0..3.0, rng)?, |x| (x + 1.0) / 4.0) < 1.95);
    assert!(misfit(Array::random(n, -9000_i16..9000, rng)?.cast(), |x| x / 18e3 + 0.5) < 1.95);
    assert!(
        misfit(Array::random(n, 0..3_u64 << 62, rng)?.cast(), |x| x / 0.75 / 2.0_f64.powi(64))
            < 1.95
    );
    assert_close!(Array::<f64>::random(n, Bernoulli(0.3), rng)?.mean(), 0.3, 0.01);
    assert!(Array::<bool>::random(n, Bernoulli(1.0), rng)?.all());
    assert!(!Array::<bool>::random(n, Bernoulli(0.0), rng)?.any());
    let mut counts = std::collections::HashMap::new();
    for _ in 0..4800 {
        *counts.entry(Array::<u8>::permutation(4, rng)?.to_vec()).or_insert(0) += 1;
    }
    assert!(
        counts.len() == 24 && counts.values().all(|count| (150..250).contains(count)),
        "{counts:?}"
    );
    Ok(())
}

#[test]
fn normal_pairs_are_box_muller_to_rounding() -> Result<()> {
    let units = Array::<f64>::rand([5000, 2], &mut Rng::new(6))?;
    let pairs = Array::<f64>::randn([5000, 2], &mut Rng::new(6))?;
    for (unit, pair) in units.rows()?.zip(pairs.rows()?) {
        let radius = (-2.0 * (1.0 - unit[0]).ln()).sqrt();
        let sine = ((unit[1] - 0.5) * std::f64::consts::FRAC_PI_2).sin().abs();
        assert!((pair[0].hypot(pair[1]) / radius - 1.0).abs() < 1e-15);
        assert!((pair[0].abs().min(pair[1].abs()) / radius - sine).abs() < 1e-15);
    }
    Ok(())
}

#[test]
fn the_end_of_a_range_is_never_drawn() -> Result<()> {
    let rng = &mut Rng::new(7);
    assert_eq!(Array::random(99, 1.0..1.0_f64.next_up(), rng)?.max()?, 1.0);
    assert_eq!(Array::random(99, 1.0..1.0_f32.next_up(), rng)?.max()?, 1.0);
    assert!(Array::<bf16>::rand(5000, rng)?.max()? < bf16::ONE);
    assert!(Array::random(99, -f16::MIN_POSITIVE_SUBNORMAL..f16::ZERO, rng)?.max()? < f16::ZERO);
    Ok(())
}

#[test]
fn a_refused_draw_uses_nothing_up() {
    let rng = &mut Rng::new(8);
    assert_eq!(failure(Array::random(1, 3..3, rng)), "random: the range 3..3 is empty");
    assert_eq!(failure(Array::random(1, 0.0..f64::NAN, rng)), "random: the range 0..NaN is empty");
    assert!(Array::random(1, f32::MIN..f32::MAX, rng).is_err());
    assert!(Array::random(1, Normal { mean: 0.0, std: -1.0 }, rng).is_err());
    assert_eq!(
        failure(Array::<u8>::random(1, Bernoulli(1.5), rng)),
        "random: the probability 1.5 is not from 0 to 1"
    );
    assert_eq!(failure(Array::<i8>::permutation(129, rng)), "permutation: 128 does not fit in i8");
    assert!(Array::<f64>::rand(usize::MAX / 4, rng).is_err());
    assert_eq!(*rng, Rng::new(8));
}

#[test]
fn clones_of_a_generator_shuffle_alike() -> Result<()> {
    let mut rng = Rng::new(3);
    let order = Array::<i64>::permutation(50, &mut rng.clone())?;
    let mut a = Array::from_fn([50, 2], |at| (at[0] + 100 * at[1]) as i64)?;
    a.t_mut().shuffle(-1, &mut rng)?;
    assert_eq!((a.column(0)?, a.column(1)? - 100), (order.view(), order.clone()));
    assert_ne!(order.shuffled(0, &mut rng)?, order);
    Ok(())
}
