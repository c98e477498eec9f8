use fastrand::Rng;
use nd4j_cpu::prelude::*;

use crate::samples::{Sample, assert_agrees, bits, levels, shape, small};

#[test]
fn copies_of_every_element_size_agree_with_the_reference() {
    fn check<T: Element>() {
        for seed in 0..120 {
            let rng = &mut Rng::with_seed(seed);
            let shape = shape(rng, if seed % 12 == 0 { 20_000 } else { 2_000 });
            let a = Sample::new(rng, &shape, |rng| rng.u8(..).cast::<T>());
            assert_agrees!(seed, |a| a.dup());
        }
    }
    check::<u8>();
    check::<bf16>();
    check::<f32>();
    check::<Complex32>();
    check::<Complex64>();
}

#[test]
fn single_steps_agree_with_the_reference() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let shape = shape(rng, if seed % 10 == 0 { 40_000 } else { 3_000 });
        let [a, b] = [(); 2].map(|()| Sample::new(rng, &shape, small::<f64>));
        match seed % 3 {
            0 => assert_agrees!(seed, |a, b| &a - &b),
            1 => assert_agrees!(seed, |a, b| a.less(&b).unwrap()),
            _ => assert_agrees!(seed, |a| 3.0 / &a),
        }
    }
}

/// A seeded expression of `size` operations, which shares values and mixes element sizes.
pub(crate) fn expression<'a, B: Backend>(
    rng: &mut Rng,
    inputs: &[&'a NdView<'_, f32, B>],
    size: usize,
) -> Expr<'a, f32, B> {
    let mut values: Vec<_> = inputs.iter().map(|input| input.expr()).collect();
    for _ in 0..size {
        let x = values[values.len() - 1].clone();
        let [y, z] = [(); 2].map(|()| values[rng.usize(..values.len())].clone());
        values.push(match rng.usize(..8) {
            0 => x + y,
            1 => y - x,
            2 => x * small::<f32>(rng) - y,
            3 => x.clone() * x - y,
            4 => x.less(y.clone()).select(y, z),
            5 => (x.cast::<f64>() * 0.1 + y.cast::<f64>()).cast(),
            6 => x.cast::<i8>().cast::<f32>().maximum(y),
            _ => x.cast::<f16>().cast::<f32>() + y.cast::<bf16>().cast::<f32>(),
        });
    }
    values.pop().unwrap()
}

#[test]
fn programs_agree_with_the_reference() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let (most, size) = if seed % 10 == 0 { (300, 150) } else { (3_000, rng.usize(1..8)) };
        let shape = shape(rng, most);
        let [a, b, c] = [(); 3].map(|()| Sample::new(rng, &shape, small::<f32>));
        assert_agrees!(seed, |a, b, c| {
            expression(&mut Rng::with_seed(seed), &[&a, &b, &c], size).eval().unwrap()
        });
    }
}

#[test]
fn writing_in_place_leaves_the_gaps_alone() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let shape =
            shape(rng, if seed % 20 == 0 { 40_000 } else { [3_000, 200, 30][seed as usize % 3] });
        let (target, b) =
            (Sample::writable(rng, &shape, small::<i32>), Sample::new(rng, &shape, small::<i32>));
        let (b, before) = (b.on(&Cpu), target.buffer().into_vec());
        let mut expected = before.clone();
        for (position, b) in target.layout.offsets().zip(b.broadcast_to(&shape[..]).unwrap().iter())
        {
            expected[position] = [before[position] - b, b, 7, b * 2 + 1][seed as usize % 4];
        }
        let mut found = before;
        let mut view = ArrayViewMut::from_layout(target.layout, &mut found).unwrap();
        match seed % 4 {
            0 => view -= &b,
            1 => view.assign(&b).unwrap(),
            2 => view.fill(7),
            _ => view.assign(b.expr() * 2 + 1).unwrap(),
        }
        assert!(found == expected, "{seed}");
    }
}

#[test]
fn every_half_converts_as_a_single_value_does() {
    fn check<H: Element>(from_bits: fn(u16) -> H) {
        let halves: Vec<H> = (0..=u16::MAX).map(from_bits).collect();
        // Each half, the tie above it in either format, and the neighbours of that tie.
        let nudges = [0, 0xfff, 0x1000, 0x1001, 0x7fff, 0x8000, 0x8001].into_iter().cycle();
        let nudged =
            |(half, nudge): (&H, u32)| f32::from_bits(half.cast::<f32>().to_bits() | nudge);
        let singles: Vec<f32> = halves.iter().zip(nudges).map(nudged).collect();
        let widened = bits(&halves.iter().map(|half| half.cast::<f32>()).collect::<Array<_>>());
        let narrowed = bits(&singles.iter().map(|single| single.cast::<H>()).collect::<Array<_>>());
        // The same ties, broken by bits that `f32` lacks.
        let broken = |(i, &single): (usize, &f32)| {
            [f64::next_down, |x| x, f64::next_up][i % 3](single.into())
        };
        let doubles: Vec<f64> = singles.iter().enumerate().map(broken).collect();
        let rounded_once =
            bits(&doubles.iter().map(|double| double.cast::<H>()).collect::<Array<_>>());
        for backend in levels() {
            assert!(bits(&backend.from_slice(1 << 16, &halves).unwrap().cast::<f32>()) == widened);
            assert!(bits(&backend.from_slice(1 << 16, &singles).unwrap().cast::<H>()) == narrowed);
            assert!(
                bits(&backend.from_slice(1 << 16, &doubles).unwrap().cast::<H>()) == rounded_once
            );
        }
    }
    check(f16::from_bits);
    check(bf16::from_bits);
}

