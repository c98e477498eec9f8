//! Small arrays in any layout, on both sides of the short cut.

use fastrand::Rng;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Complex, Number, RealNumber};

use crate::maps::expression;
use crate::samples::{Sample, assert_agrees, shape, small};

fn cases() -> impl Iterator<Item = (u64, Rng, Vec<usize>)> {
    (0..240).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let shape = shape(&mut rng, [12, 100, 300, 1_030][seed as usize % 4]);
        (seed, rng, shape)
    })
}

#[test]
fn programs_agree_with_the_reference() {
    for (seed, mut rng, shape) in cases() {
        let [a, b] = [(); 2].map(|()| Sample::new(&mut rng, &shape, small::<f32>));
        let size = rng.usize(1..6);
        assert_agrees!(seed, |a, b| {
            expression(&mut Rng::with_seed(seed), &[&a, &b], size).eval().unwrap()
        });
        assert_agrees!(seed, |a, b| &(7.0 - &(&a / &b)) * 0.3);
        assert_agrees!(seed, |a, b| a.cast::<bf16>() * b.dup().cast::<bf16>());
    }
}

#[test]
fn operands_of_each_size_broadcast_in_any_layout() {
    fn check<T: Number>(seed: u64, rng: &mut Rng, shape: &[usize]) {
        let last = &shape[rng.usize(..=shape.len())..];
        let fewer = Vec::from_iter(last.iter().map(|&len| if rng.bool() { len } else { 1 }));
        let [a, b] = [shape, &fewer].map(|shape| Sample::new(rng, shape, small::<T>));
        assert_agrees!(seed, |a, b| &a - &b);
        assert_agrees!(seed, |a, b| {
            let mut target = a.backend().zeros::<T>(a.shape()).unwrap();
            target.assign(&b).unwrap();
            target.update(|old| old * &b + &a).unwrap();
            target
        });
    }
    for (seed, mut rng, shape) in cases() {
        for check in [check::<i8>, check::<i16>, check::<f32>, check::<i64>, check::<Complex<f64>>]
        {
            check(seed, &mut rng, &shape);
        }
    }
}

#[test]
fn reductions_agree_with_the_reference() {
    for (seed, mut rng, shape) in cases() {
        let a = Sample::new(&mut rng, &shape, small::<f64>);
        let axes: Vec<_> = (0..shape.len()).filter(|_| rng.bool()).collect();
        assert_agrees!(seed, |a| (a.expr() + 1.0).sum_axis(&axes[..]).unwrap());
        assert_agrees!(seed, |a| a.argmax_axis(&axes[..]).unwrap());
        assert_agrees!(seed, |a| {
            let results = [a.sum(), a.mean(), a.min().unwrap(), a.argmin().unwrap() as f64];
            a.backend().from_vec(4, results.to_vec()).unwrap()
        });
    }
}

#[test]
fn picks_and_joins_agree_with_the_reference() {
    for (seed, mut rng, shape) in cases() {
        let [a, b] = [(); 2].map(|()| Sample::new(&mut rng, &shape, small::<i16>));
        let axis = rng.usize(..shape.len());
        let len = shape[axis] as i64;
        let indices: Vec<_> = (0..rng.usize(..6)).map(|_| rng.i64(-len..len)).collect();
        assert_agrees!(seed, |a| a.dup().take(axis, &indices).unwrap());
        assert_agrees!(seed, |a, b| concat(axis, [&a, &b]).unwrap());
    }
}

#[test]
fn what_does_not_fit_is_still_refused() {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    assert!(a.take(1, [0, 3]).is_err() && a.take(0, [-3]).is_err());
    assert!(a.assign(array![1, 2]).is_err());
    assert!(a.assign(array![[[1, 2, 3]]].expr() + 1).is_err());
    assert_eq!(a, array![[1, 2, 3], [4, 5, 6]]);
}

#[test]
fn plain_vectors_agree_with_the_reference() {
    fn check<T: RealNumber>(rng: &mut Rng, len: usize) {
        let layout = nd4j_cpu::Layout::dense(len, Order::RowMajor).unwrap();
        let [a, b] = [(); 2].map(|()| {
            let mut sample = Sample::writable(rng, &[len], small::<T>);
            sample.layout = layout.clone();
            sample
        });
        let (label, three) = (format!("{len} of {}", T::DTYPE), 3.cast::<T>());
        assert_agrees!(label, |a, b| (&a + &b) * three - (&b * three + &a) / b.dup());
        assert_agrees!(label, |a, b| a.less(&b).unwrap().select(a.abs(), b.square()).unwrap());
        assert_agrees!(label, |a| a.cast::<f64>() - a.cast::<i16>().cast::<f64>() * 0.5);
        assert_agrees!(label, |a, b| {
            let mut c = a.backend().full(len, three).unwrap();
            c -= &a;
            c.maximum_in_place(&b).unwrap();
            c
        });
        assert_agrees!(label, |a, b| {
            let numbers = [a.sum(), a.max().unwrap(), a.dot(&b).unwrap()].map(T::cast::<f64>);
            let counts = [a.count_nonzero(), a.argmin().unwrap(), a.argmax().unwrap()]
                .map(|count| count as f64);
            Array::from([&numbers[..], &counts].concat())
        });
    }
    let mut rng = Rng::with_seed(5);
    for len in (1..70).chain([255, 256, 257, 4_096, 4_097]) {
        check::<f32>(&mut rng, len);
        check::<f64>(&mut rng, len);
        check::<u8>(&mut rng, len);
        check::<i32>(&mut rng, len);
    }
}
