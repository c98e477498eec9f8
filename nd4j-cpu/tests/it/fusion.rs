//! Several results, updates, and reductions of rows and of segments, beside plain operations.

use fastrand::Rng;
use nd4j_cpu::backend::{Reference, strict};
use nd4j_cpu::prelude::*;
use nd4j_cpu::{RealNumber, SliceItem, Span};

use crate::samples::{Sample, bits, shape, small};

#[test]
fn several_results_are_what_each_is_alone() -> Result<()> {
    fn check<T: Number, B: HostBackend>(backend: &B, seed: u64) -> Result<()> {
        let rng = &mut Rng::with_seed(seed);
        let shape = shape(rng, [30, 900, 40_000][seed as usize % 3]);
        let [a, b] = [(); 2].map(|()| Sample::new(rng, &shape, small::<T>).on(backend));
        let shared = a.expr() * &b;
        let all = (shared.clone() + &a, shared.clone().equal(&b), b.expr(), shared.clone(), shared);
        let (one, two, three, four, five) = all.clone().eval()?;
        assert!(bits(&one) == bits(&all.0.eval()?) && bits(&two) == bits(&all.1.eval()?), "{seed}");
        assert!(bits(&three) == bits(&b) && bits(&four) == bits(&all.3.eval()?), "{seed}");
        assert!(bits(&four) == bits(&five), "{seed}");

        let [mut x, mut y] =
            [(); 2].map(|()| Sample::writable(rng, &shape, small::<T>).on(backend));
        let (old_x, old_y) = (x.dup(), y.dup());
        (&mut x, &mut y).update(|(x, y)| (y, x))?;
        assert!(bits(&x) == bits(&old_y) && bits(&y) == bits(&old_x), "{seed}");
        (&mut y, &mut x).update(|(x, y)| (x.clone() + y.clone() * &a, y - x))?;
        assert!(
            bits(&y) == bits(&(&old_x + &old_y * &a)) && bits(&x) == bits(&(old_y - old_x)),
            "{seed}"
        );
        Ok(())
    }
    for seed in 0..45 {
        strict(|| check::<f64, _>(&Cpu, seed))?;
        strict(|| check::<i8, _>(&Cpu, seed))?;
        strict(|| check::<f16, _>(&Reference, seed - seed % 3))?;
    }
    Ok(())
}

#[test]
fn results_too_large_for_the_cache_are_all_stored() -> Result<()> {
    let a = Array::arange(0_i64, 1_500_001, 1)?;
    let (next, is_odd, half) =
        (a.expr() + 1, (a.expr() & 1).equal(1), a.expr().cast::<f64>() / 2.0).eval()?;
    assert!(next == &a + 1 && half * 2.0 == a.cast::<f64>() && is_odd == (&a & 1).cast::<bool>());
    Ok(())
}

#[test]
fn arrays_of_different_shapes_are_updated_from_the_old_values() -> Result<()> {
    let (mut all, mut row) = (array![[1, 2], [3, 4]], array![10, 20]);
    (&mut row, &mut all).update(|(row, all)| (-row.clone(), all + row))?;
    assert_eq!((all, row), (array![[11, 22], [13, 24]], array![-10, -20]));
    Ok(())
}

#[test]
fn an_update_is_in_place_and_leaves_clones_alone() -> Result<()> {
    let mut a = array![[1.0, 2.0], [3.0, 4.0]];
    let place = a.as_ptr();
    a.column_mut(1)?.update(|it| it * 10.0)?;
    // So long that it is recorded in parts.
    a.update(|it| (0..100).fold(it.clone(), |sum, _| sum + it.clone()))?;
    assert_eq!((a.as_ptr(), &a), (place, &array![[101.0, 2020.0], [303.0, 4040.0]]));
    let before = a.clone();
    a.update(|it| it - before.t())?;
    assert_eq!((a, before[[0, 1]]), (array![[0.0, 1717.0], [-1717.0, 0.0]], 2020.0));
    Ok(())
}

#[test]
fn a_bad_update_changes_nothing() {
    let (mut a, mut b, long) = (array![1, 2], array![3, 4], array![1, 2, 3]);
    let error = (&mut a, &mut b).update(|(a, _)| (a + 1, long.expr())).unwrap_err();
    assert!(error.to_string().starts_with("update: shapes [3]"), "{error}");
    let mut kept = None;
    let error = a.update(|a| kept.insert(a + 1).clone()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "update: an expression of the old values has outlived the closure"
    );
    assert_eq!(kept.unwrap().eval().unwrap(), array![2, 3]);
    assert!(a.copy_within(s![..], s![..1]).is_err());
    assert_eq!((a, b), (array![1, 2], array![3, 4]));
}

