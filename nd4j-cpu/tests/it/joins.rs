//! Joining, splitting, repeating and padding, against plain loops.

use fastrand::Rng;
use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

use crate::model::{Model, assert_refused, check_everywhere, draw, with};
use crate::samples::{shape, small};

fn joining<T: Element, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let own = shape(rng, most);
    let (axis, (array, model)) = (rng.usize(..own.len()), draw(backend, rng, &own, small::<T>));
    let (len, extra, case) =
        (own[axis], rng.usize(1..4), format!("{axis} of {:?}", array.layout()));
    let (other, added) = draw(backend, rng, &with(&own, axis, extra), small::<T>);
    let joined = concat(axis, [array.view(), array.slice_axis(axis, ..0)?, other.view()])?;
    let want = Model::from_fn(&with(&own, axis, len + extra), |i| match i[axis].checked_sub(len) {
        Some(beyond) => added.at(&with(i, axis, beyond)),
        None => model.at(i),
    });
    want.assert_is(&joined, &case);
    for (piece, want) in joined.split_before(axis, len)?.iter().zip([&model, &added]) {
        want.assert_is(piece, &case);
    }
    if len < 100 {
        model.assert_is(&stack(axis, array.unstack(axis)?)?, &case);
        model.assert_is(&concat(axis, array.split(axis, len)?)?, &case);
    }
    Ok(())
}

fn rearranging<T: Element, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let own = shape(rng, most / 3);
    let (axis, (array, model)) = (rng.usize(..own.len()), draw(backend, rng, &own, small::<T>));
    let (len, case) = (own[axis], format!("{axis} of {:?}", array.layout()));
    let picking = |from: Vec<usize>| {
        model.map_lanes(axis, from.len(), |lane| from.iter().map(|&i| lane[i]).collect())
    };

    let counts: Vec<usize> = (0..len).map(|_| rng.usize(..4)).collect();
    picking((0..len).flat_map(|i| vec![i; counts[i]]).collect())
        .assert_is(&array.repeat_by(axis, counts)?, &case);
    picking((0..3 * len).map(|i| i / 3).collect()).assert_is(&array.repeat(axis, 3)?, &case);
    let twice = with(&vec![1; own.len()], axis, 2).split_off(axis);
    picking((0..len).chain(0..len).collect()).assert_is(&array.tile(twice)?, &case);
    let (shift, mut rolled) = (rng.isize(-999..999), Vec::from_iter(0..len));
    rolled.rotate_right(shift.rem_euclid(len as isize) as usize);
    picking(rolled).assert_is(&array.roll(axis, shift)?, &case);

    if let Some(rows) = own.len().checked_sub(2) {
        let offset = rng.isize(-3..=3);
        let keeping = |keeps: fn(&isize, &isize) -> bool| {
            let kept = |i: &[usize]| keeps(&(i[rows + 1] as isize - i[rows] as isize), &offset);
            Model::from_fn(&own, |i| if kept(i) { model.at(i) } else { T::ZERO })
        };
        keeping(isize::le).assert_is(&array.tril(offset)?, &case);
        keeping(isize::ge).assert_is(&array.triu(offset)?, &case);
    }
    Ok(())
}

/// Grows a lane one element at a time, walking over the original as the mode says.
fn padded<T: Element>(lane: Vec<T>, (before, after): (usize, usize), mode: PadMode<T>) -> Vec<T> {
    let border = |inwards: Vec<T>, width: usize| -> Vec<T> {
        let outwards: Vec<T> = inwards.iter().rev().copied().collect();
        let period = match mode {
            PadMode::Constant(value) => vec![value],
            PadMode::Wrap => outwards,
            PadMode::Symmetric => [inwards, outwards].concat(),
            PadMode::Reflect if lane.len() > 1 => [&inwards[1..], &outwards[1..]].concat(),
            _ => vec![inwards[0]],
        };
        period.into_iter().cycle().take(width).collect()
    };
    let (first, last) =
        (border(lane.clone(), before), border(lane.iter().rev().copied().collect(), after));
    first.into_iter().rev().chain(lane).chain(last).collect()
}

fn padding<T: Element, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let mut own = shape(rng, most.min(300));
    own.truncate(3);
    let (array, model) = draw(backend, rng, &own, small::<T>);
    for mode in [
        PadMode::Constant(T::ONE),
        PadMode::Edge,
        PadMode::Reflect,
        PadMode::Symmetric,
        PadMode::Wrap,
    ] {
        let widths: Vec<_> = own.iter().map(|_| (rng.usize(..3), rng.usize(..6))).collect();
        let want = widths.iter().enumerate().fold(model.clone(), |model, (axis, &width)| {
            model.map_lanes(axis, own[axis] + width.0 + width.1, |lane| padded(lane, width, mode))
        });
        want.assert_is(
            &array.pad(&widths, mode)?,
            &format!("{mode:?} {widths:?} of {:?}", array.layout()),
        );
    }
    Ok(())
}

