//! Index arrays and masks, against plain loops.

use fastrand::Rng;
use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

use crate::model::{Model, assert_refused, check_everywhere, draw, indices, with};
use crate::samples::{shape, small};

fn index(len: usize) -> impl Fn(&mut Rng) -> i64 {
    move |rng| rng.i64(-(len as i64)..len as i64)
}

fn wrap(index: i64, len: usize) -> usize {
    index.rem_euclid(len as i64) as usize
}

type Source<'a> = &'a dyn Fn(&[usize]) -> Vec<usize>;
type Writer<'a, T, B> = &'a dyn Fn(&mut NdArray<T, B>, &NdArray<T, B>) -> Result<()>;

/// Checks a read, an overwrite and an addition, given the table's index for each picked element.
fn check_picks<T: Number, B: Backend>(
    rng: &mut Rng,
    (mut array, mut table): (NdArray<T, B>, Model<T>),
    (picked, source): (&[usize], Source<'_>),
    read: NdArray<T, B>,
    writers: [Writer<'_, T, B>; 2],
) -> Result<()> {
    let case = format!("{picked:?} of {:?} on {:?}", array.layout(), array.backend());
    let places = Model::from_fn(picked, |i| table.position(&source(i)) as u64).elements;
    let elements = places.iter().map(|&place| table.elements[place as usize]).collect();
    Model { shape: picked.to_vec(), elements }.assert_is(&read, &case);
    for (adds, write) in [false, true].into_iter().zip(writers) {
        let (values, model) = draw(array.backend(), rng, picked, small::<T>);
        write(&mut array, &values)?;
        for (&place, value) in places.iter().zip(model.elements) {
            let element = &mut table.elements[place as usize];
            *element = if adds { element.plus(value) } else { value };
        }
        table.assert_is(&array, &format!("adding ({adds}) to {case}"));
    }
    Ok(())
}

fn on_one_axis<T: Number, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let own = shape(rng, most);
    let axis = rng.usize(..own.len());
    let (array, table) = draw(backend, rng, &own, small::<T>);
    let listed = if rng.bool() {
        vec![rng.usize(1..=2 * own[axis])]
    } else {
        vec![2, own[axis].div_ceil(2)]
    };
    let (picks, model) = draw(backend, rng, &listed, index(own[axis]));
    let (picked, end) = ([&own[..axis], &listed, &own[axis + 1..]].concat(), axis + listed.len());
    let source =
        |i: &[usize]| [&i[..axis], &[wrap(model.at(&i[axis..end]), own[axis])], &i[end..]].concat();
    let read = array.take(axis, &picks)?;
    check_picks(
        rng,
        (array, table),
        (&picked, &source),
        read,
        [&|array, values| array.put(axis, &picks, values), &|array, values| {
            array.put_add(axis, &picks, values)
        }],
    )
}

fn along_an_axis<T: Number, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let full = shape(rng, most);
    let axis = rng.usize(..full.len());
    let mut thinned =
        || full.iter().map(|&len| if rng.usize(..5) == 0 { 1 } else { len }).collect::<Vec<_>>();
    let (own, listed) = (with(&thinned(), axis, full[axis]), thinned());
    let (array, table) = draw(backend, rng, &own, small::<T>);
    let (picks, model) = draw(backend, rng, &listed, index(own[axis]));
    let picked: Vec<_> = with(&own, axis, 1).iter().zip(&listed).map(|(&a, &b)| a.max(b)).collect();
    let source = |i: &[usize]| with(i, axis, wrap(model.at(i), own[axis]));
    let read = array.take_along_axis(axis, &picks)?;
    check_picks(
        rng,
        (array, table),
        (&picked, &source),
        read,
        [&|array, values| array.put_along_axis(axis, &picks, values), &|array, values| {
            array.put_add_along_axis(axis, &picks, values)
        }],
    )
}

fn on_several_axes<T: Number, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let own = shape(rng, most);
    let (indexed, rest) = own.split_at(rng.usize(1..=own.len()));
    let common = shape(rng, most / rest.iter().product::<usize>());
    let (array, table) = draw(backend, rng, &own, small::<T>);
    let drawn = indexed.iter().enumerate().map(|(axis, &len)| {
        let listed: Vec<_> =
            common.iter().map(|&len| if axis > 0 && rng.bool() { 1 } else { len }).collect();
        draw(backend, rng, &listed, index(len))
    });
    let (picks, models): (Vec<_>, Vec<_>) = drawn.unzip();
    let source = |i: &[usize]| {
        let (first, last) = i.split_at(common.len());
        let named = models.iter().zip(indexed).map(|(model, &len)| wrap(model.at(first), len));
        named.chain(last.iter().copied()).collect()
    };
    let read = array.gather(&picks)?;
    check_picks(
        rng,
        (array, table),
        (&[&common, rest].concat(), &source),
        read,
        [&|array, values| array.scatter(&picks, values), &|array, values| {
            array.scatter_add(&picks, values)
        }],
    )
}