#[test]
fn a_copy_within_reads_first() -> Result<()> {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let shape = shape(rng, 3000);
        let mut a = Sample::writable(rng, &shape, small::<i32>).on(&Cpu);
        let counts = Vec::from_iter(shape.iter().map(|&len| rng.usize(..=len)));
        let [from, to] = [(); 2].map(|()| {
            let span = |(&len, &count): (&usize, &usize)| {
                let (start, is_reversed) = (rng.usize(..=len - count), count > 0 && rng.bool());
                let back = Span::new(
                    Some((start + count) as isize - 1),
                    (start > 0).then(|| start as isize - 1),
                );
                SliceItem::from(if is_reversed {
                    back.step(-1)
                } else {
                    Span::from(start..start + count)
                })
            };
            Vec::from_iter(shape.iter().zip(&counts).map(span))
        });
        let mut expected = a.dup();
        expected.slice_mut(&to)?.assign(a.slice(&from)?)?;
        a.copy_within(&from, &to)?;
        assert_eq!(a, expected, "{seed}");
    }
    let mut a = array![[1, 2], [3, 4], [5, 6]];
    a.copy_within(s![1], s![..])?;
    a.copy_within(s![..1, ..;-1], s![0])?;
    assert_eq!(a, array![[4, 3], [3, 4], [3, 4]]);
    Ok(())
}

#[test]
fn rows_reduce_as_an_axis_that_is_kept() -> Result<()> {
    fn check<T: RealNumber, B: HostBackend>(
        backend: &B,
        rng: &mut Rng,
        shape: &[usize],
    ) -> Result<()> {
        let mut a = Sample::writable(rng, shape, small::<T>).on(backend);
        let b = Sample::new(rng, shape, small::<T>).on(backend);
        let top = &a * &b - (&a * &b).max_axis(Keep(-1))?;
        let (least, total) = (b.min_axis(Keep(-1))?, top.sum_axis(Keep(-1))?);
        let expected = &top - &total * &least;

        let product = a.expr() * &b;
        let lazy_top = product.clone() - product.row_max();
        let lazy = lazy_top.clone() - lazy_top.clone().row_sum() * b.expr().row_min();
        assert!(bits(&lazy.clone().eval()?) == bits(&expected), "{shape:?}");
        assert!(bits(&lazy.clone().max_axis(0)?) == bits(&expected.max_axis(0)?), "{shape:?}");
        let (wide, narrow) = (lazy, lazy_top.row_sum()).eval()?;
        assert!(bits(&wide) == bits(&expected) && bits(&narrow) == bits(&total), "{shape:?}");
        let expected = &a - a.sum_axis(Keep(-1))?;
        a.update(|a| a.clone() - a.row_sum())?;
        assert!(bits(&a) == bits(&expected), "{shape:?}");
        Ok(())
    }
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let shape = shape(rng, [40, 3000][seed as usize % 2]);
        strict(|| check::<f64, _>(&Cpu, rng, &shape))?;
        strict(|| check::<i16, _>(&Reference, rng, &shape))?;
    }
    // In blocks: of many rows, of one row each, and cut on a later axis. The last is too long for one.
    for (seed, shape) in
        [&[5000, 50][..], &[8, 20_000], &[3, 3, 2, 12_000], &[2, 140_000]].into_iter().enumerate()
    {
        for more in 0..3 {
            strict(|| check::<f64, _>(&Cpu, &mut Rng::with_seed(seed as u64 * 3 + more), shape))?;
        }
    }
    Ok(())
}

#[test]
fn each_row_has_its_own_length() -> Result<()> {
    let (three, two) = (array![[1.0, 2.0, 3.0], [4.0, 5.0, 9.0]], array![10.0, 20.0]);
    let column = array![[100.0], [200.0]];
    let sum = three.expr().row_mean() + two.expr().row_sum() + column.expr().row_sum();
    assert_eq!((sum * &two).eval()?, array![[1320.0, 2640.0], [2360.0, 4720.0]]);
    assert_eq!(column.broadcast_to([2, 3])?.expr().row_sum().eval()?, array![[300.0], [600.0]]);
    assert_eq!(three.expr().row_sum().sum()?, 24.0);
    assert_eq!(three.masked_select(three.expr().equal(three.expr().row_max()))?, array![3.0, 9.0]);
    let ones = Array::full([1, 3000], f16::ONE)?;
    assert_eq!(ones.expr().row_sum().eval()?.item()?, f16::from_f32(3000.0));

    let empty = Array::<f64>::zeros([2, 0])?;
    assert_eq!(empty.expr().row_sum().eval()?, array![[0.0], [0.0]]);
    assert!(empty.expr().row_mean().is_nan().all()? && empty.expr().row_max().eval().is_err());
    assert_eq!(empty.t().expr().row_max().eval()?.shape(), [0, 1]);
    let error = Array::scalar(1.0).expr().row_sum().eval().unwrap_err();
    assert!(error.to_string().contains("has no last axis"), "{error}");
    Ok(())
}

