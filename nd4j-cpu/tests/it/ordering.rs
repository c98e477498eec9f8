//! Scans, sorts, searches and sets, against plain loops.

use std::cmp::Ordering;

use fastrand::Rng;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Ordered, Result};

use crate::model::{Model, assert_refused, check_everywhere, draw};
use crate::samples::{bits, levels, shape, small};

/// Few distinct values, or any bits, or close neighbours beside extremes.
fn values<T: Element>(rng: &mut Rng) -> impl Fn(&mut Rng) -> T + use<T> {
    const EDGES: [f64; 6] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 0.0, 1e-310];
    let (kind, edges) = (rng.usize(..3), rng.bool());
    move |rng| match (kind, T::DTYPE.is_float()) {
        _ if edges && rng.usize(..8) == 0 => EDGES[rng.usize(..EDGES.len())].cast(),
        (0, _) => small(rng),
        (1, true) => f32::from_bits(rng.u32(..)).cast(),
        (1, false) => rng.u64(..).cast(),
        (_, true) => f64::from_bits(1_f64.to_bits() + rng.u64(..999)).cast(),
        (_, false) => rng.i64(-999..999).cast(),
    }
}

fn compare<T: Ordered>(a: &T, b: &T, descending: bool) -> Ordering {
    let is_nan = |x: &T| x.partial_cmp(x).is_none();
    let order = if descending { b.partial_cmp(a) } else { a.partial_cmp(b) };
    order.unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

fn sorting<T: Ordered, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let own = if rng.bool() { shape(rng, most) } else { vec![rng.usize(most / 3..=most)] };
    let (axis, descending, value) = (rng.usize(..own.len()), rng.bool(), values::<T>(rng));
    let (mut array, model) = draw(backend, rng, &own, value);
    let (len, case) =
        (own[axis], format!("{axis} of {:?} on {backend:?}, {descending}", array.layout()));
    let positions = model.map_lanes(axis, len, |lane| {
        let mut order = Vec::from_iter(0..len as i64);
        order.sort_by(|&a, &b| compare(&lane[a as usize], &lane[b as usize], descending));
        order
    });
    let sorted = model.map_lanes(axis, len, |mut lane| {
        lane.sort_by(|a, b| compare(a, b, descending));
        lane
    });
    let k = if rng.bool() { rng.usize(..=len) } else { rng.usize(..=len / 32) };
    let (copy, order, best) = match descending {
        false => (array.sort(axis)?, array.argsort(axis)?, array.bottom_k(axis, k)?),
        true => {
            (array.sort_descending(axis)?, array.argsort_descending(axis)?, array.top_k(axis, k)?)
        }
    };
    sorted.assert_is(&copy, &case);
    positions.assert_is(&order, &case);
    sorted.map_lanes(axis, k, |lane| lane).assert_is(&best.0, &case);
    positions.map_lanes(axis, k, |lane| lane).assert_is(&best.1, &case);
    if descending {
        array.sort_descending_in_place(axis)?
    } else {
        array.sort_in_place(axis)?
    }
    sorted.assert_is(&array, &case);
    Ok(())
}

fn searching<T: Ordered, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let (own, len, value) =
        (shape(rng, most / 3), rng.usize(1..(200_000 / most).min(70)), values::<T>(rng));
    let (array, model) = draw(backend, rng, &own, &value);
    let (mut set, members) = draw(backend, rng, &[len], &value);
    let case = format!("{:?} in {set} on {backend:?}", array.layout());
    Model::from_fn(&own, |i| members.elements.contains(&model.at(i)))
        .assert_is(&array.isin(&set)?, &case);
    set.sort_in_place(0)?;
    for (side, most) in [(SearchSide::Left, Ordering::Less), (SearchSide::Right, Ordering::Equal)] {
        let count = |value| {
            members.elements.iter().filter(|each| compare(*each, &value, false) <= most).count()
        };
        Model::from_fn(&own, |i| count(model.at(i)) as i64)
            .assert_is(&set.searchsorted(&array, side)?, &case);
    }
    Ok(())
}