fn by_a_mask<T: Element, B: Backend>(backend: &B, rng: &mut Rng, most: usize) -> Result<()> {
    let own = shape(rng, most);
    let first = if rng.bool() { 0 } else { rng.usize(..own.len()) };
    let (end, density) =
        (rng.usize(first + 1..=own.len()), [0.0, 0.01, 0.5, 0.9, 1.0][rng.usize(..5)]);
    let (mut array, mut table) = draw(backend, rng, &own, small::<T>);
    let (mask, flags) = draw(backend, rng, &own[first..end], |rng| rng.f32() < density);
    let case = format!("{:?} from {first} of {:?}", mask.layout(), array.layout());

    let found: Vec<_> = indices(&flags.shape).filter(|i| flags.at(i)).collect();
    Model::from_fn(&[found.len(), end - first], |i| found[i[0]][i[1]] as i64)
        .assert_is(&mask.argwhere()?, &case);
    let picked = [&own[..first], &[found.len()], &own[end..]].concat();
    let source = |i: &[usize]| [&i[..first], &found[i[first]], &i[first + 1..]].concat();
    let want = Model::from_fn(&picked, |i| table.at(&source(i)));
    want.assert_is(&array.compress(first, &mask)?, &case);
    if first == 0 && !found.is_empty() {
        want.assert_is(&array.masked_select(&mask)?, &case);
        want.assert_is(&array.gather(mask.nonzero()?)?, &case);
        let (values, new) = draw(backend, rng, &picked, small::<T>);
        array.masked_put(&mask, values)?;
        for (i, value) in indices(&picked).zip(new.elements) {
            let place = table.position(&source(&i));
            table.elements[place] = value;
        }
        table.assert_is(&array, &case);
    }
    if end == own.len() {
        let (values, new) = draw(backend, rng, &own, small::<T>);
        array.replace_where(mask, values)?;
        Model::from_fn(&own, |i| if flags.at(&i[first..]) { new.at(i) } else { table.at(i) })
            .assert_is(&array, &case);
    }
    Ok(())
}

#[test]
fn indices_on_one_axis_match_loops() -> Result<()> {
    check_everywhere!(on_one_axis: u8, i16, f32, Complex64)
}

#[test]
fn indices_along_an_axis_match_loops() -> Result<()> {
    check_everywhere!(along_an_axis: i32, f64, Complex32)
}

#[test]
fn indices_on_several_axes_match_loops() -> Result<()> {
    check_everywhere!(on_several_axes: i8, i64, f32)
}

#[test]
fn masks_match_loops() -> Result<()> {
    check_everywhere!(by_a_mask: bool, bf16, f64)
}

#[test]
fn a_bad_index_is_named_and_changes_nothing() {
    let mut a = array![[1, 2, 3], [4, 5, 6]];
    let outside =
        |op, index: i64| format!("{op}: index {index} is out of range for axis 1 of length 3");
    assert_refused(a.put(1, [0, 3], 9), &outside("put", 3));
    assert_refused(a.put_add(-1, array![0, 7, -4].flip(0).unwrap(), 9), &outside("put_add", -4));
    assert_refused(a.scatter([[0, 1], [0, i64::MIN]], 9), &outside("scatter", i64::MIN));
    assert_refused(a.take(1, array![u64::MAX]), &outside("take", i64::MAX));
    assert_refused(a.take_along_axis(1, array![[0_u8], [255]]), &outside("take_along_axis", 255));
    assert_refused(a.slice(s![..0]).unwrap().take(1, [3]), &outside("take", 3));
    assert_refused(a.take(2, [0]), "take: axis 2 is out of range for rank 2");
    assert_refused(
        a.gather([[0], [0], [0]]),
        "gather: shape [2, 3]: takes 1 to 2 index arrays, not 3",
    );
    assert_refused(
        a.put(1, [0, 1], array![1, 2, 3]),
        "put: shapes [3] and [2, 2]: the first does not broadcast to the second",
    );
    assert_refused(
        a.masked_put(array![true, true, true], 0),
        "masked_put: shapes [2, 3] and [3]: the mask must match the array's axes from 0 on",
    );
    assert_refused(array![0, -1].one_hot::<f32>(3), "one_hot: label -1 is not in 0..3");
    assert_eq!(a, array![[1, 2, 3], [4, 5, 6]]);
}

#[test]
fn empty_and_scalar_selections_keep_their_shapes() -> Result<()> {
    let (a, none) = (array![[1, 2, 3], [4, 5, 6]], Array::<i64>::zeros(0)?);
    assert_eq!(a.take(0, &none)?.shape(), [0, 3]);
    assert_eq!(none.take(0, &none)?.shape(), [0]);
    assert_refused(none.take(0, [0]), "take: index 0 is out of range for axis 0 of length 0");
    assert_eq!(a.take(1, Array::scalar(-1))?, array![3, 6]);
    assert_eq!(a.masked_select(true)?, array![[[1, 2, 3], [4, 5, 6]]]);
    assert_eq!(a.masked_select(false)?.shape(), [0, 2, 3]);
    assert_eq!(none.nonzero()?, std::slice::from_ref(&none));
    assert_eq!(none.one_hot::<bool>(0)?.shape(), [0, 0]);
    assert_eq!(array![[1_u8], [0]].one_hot::<i8>(2)?, array![[[0, 1]], [[1, 0]]]);
    assert_eq!(array![0.0, f32::NAN, -0.0, 2.0].nonzero()?, [array![1, 3]]);
    assert_eq!(array![7].broadcast_to([1 << 40, 1 << 20])?.gather([[-1], [5]])?, array![7]);
    Ok(())
}

#[test]
fn adding_by_index_sums_halves_in_single_precision_and_spares_clones() -> Result<()> {
    let before = Array::<f16>::zeros(2)?;
    let mut counts = before.clone();
    counts.put_add(0, vec![1; 4096], f16::ONE)?;
    assert_eq!((before.cast(), counts.cast()), (array![0, 0], array![0, 4096]));
    Ok(())
}