#[test]
fn statistics_in_blocks_are_those_of_each_row() -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let mut a = Array::from_fn([2, 150, 900], |_| rng.f64())?;
    a.slice_mut(s![1, 7])?.mul_in_place(1e300)?;
    let (soft, logs, deviations) = (a.softmax(-1)?, a.logsumexp_axis(-1)?, a.std_axis(-1, 1.0)?);
    for (i, j) in (0..2).flat_map(|i| (0..150).map(move |j| (i, j))) {
        let row = a.slice(s![i, j])?;
        assert_close!(soft.slice(s![i, j])?, row.softmax(0)?);
        assert_close!(
            array![logs[[i, j]], deviations[[i, j]]],
            array![row.logsumexp(), row.std(1.0)]
        );
    }
    Ok(())
}

#[test]
fn segments_reduce_as_their_slices_do() -> Result<()> {
    fn check<T: RealNumber, B: HostBackend>(backend: &B, seed: u64, most: usize) -> Result<()> {
        let rng = &mut Rng::with_seed(seed);
        let shape =
            if seed.is_multiple_of(2) { vec![rng.usize(1..most)] } else { shape(rng, most) };
        let [a, b] = [(); 2].map(|()| Sample::new(rng, &shape, small::<T>).on(backend));
        let (a, longest) = (a.broadcast_to(&shape[..])?, 2 << rng.usize(..13));
        let mut offsets = vec![rng.usize(..=1)];
        while let next = offsets[offsets.len() - 1] + rng.usize(..longest).max(rng.usize(..3))
            && next <= shape[0]
            && offsets.len() < 400
        {
            offsets.push(next);
        }
        let (products, sums) = (&a * &b, (a.expr() * &b).segment_sum(&offsets)?);
        assert_eq!(sums.shape(), [&[offsets.len() - 1], &shape[1..]].concat());
        for (at, ends) in offsets.windows(2).enumerate() {
            let expected = products.slice(s![ends[0]..ends[1]])?.sum_axis(0)?;
            assert_eq!(sums.index_axis(0, at)?, expected, "{seed}");
        }
        offsets.dedup();
        let (least, greatest) = (a.segment_min(&offsets)?, a.segment_max(&offsets)?);
        for (at, ends) in offsets.windows(2).enumerate() {
            let slice = a.slice(s![ends[0]..ends[1]])?;
            assert_eq!(least.index_axis(0, at)?, slice.min_axis(0)?, "{seed}");
            assert_eq!(greatest.index_axis(0, at)?, slice.max_axis(0)?, "{seed}");
        }
        Ok(())
    }
    for seed in 0..60 {
        strict(|| check::<f64, _>(&Cpu, seed, 60_000))?;
        strict(|| check::<i8, _>(&Cpu, seed, 20_000))?;
        strict(|| check::<f32, _>(&Reference, seed, 300))?;
    }
    Ok(())
}

#[test]
fn a_segments_bits_are_its_own() -> Result<()> {
    let rng = &mut Rng::with_seed(2);
    let a = Array::from_fn([200_000], |_| rng.f32())?;
    let offsets = [0, 5, 36, 68, 68, 2116, 4165, 150_000, 150_001, 200_000];
    let sums = a.segment_sum(offsets)?;
    for (at, ends) in offsets.windows(2).enumerate() {
        let exact = a.slice(s![ends[0]..ends[1]])?.cast::<f64>().sum();
        assert!((f64::from(sums[[at]]) - exact).abs() <= exact * 4e-7);
        assert_eq!(a.segment_sum(ends)?.item()?, sums[[at]]);
    }
    Ok(())
}

#[test]
fn segments_may_be_empty_but_not_out_of_order() -> Result<()> {
    let a = array![[1.0, 2.0], [3.0, 6.0], [5.0, f64::NAN]];
    assert_eq!(a.segment_prod([0, 0, 2])?, array![[1.0, 1.0], [3.0, 12.0]]);
    assert_eq!(format!("{:?}", a.segment_mean([0, 2, 2])?.to_vec()), "[2.0, 4.0, NaN, NaN]");
    assert_eq!(format!("{:?}", a.segment_max([1, 3])?.to_vec()), "[5.0, NaN]");
    assert_eq!(a.slice(s![..0])?.segment_sum([0, 0])?, array![[0.0, 0.0]]);
    assert_eq!(array![true, false, false].segment_max([0, 2, 3])?, array![true, false]);
    assert_eq!(a.segment_sum([2])?.shape(), [0, 2]);
    for (offsets, text) in [
        (&[0, 2, 1][..], "the offsets fall from 2 to 1"),
        (&[0, 4], "offset 4 is not in 0..=3"),
        (&[-1, 2], "offset -1 is not in 0..=3"),
        (&[1, i64::MIN, -1, 2], "is not in 0..=3"),
        (&[0, 1, 1], "segment 1 is empty"),
        (&[], "a vector that is not empty"),
    ] {
        let error = a.segment_min(offsets).unwrap_err().to_string();
        assert!(error.starts_with("segment_min: ") && error.contains(text), "{error}");
    }
    assert!(Array::scalar(1).segment_sum([0, 1]).is_err());
    Ok(())
}