fn distinct<T: Element, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let own = shape(rng, most.min(1_500));
    let (array, Model { elements, .. }) = draw(backend, rng, &own, small::<T>);
    let parts =
        |value: &T| (value.cast::<Complex64>().re as i64, value.cast::<Complex64>().im as i64);
    let mut values = elements.clone();
    values.sort_by_key(parts);
    values.dedup();
    let find = |list: &[T], value| list.iter().position(|&each| each == value).unwrap() as i64;
    let each =
        |number: &dyn Fn(T) -> i64| Model::from_fn(&[values.len()], |i| number(values[i[0]]));
    let (all, case) = (array.unique_all(), format!("{:?} on {backend:?}", array.layout()));
    Model { shape: vec![values.len()], elements: values.clone() }.assert_is(&all.values, &case);
    each(&|value| find(&elements, value)).assert_is(&all.indices, &case);
    each(&|value| elements.iter().filter(|&&each| each == value).count() as i64)
        .assert_is(&all.counts, &case);
    Model { shape: own, elements: elements.iter().map(|&value| find(&values, value)).collect() }
        .assert_is(&all.inverse, &case);
    assert_eq!(array.unique(), all.values);
    for count in [1, 15] {
        let least = all.values.slice(s![..count])?;
        assert_eq!(array.isin(least)?, all.inverse.less(count)?);
    }
    assert_eq!(array.unique_counts(), (all.values, all.counts));
    Ok(())
}

fn running<T: Element>(model: &Model<T>, axis: usize, combine: fn(T, T) -> T) -> Model<T> {
    model.map_lanes(axis, model.shape[axis], |mut lane| {
        (1..lane.len()).for_each(|i| lane[i] = combine(lane[i - 1], lane[i]));
        lane
    })
}

fn totals<T: Number, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let own = shape(rng, most);
    let (axis, (array, model)) = (rng.usize(..own.len()), draw(backend, rng, &own, small::<T>));
    let case = format!("{axis} of {:?} on {backend:?}", array.layout());
    running(&model, axis, T::plus).assert_is(&array.cumsum(axis)?, &case);
    running(&model, axis, T::times).assert_is(&array.cumprod(axis)?, &case);
    let step = |lane: Vec<T>| lane.windows(2).map(|pair| pair[1].minus(pair[0])).collect();
    model
        .map_lanes(axis, own[axis].saturating_sub(2), |lane| step(step(lane)))
        .assert_is(&array.diff(axis, 2)?, &case);
    Ok(())
}

fn extremes<T: Ordered, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let (own, value) = (shape(rng, most), values::<T>(rng));
    let (axis, (array, model)) = (rng.usize(..own.len()), draw(backend, rng, &own, value));
    let case = format!("{axis} of {:?} on {backend:?}", array.layout());
    running(&model, axis, T::smaller).assert_is(&array.cummin(axis)?, &case);
    running(&model, axis, T::larger).assert_is(&array.cummax(axis)?, &case);
    Ok(())
}

#[test]
fn float_sorts_match_a_stable_sort() -> Result<()> {
    check_everywhere!(sorting: bf16, f32, f64)
}

#[test]
fn integer_sorts_match_a_stable_sort() -> Result<()> {
    check_everywhere!(sorting: bool, i8, u32, i64, u64)
}

#[test]
fn searches_match_counting() -> Result<()> {
    check_everywhere!(searching: f16, f64, u64)
}

#[test]
fn distinct_values_match_loops() -> Result<()> {
    check_everywhere!(distinct: bool, f32, Complex64)
}

#[test]
fn scans_match_loops() -> Result<()> {
    check_everywhere!(totals: i8, f32, Complex64)?;
    check_everywhere!(extremes: bool, i16, f64)
}

#[test]
fn patterned_keys_sort_at_every_length_and_level() -> Result<()> {
    let patterns: [fn(i64) -> i64; 4] =
        [|i| -i, |i| (i - 99).abs(), |i| i * 7919 % 1009, |i| i64::MAX - (i % 50 == 7) as i64];
    for (len, pattern) in
        (0..270).chain([513, 999, 40_000]).flat_map(|len| patterns.map(|each| (len, each)))
    {
        let wide = Vec::from_iter((0..len).map(pattern));
        let narrow = Vec::from_iter(wide.iter().map(|&key| key as u32));
        let mut want = (wide.clone(), narrow.clone());
        want.0.sort();
        want.1.sort();
        for backend in levels() {
            assert_eq!(backend.from_slice(wide.len(), &wide)?.sort(0)?.to_vec(), want.0);
            assert_eq!(backend.from_slice(wide.len(), &narrow)?.sort(0)?.to_vec(), want.1);
        }
    }
    Ok(())
}

