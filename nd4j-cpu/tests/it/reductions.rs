use fastrand::Rng;
use nd4j_cpu::prelude::*;

use crate::samples::{Sample, assert_agrees, bits, shape, small};

/// A shape, and some of its axes.
fn case(seed: u64) -> (Rng, Vec<usize>, Vec<usize>) {
    let mut rng = Rng::with_seed(seed);
    let shape = shape(&mut rng, if seed.is_multiple_of(8) { 40_000 } else { 2_500 });
    let axes = (0..shape.len()).filter(|_| rng.usize(..5) < 3).collect();
    (rng, shape, axes)
}

#[test]
fn sums_agree_with_the_reference() {
    fn check<T: Number>(seeds: std::ops::Range<u64>) {
        for seed in seeds {
            let (mut rng, shape, axes) = case(seed);
            let a = Sample::new(&mut rng, &shape, small::<T>);
            assert_agrees!(format!("{seed} over {axes:?}"), |a| a.sum_axis(&axes[..]).unwrap());
        }
    }
    check::<f32>(0..200);
    check::<f64>(200..260);
    check::<i8>(260..300);
    check::<i64>(300..340);
    check::<Complex64>(340..380);
}

#[test]
fn products_agree_with_the_reference() {
    for seed in 0..60 {
        let (mut rng, shape, axes) = case(seed);
        let a = Sample::new(&mut rng, &shape, |rng| if rng.bool() { 1.0_f32 } else { -1.0 });
        assert_agrees!(seed, |a| a.prod_axis(&axes[..]).unwrap());
        let a = Sample::new(&mut rng, &shape, |rng| rng.i32(..) | 1);
        assert_agrees!(seed, |a| a.prod_axis(&axes[..]).unwrap());
    }
}

#[test]
fn fused_sums_agree_with_the_reference() {
    for seed in 0..150 {
        let (mut rng, shape, axes) = case(seed);
        let [a, b] = [(); 2].map(|()| Sample::new(&mut rng, &shape, small::<f32>));
        assert_agrees!(format!("{seed} over {axes:?}"), |a, b| {
            ((a.expr() - &b).square() + 1.0).sum_axis(&axes[..]).unwrap()
        });
        match seed % 2 {
            0 => assert_agrees!(seed, |a| a.expr().square().sum_axis(&axes[..]).unwrap()),
            _ => assert_agrees!(seed, |a, b| (a.expr() - &b).square().sum_axis(&axes[..]).unwrap()),
        }
    }
}

#[test]
fn fused_folds_of_wide_columns_agree_with_the_reference() {
    let shapes = [[8, 1023], [9, 1024], [10, 1025], [19, 2100]];
    for (seed, shape) in (0..24).zip(shapes.iter().cycle()) {
        let a = Sample::new(&mut Rng::with_seed(seed), shape, small::<f64>);
        // The longer programs have room for fewer rows.
        let additions = [1, 12, 70][seed as usize % 3];
        assert_agrees!(seed, |a| {
            let terms = (0..additions).fold(a.expr(), |sum, _| sum + 1.0);
            terms.clone().sum_axis(0).unwrap() + terms.argmax_axis(0).unwrap().cast::<f64>()
        });
    }
}

#[test]
fn extremes_and_their_positions_agree_with_the_reference() {
    fn check<T: nd4j_cpu::Ordered>(seeds: std::ops::Range<u64>) {
        for seed in seeds {
            let (mut rng, shape, axes) = case(seed);
            // From many ties to few, with zeros of both signs, and sometimes NaN.
            let (spread, nans) =
                (rng.choice([1, 50, 5_000]).unwrap(), rng.choice([0.0, 0.0, 0.001, 0.1]).unwrap());
            let side = rng.choice([-1.0, 0.0, 1.0]).unwrap();
            let a = Sample::new(&mut rng, &shape, |rng| {
                let sign = if rng.bool() { 1.0 } else { -1.0 };
                let size = f64::from(rng.u32(..=spread));
                let sign = if side == 0.0 || size == 0.0 { sign } else { side };
                (if rng.f64() < nans { f64::NAN } else { size }).copysign(sign).cast::<T>()
            });
            let (label, axes) = (format!("{seed} over {axes:?}"), &axes[..]);
            match rng.usize(..5) {
                0 => assert_agrees!(label, |a| a.min_axis(axes).unwrap()),
                1 => assert_agrees!(label, |a| a.max_axis(axes).unwrap()),
                2 => assert_agrees!(label, |a| a.argmin_axis(axes).unwrap()),
                3 => assert_agrees!(label, |a| a.argmax_axis(axes).unwrap()),
                _ => assert_agrees!(label, |a| a.expr().cast::<i16>().argmax_axis(axes).unwrap()),
            }
        }
    }
    check::<f32>(0..300);
    check::<f64>(300..400);
    check::<i8>(400..440);
    check::<u64>(440..480);
    check::<bool>(480..520);
}

