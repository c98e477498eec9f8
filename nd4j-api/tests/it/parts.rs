use nd4j_api::doctest::*;
use nd4j_api::{SliceItem, Span};

use crate::awkward::{self, failure};

#[test]
fn parts_cover_each_element_once() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut shape = awkward::shape(rng, 4);
        shape.push(rng.usize(1..8));
        let (mut a, axis, size) =
            (awkward::integers(rng, &shape), rng.usize(..shape.len()), rng.usize(1..5));
        let expected = a.dup() + 4;
        let lanes: Vec<_> = a.lanes(axis)?.map(|lane| lane.to_vec()).collect();
        assert_eq!(lanes.concat(), a.move_axis(axis, -1)?.to_vec());
        assert_eq!(
            (a.axis_iter(axis)?.len(), a.axis_chunks(axis, size)?.len()),
            (shape[axis], shape[axis].div_ceil(size))
        );
        for (i, part) in a.axis_iter(axis)?.enumerate().rev() {
            assert_eq!(part, a.index_axis(axis, i)?);
        }
        for (i, chunk) in a.axis_chunks(axis, size)?.enumerate() {
            assert_eq!(chunk, a.slice_axis(axis, i * size..(i + 1) * size)?);
        }
        a.lanes_mut(axis)?.for_each(|mut part| part += 1);
        a.axis_iter_mut(axis)?.rev().for_each(|mut part| part += 1);
        a.axis_chunks_mut(axis, size)?.for_each(|mut part| part += 1);
        let (mut head, mut tail) = a.split_at_mut(axis, rng.usize(..=shape[axis]))?;
        head += 1;
        tail += 1;
        assert_eq!(a, expected);
    }
    Ok(())
}

#[test]
fn slices_are_refused_exactly_when_they_share_an_element() -> Result<()> {
    let rng = &mut fastrand::Rng::with_seed(3);
    let mut a = Array::arange(0, 5 * 31, 1)?.into_reshaped([5, 31])?;
    let mut outcomes = [0; 2];
    for _ in 0..2000 {
        let mut item = |len: isize| match rng.u8(..5) {
            0 => SliceItem::from(rng.isize(-len..len)),
            _ => Span::from(rng.isize(..len).rem_euclid(len)..)
                .step([1, 2, 3, 4, 6, 7, -1, -2, -5][rng.usize(..9)])
                .into(),
        };
        let (first, second) = ([item(5), item(31)], [item(5), NewAxis, item(31)]);
        let (xs, ys) = (a.slice(first)?.to_vec(), a.slice(second)?.to_vec());
        let disjoint = !xs.iter().any(|x| ys.contains(x));
        let got = a.slices_mut([&first, &second]).ok().map(|views| views.map(|view| view.to_vec()));
        assert_eq!(got, disjoint.then_some([xs, ys]), "{first:?} {second:?}");
        outcomes[usize::from(disjoint)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
    Ok(())
}

#[test]
fn bad_parts_name_the_values() {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    assert_eq!(
        failure(a.slices_mut([&s![0], &s![1, ..2], &s![.., 3..], &s![1, 1..]])),
        "slices_mut: shape [2, 3]: slices 1 and 3 both hold element [1, 1]"
    );
    assert_eq!(failure(a.split_at(0, 3)), "split_at: shape [2, 3]: axis 0 ends before index 3");
    assert_eq!(failure(a.axis_chunks(0, 0)), "axis_chunks: the size is 0");
    assert_eq!(failure(a.lanes_mut(2)), "lanes: axis 2 is out of range for rank 2");
    assert_eq!(a.axis_chunks(1, usize::MAX).unwrap().collect::<Vec<_>>(), [a.view()]);
}