#[test]
fn joins_and_splits_match_loops() -> Result<()> {
    check_everywhere!(joining: bool, f64)
}

#[test]
fn repeats_rolls_and_triangles_match_loops() -> Result<()> {
    check_everywhere!(rearranging: f16, Complex32)
}

#[test]
fn borders_match_loops() -> Result<()> {
    check_everywhere!(padding: i32)
}

#[test]
fn low_ranks_and_empty_axes_follow_numpy() -> Result<()> {
    let (v, m, empty) = (array![1, 2], array![[3, 4], [5, 6]], Array::<i32>::zeros([2, 0])?);
    assert_eq!(hstack([&v, &Array::scalar(9)])?, array![1, 2, 9]);
    assert_eq!(hstack([&m, &empty, &m])?, array![[3, 4, 3, 4], [5, 6, 5, 6]]);
    assert_eq!(vstack([&m, &v])?, array![[3, 4], [5, 6], [1, 2]]);
    assert_eq!(stack(-1, [Array::scalar(1), Array::scalar(2)])?, v);
    assert_eq!(v.tile([2, 1, 2])?, array![[[1, 2, 1, 2]], [[1, 2, 1, 2]]]);
    assert_eq!(m.roll([0, 1], 1)?, array![[6, 5], [4, 3]]);
    assert_eq!(v.diag(-1)?, array![[0, 0, 0], [1, 0, 0], [0, 2, 0]]);
    assert_eq!((m.diag(1)?, m.diag(isize::MIN)?.len(), m.trace()?), (array![4], 0, 9));
    assert_eq!((m.tril(isize::MAX)?, m.triu(isize::MIN)?), (m.clone(), m.clone()));
    assert_eq!(empty.pad([(0, 0), (1, 0)], PadMode::Constant(7))?, array![[7], [7]]);
    assert_eq!(empty.pad([(5, 0), (0, 0)], PadMode::Wrap)?.shape(), [7, 0]);
    assert_eq!((empty.roll(1, 3)?, empty.tril(0)?), (empty.clone(), empty.clone()));
    assert_eq!((m.repeat(1, 0)?, m.repeat_by(1, [0])?), (empty.clone(), empty));
    let grid = meshgrid([&v, &array![7], &array![3, 4, 5]], MeshIndexing::Ij)?;
    assert_eq!(
        (&grid[0], &grid[2]),
        (&array![[[1, 1, 1]], [[2, 2, 2]]], &array![[[3, 4, 5]], [[3, 4, 5]]])
    );
    Ok(())
}

#[test]
fn bad_shapes_and_sizes_are_refused() -> Result<()> {
    let (v, m) = (array![1, 2], array![[3, 4], [5, 6]]);
    assert_refused(concat(0, Vec::<Array<i32>>::new()), "concat: there are no arrays to join");
    assert_refused(
        concat(0, [&m, &m, &v]),
        "concat: shapes [2, 2] and [2]: arrays 0 and 2 may differ only on axis 0",
    );
    assert_refused(stack(0, [&m, &v]), "stack: shapes [2, 2] and [2]: arrays 0 and 1 differ");
    assert_refused(
        m.split(1, 0),
        "split: shape [2, 2]: axis 1 does not divide into 0 equal pieces",
    );
    assert_refused(v.repeat_by(0, [1, -1]), "repeat_by: -1 is not a possible count");
    assert_refused(v.tril(0), "tril: shape [2]: has fewer than two axes");
    assert_refused(v.trace(), "trace: shape [2]: is not of rank 2");
    assert_refused(meshgrid([&m], MeshIndexing::Xy), "meshgrid: shape [2, 2]: is not of rank 1");
    assert_refused(
        v.slice(s![..0])?.pad([(1, 0)], PadMode::Edge),
        "pad: shape [0]: axis 0 is empty, so only a constant can pad it",
    );
    let (huge, long) = (usize::MAX, v.broadcast_to([1 << 61, 2])?);
    assert!(m.tile([huge, huge]).is_err() && m.repeat(0, huge).is_err());
    assert!(v.repeat_by(0, [1_i64 << 61]).is_err() && v.diag(isize::MIN).is_err());
    assert!(v.pad([(huge, huge)], PadMode::Wrap).is_err() && v.one_hot::<u8>(huge).is_err());
    assert!(concat(0, vec![long.clone(); 9]).is_err() && long.unstack(0).is_err());
    Ok(())
}