#[test]
fn floats_saturate_on_their_way_to_integers() {
    fn check<F: Element, I: Element>() {
        let edges =
            [0.0, 0.9, 127.5, 128.0, 255.9, 256.0, 32_768.0, 65_536.0, f64::INFINITY, f64::NAN];
        let powers = [24, 31, 32, 51, 52, 53, 63, 64].map(|power| 2_f64.powi(power));
        let near =
            powers.into_iter().flat_map(|x| [x, x - 0.5, x - 1.0, x.next_down(), x * 0.999_999_9]);
        let values: Vec<F> =
            edges.into_iter().chain(near).flat_map(|x| [x.cast(), (-x).cast()]).collect();
        // Each edge goes among ordinary values, and then all of them go together.
        let spaced = values
            .iter()
            .flat_map(|&edge| (0..37).map(move |i| if i == 0 { edge } else { i.cast() }));
        let values: Vec<F> = spaced.chain(values.iter().copied()).collect();
        let expected: Vec<I> = values.iter().map(|value| value.cast()).collect();
        for backend in levels() {
            assert!(
                backend.from_slice(values.len(), &values).unwrap().cast::<I>().to_vec() == expected
            );
        }
    }
    macro_rules! check {
        ($($int:ty)*) => { $(check::<f32, $int>(); check::<f64, $int>();)* };
    }
    check!(i8 u8 i16 u16 i32 u32 i64 u64);
}

#[test]
fn results_beyond_the_cache_are_whole_at_any_alignment() {
    let [rows, cols] = [887, 891];
    let value = |i: usize| Complex64::new(i as f64, 1.0);
    let a = Array::from_vec([cols, rows], (0..rows * cols).map(value).collect()).unwrap();
    let mut out = Array::zeros([rows, cols + 3]).unwrap();
    out.slice_mut(s![.., 1..-2]).unwrap().assign(a.t()).unwrap();
    for (i, &found) in out.as_slice().unwrap().iter().enumerate() {
        let (row, col) = (i / (cols + 3), i % (cols + 3));
        let inside = (1..=cols).contains(&col);
        assert_eq!(found, if inside { value((col - 1) * rows + row) } else { Complex64::ZERO });
    }
    assert!(a.conj().iter().eq((0..rows * cols).map(|i| value(i).conj())));
}

#[test]
fn single_steps_beyond_the_cache_are_whole_at_any_alignment() {
    let len = 1_600_037;
    let x = Array::from_iter((0..len + 1).map(|i| i as f64));
    let (low, high) = (x.slice(s![..-1]).unwrap(), x.slice(s![1..]).unwrap());
    let mut out = Array::zeros(len + 6).unwrap();
    low.add_into(&high, &mut out.slice_mut(s![3..-3]).unwrap()).unwrap();
    let sums = (0..len).map(|i| (2 * i + 1) as f64);
    assert!(out.iter().eq([0.0; 3].into_iter().chain(sums).chain([0.0; 3])));
    assert!(high.negative().iter().eq((1..=len).map(|i| -(i as f64))));
}

/// Such inputs are fetched a tile ahead, and slow kernels then run on pieces of each tile.
#[test]
fn slow_programs_beyond_the_cache_reach_every_element() {
    let len = 800_003;
    let [x, y] = [3, 7].map(|period| Array::from_iter((0..len).map(|i| (i % period) as f64)));
    let powers = || x.expr().exp2() + &y;
    let expected = (0..len).map(|i| ((1 << (i % 3)) + i % 7) as f64);
    assert!(powers().eval().unwrap().iter().eq(expected.clone()));
    assert_eq!(powers().sum().unwrap(), expected.sum::<f64>());
}

#[test]
fn magnitudes_are_accurate_at_any_scale_and_position() {
    let mut rng = Rng::with_seed(4);
    let edges = [
        0.0,
        -0.0,
        f32::from_bits(1),
        f32::MIN_POSITIVE,
        1e-19,
        1e19,
        f32::MAX,
        f32::INFINITY,
        f32::NAN,
    ];
    let mut part =
        || if rng.usize(..20) == 0 { rng.choice(edges).unwrap() } else { rng.f32() - 0.5 };
    let mut z: Vec<_> = (0..4_000).map(|_| Complex32::new(part(), part())).collect();
    z.extend(edges.iter().flat_map(|&re| edges.map(|im| Complex32::new(re, im))));
    for backend in levels() {
        let array = backend.from_slice(z.len(), &z).unwrap();
        let sizes = array.abs();
        for (z, found) in z.iter().zip(sizes.iter()) {
            let ulps = found.to_bits().abs_diff(z.norm().to_bits());
            assert!(ulps <= 1 || (found.is_nan() && z.norm().is_nan()), "{z} gave {found}");
        }
        let backwards = array.flip(0).unwrap().dup();
        assert!(
            bits(&backwards.real().hypot(backwards.imag()).unwrap().flip(0).unwrap())
                == bits(&sizes)
        );
    }
}

#[test]
fn squares_and_roots_as_powers_do_not_depend_on_their_neighbours() {
    let mut rng = Rng::with_seed(5);
    let edges = [0.0, -0.0, -2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let x: Array<f64> = edges.into_iter().chain((0..600).map(|_| rng.f64() * 9.0)).collect();
    for exponent in [2.0, 0.5] {
        let alone = x.pow(exponent).unwrap();
        let mixed = x.reshape([-1, 1]).unwrap().pow(array![exponent, 1.3]).unwrap();
        assert!(bits(&mixed.column(0).unwrap()) == bits(&alone));
        let expected = Array::from(edges.map(|edge| edge.powf(exponent)));
        assert_eq!(bits(&alone.slice(s![..6]).unwrap()), bits(&expected));
    }
}
