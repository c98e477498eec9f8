//! Random operations, valid or not, on a buffer and on a plain `Vec`.

use fastrand::Rng;
use nd4j_buffer::prelude::*;
use nd4j_buffer::with_element;

use crate::{BIG, random_buffer, random_vec};

/// `source`, converted one element at a time.
fn converted<T: Element>(source: &DataBuffer) -> Vec<T> {
    with_element!(source.dtype(), S => {
        source.try_as_slice::<S>().unwrap().iter().map(|x| x.cast()).collect()
    })
}

/// The positions of a strided run, if it is valid.
fn positions(offset: usize, stride: usize, count: usize, len: usize) -> Option<Vec<usize>> {
    let all: Vec<_> = (0..count).map(|k| offset + k * stride).collect();
    (stride > 0 && offset <= len && all.iter().all(|&i| i < len)).then_some(all)
}

/// The writes that an operation should make, or `None` if it should be refused.
type Writes<T> = Option<Vec<(usize, T)>>;

/// Tries one random write on `target`, and returns whether it succeeded and what it should have done.
fn write<T: Element>(rng: &mut Rng, target: &mut impl BufferWrite) -> (bool, Writes<T>) {
    let len = target.len();
    let dtype = *rng.choice(DataType::ALL).unwrap();
    let source_len = if rng.bool() { len } else { rng.usize(..len + 3) };
    let source = random_buffer(rng, dtype, source_len);
    let values = converted::<T>(&source);
    let packed = |values: Vec<T>| values.into_iter().enumerate().collect::<Vec<_>>();
    let whole = |values: Vec<T>| (values.len() == len).then(|| packed(values));
    let (result, writes) = match rng.u8(..9) {
        0 => {
            let (index, value) = (rng.usize(..len + 2), rng.i64(..));
            (target.put(index, value), (index < len).then(|| vec![(index, value.cast())]))
        }
        1 => {
            let value = rng.f64() * 600.0 - 300.0;
            (target.fill(value), whole(vec![value.cast(); len]))
        }
        2 => (target.assign(&source), whole(values)),
        3 => (target.set_data(&source), (source_len <= len).then(|| packed(values))),
        4 => {
            let tail_len = len.saturating_sub(source_len) + rng.usize(..5) / 4;
            let tail = random_vec::<T>(rng, tail_len);
            (target.assign_concat(&[&source, &tail]), whole([values, tail].concat()))
        }
        5 => {
            let (offset, stride) = (rng.usize(..4), rng.usize(..4));
            let run: Vec<T> = values.iter().copied().skip(offset).step_by(stride.max(1)).collect();
            let tail = random_vec::<T>(rng, len.saturating_sub(run.len()));
            let result = target.assign_strided(&[offset, 0], &[stride, 1], &[&source, &tail]);
            (result, whole([run, tail].concat()).filter(|_| stride > 0 && offset <= source_len))
        }
        6 => {
            let indices: Vec<_> = (0..source_len).map(|_| rng.usize(..=len * 21 / 20)).collect();
            let valid = indices.iter().all(|&index| index < len);
            let result = target.assign_at(&indices, &source);
            (result, valid.then(|| indices.into_iter().zip(values).collect()))
        }
        7 => {
            let [count, stride, source_stride, offset, source_offset] =
                [5; 5].map(|n| rng.usize(..n));
            let to = positions(offset, stride, count, len);
            let from = positions(source_offset, source_stride, count, source_len);
            let result =
                target.copy_at_stride(&source, count, stride, source_stride, offset, source_offset);
            let pair = |(to, from): (Vec<_>, Vec<usize>)| {
                to.into_iter().zip(from.into_iter().map(|i| values[i])).collect()
            };
            (result, to.zip(from).map(pair))
        }
        _ => {
            let bytes = values.as_data_view().to_bytes(Endian::Big).unwrap();
            (target.copy_from_bytes(&bytes, Endian::Big), whole(values))
        }
    };
    (result.is_ok(), writes)
}

/// Equal bit for bit, save that converting a NaN may change its payload.
#[track_caller]
fn assert_same<T: Element>(actual: &[T], expected: &[T]) {
    assert_eq!(format!("{actual:?}"), format!("{expected:?}"));
}