#[test]
fn short_sums_have_the_same_bits_with_or_without_a_plan() {
    let mut rng = Rng::with_seed(1);
    for len in (1..80).chain([1023, 1024, 1025, 4096, 4097, 65_536]) {
        let a: Array<f32> = (0..len).map(|_| rng.f32()).collect();
        assert_eq!(bits(&Array::scalar(a.sum())), bits(&a.sum_axis(0).unwrap()), "{len}");
    }
}

/// Long runs are read as four streams, whose ends must meet.
#[test]
fn long_runs_count_every_element_once() {
    for len in [16_384, 16_447, 20_003, 65_537, 150_001] {
        let a: Array<f32> = (0..len).map(|i| (i % 97) as f32).collect();
        assert_eq!(a.sum(), (0..len).map(|i| i % 97).sum::<usize>() as f32, "{len}");
        for at in (0..4).flat_map(|quarter| [quarter * len / 4, (quarter + 1) * len / 4 - 1]) {
            let mut a = a.dup();
            a[at] = 100.0;
            assert_eq!((a.max().unwrap(), a.argmax().unwrap()), (100.0, at), "{len}");
        }
    }
}

/// The bound that `docs/accuracy.md` states. Equal terms are a hard case: their errors all lean one way.
#[test]
fn sums_of_positive_terms_stay_within_four_epsilons() {
    let (mut rng, mut worst) = (Rng::with_seed(2), 0.0_f64);
    for shape in [[1 << 18, 1], [1 << 17, 2], [20_000, 13], [4_000, 64], [61, 4_000], [500, 500]] {
        let len = shape[0] * shape[1];
        for terms in [vec![0.1; len], vec![0.7; len], (0..len).map(|_| rng.f32()).collect()] {
            let a = Array::from_vec(shape, terms).unwrap();
            for axis in 0..2 {
                let exact = a.expr().cast::<f64>().sum_axis(axis).unwrap();
                let errors = (a.sum_axis(axis).unwrap().cast::<f64>() / exact - 1.0).abs();
                worst = worst.max(errors.max().unwrap() / f64::from(f32::EPSILON));
            }
        }
    }
    println!("the worst relative error is {worst:.2} epsilons");
    assert!(worst < 4.0, "{worst}");
}

#[test]
fn any_and_all_find_a_lone_value_wherever_it_is() {
    let len = 300_000;
    for at in [0, 262_143, 262_144, len - 1] {
        let mut flags = Array::full([2, len], false).unwrap();
        flags[[1, at]] = true;
        assert!(flags.any() && !flags.row(0).unwrap().any() && !(!&flags).all());
        assert_eq!(flags.any_axis(1).unwrap(), array![false, true]);
        assert_eq!((!&flags).all_axis(1).unwrap(), array![true, false]);
    }
}

/// So many results are checked for overflow through their own total.
#[test]
fn one_sum_among_many_recovers_from_overflow() {
    let mut a = Array::<f32>::ones([70_000, 3]).unwrap();
    a.row_mut(123).unwrap().assign(array![3e38, 3e38, -3e38]).unwrap();
    let sums = a.sum_axis(1).unwrap();
    assert_eq!([sums[122], sums[123], sums[124]], [3.0, 3e38, 3.0]);
}