#[test]
fn a_running_extreme_keeps_a_nan() -> Result<()> {
    let (nan, v) = (f64::NAN, array![2.0, f64::NAN, 9.0, f64::NAN, -4.0]);
    let want = Model { shape: vec![5], elements: vec![2.0, nan, nan, nan, nan] };
    want.assert_is(&v.cummax(0)?, "cummax");
    want.assert_is(&v.cummin(0)?, "cummin");
    Ok(())
}

#[test]
fn large_integers_are_not_compared_as_floats() -> Result<()> {
    let x = array![1_u64, 3, 5] + (1 << 63);
    assert_eq!(x.searchsorted((1 << 63) + 4, SearchSide::Left)?.item()?, 2);
    assert_eq!((x.argsort_descending(0)?, x.unique().len()), (array![2, 1, 0], 3));
    Ok(())
}

#[test]
fn running_sums_do_not_stall() -> Result<()> {
    assert_eq!(Array::<f16>::ones(4096)?.cumsum(0)?.get(-1)?, f16::from_f32(4096.0));
    assert_eq!(array![16_777_216_f32, 1.0, 1.0].cumsum(0)?.get(-1)?, 16_777_218.0);
    Ok(())
}

#[test]
fn edge_cases_follow_the_array_api() -> Result<()> {
    let (v, empty) = (array![f32::NAN, 0.0, f32::NAN, -0.0], Array::<f32>::zeros([2, 0])?);
    assert_eq!(v.unique_counts().1, array![2, 1, 1]);
    assert_eq!(v.isin(&v)?, array![false, true, false, true]);
    assert_eq!(v.isin(&empty)?, Array::full(4, false)?);
    for axis in 0..2 {
        assert_eq!((empty.sort(axis)?, empty.cumsum(axis)?), (empty.clone(), empty.clone()));
    }
    assert_eq!((empty.unique().len(), empty.unique_all().inverse.shape()), (0, &[2, 0][..]));
    assert_eq!(Array::scalar(5).unique_counts(), (array![5], array![1]));
    assert_eq!(empty.row(0)?.searchsorted(&v, SearchSide::Right)?, array![0, 0, 0, 0]);
    assert_eq!(v.diff(0, usize::MAX)?.shape(), [0]);
    assert_refused(v.top_k(0, 5), "top_k: shape [4]: axis 0 is shorter than 5");
    assert_refused(v.cumsum(1), "cumsum: axis 1 is out of range for rank 1");
    assert_refused(
        empty.searchsorted(1.0, SearchSide::Left),
        "searchsorted: shape [2, 0]: is not a vector",
    );
    Ok(())
}

/// Narrow integers are counted from 512 or 131,072 on, and halves are sorted in place 65,536 at a time.
#[test]
fn narrow_types_sort_on_both_sides_of_their_switches() -> Result<()> {
    fn check<T: Ordered>(rng: &mut Rng, shape: [usize; 2]) -> Result<()> {
        let (descending, value) = (rng.bool(), values::<T>(rng));
        let mut a = Array::from_fn(shape, |_| value(rng))?;
        let mut want = a.t().dup();
        for lane in want.as_mut_slice().unwrap().chunks_mut(shape[0]) {
            lane.sort_by(|a, b| compare(a, b, descending));
        }
        let mut view = a.flip_mut(1)?;
        if descending {
            view.sort_descending_in_place(0)?
        } else {
            view.sort_in_place(0)?
        }
        assert!(bits(&a.t()) == bits(&want), "{shape:?} of {}, {descending}", T::DTYPE);
        Ok(())
    }
    let rng = &mut Rng::with_seed(4);
    for len in [511, 512, 700].repeat(4) {
        check::<bool>(rng, [len, 2])?;
        check::<u8>(rng, [len, 3])?;
        check::<i8>(rng, [len, 1])?;
    }
    for len in [131_071, 131_072, 131_073] {
        check::<u16>(rng, [len, 1])?;
        check::<i16>(rng, [len, 1])?;
    }
    for shape in [[65_536, 1], [65_537, 1], [65_537, 2], [900, 150]] {
        check::<f16>(rng, shape)?;
        check::<bf16>(rng, shape)?;
    }
    Ok(())
}