fn follows_the_model<T: Element>(rng: &mut Rng) {
    let mut model = random_vec::<T>(rng, 20);
    let mut buffer = Buffer::from_vec(model.clone());
    for _ in 0..400 {
        let bystander = rng.bool().then(|| (buffer.clone(), model.clone()));
        let (offset, (succeeded, writes)) = if rng.bool() {
            (0, write::<T>(rng, &mut buffer))
        } else {
            let offset = rng.usize(..=model.len());
            let len = rng.usize(..=model.len() - offset);
            (offset, write::<T>(rng, &mut buffer.view_mut(offset, len).unwrap()))
        };
        assert_eq!(succeeded, writes.is_some());
        writes.into_iter().flatten().for_each(|(index, value)| model[offset + index] = value);
        if rng.u8(..10) == 0 {
            model.resize(rng.usize(..40), T::ZERO);
            buffer.reallocate(model.len()).unwrap();
        }
        assert_same(&buffer, &model);
        if let Some((clone, earlier)) = bystander {
            assert_same(&clone, &earlier);
        }
        let [offset, stride, count] = [8; 3].map(|n| rng.usize(..n));
        let expected = positions(offset, stride, count, model.len())
            .map(|all| all.into_iter().map(|i| model[i].cast::<i64>()).collect::<Vec<_>>());
        assert_eq!(buffer.get_strided::<i64>(offset, stride, count).ok(), expected);
        assert_eq!(buffer.get_as::<u16>(offset).ok(), model.get(offset).map(|x| x.cast()));
    }
}

#[test]
fn every_type_follows_the_model() {
    let mut rng = Rng::with_seed(2);
    for &dtype in DataType::ALL {
        with_element!(dtype, T => follows_the_model::<T>(&mut rng));
    }
}

#[test]
fn every_pair_of_types_casts_element_by_element() {
    let mut rng = Rng::with_seed(3);
    for &from in DataType::ALL {
        let source = random_buffer(&mut rng, from, 67);
        for &to in DataType::ALL {
            with_element!(to, T => {
                let cast = source.cast(to).unwrap().into_typed::<T>().unwrap();
                assert_same(&cast, &converted(&source));
                assert_same(&source.to_vec_as::<T>().unwrap(), &cast);
            });
        }
    }
}

#[test]
fn copies_keep_every_bit() {
    let signalling = Buffer::from_vec(vec![f32::from_bits(0x7f80_0001), -0.0]);
    assert_eq!(signalling.dup().unwrap().as_bytes(), signalling.as_bytes());

    let mut buffer = UInt64Buffer::zeros(7).unwrap();
    buffer.view_mut(0, 1).unwrap().fill(BIG).unwrap();
    buffer.put(1, BIG).unwrap();
    buffer.view_mut(2, 1).unwrap().assign([BIG as i64]).unwrap();
    buffer.view_mut(3, 1).unwrap().assign_concat(&[&[BIG]]).unwrap();
    buffer.view_mut(4, 1).unwrap().assign_strided(&[1], &[2], &[&[0, BIG]]).unwrap();
    buffer.assign_at(&[5], [BIG]).unwrap();
    buffer.copy_at_stride([0, BIG], 1, 2, 2, 6, 1).unwrap();
    let round_trip = buffer.cast::<i64>().unwrap().cast::<u64>().unwrap().dup().unwrap();
    assert_eq!(round_trip.as_slice(), [BIG; 7]);
    assert_eq!(round_trip.get_number(0).unwrap(), Scalar::UInt(BIG));
    assert_eq!(round_trip.view(0, 1).unwrap().to_string(), "[9223372036854775809]");
}

#[test]
fn views_count_from_their_parent_and_know_their_root() {
    let place =
        |view: DataView<'_>| (view.offset(), view.original_offset(), view.underlying_length());
    let mut buffer = IntBuffer::zeros(10).unwrap();
    let middle = buffer.view_mut(1, 8).unwrap().into_view_mut(2, 5).unwrap();
    let (mut left, mut right) = middle.split_at(2).unwrap();
    assert_eq!((place(left.as_data_view()), place(right.as_data_view())), ((0, 3, 10), (2, 5, 10)));
    assert!(left.same_underlying_data(&right));
    std::thread::scope(|threads| {
        threads.spawn(|| left.fill(1).unwrap());
        right.try_as_mut_slice::<i32>().unwrap().fill(2);
    });
    assert_eq!(buffer.as_slice(), [0, 0, 0, 1, 1, 2, 2, 2, 0, 0]);

    let empty = buffer.view(10, 0).unwrap();
    assert_eq!((empty.len(), place(empty)), (0, (10, 10, 10)));
    assert!(empty.same_underlying_data(buffer.clone()));
    assert!(!buffer.same_underlying_data(buffer.dup().unwrap()));
    assert!(buffer.view(2, 3).unwrap().view(1, 3).is_err());
}
