//! Every type in every layout comes back from every format, or is refused.

use nd4j_api::buffer::BufferRead;
use nd4j_api::io::NamedArrays;
use nd4j_api::io::npz::{Compression, Npz};
use nd4j_api::io::safetensors::SafeTensors;

use super::*;

/// Passes random arrays through `pass`, which must refuse just the types in `lacks`.
fn check(lacks: &[DataType], ranks: &[usize], shortest: usize, pass: impl Fn(&Any) -> Result<Any>) {
    let mut rng = fastrand::Rng::with_seed(8);
    for &dtype in DataType::ALL {
        for &rank in ranks.iter().cycle().take(30) {
            let shape: Vec<_> = (0..rank).map(|_| rng.usize(shortest..5)).collect();
            let array = random_array(&mut rng, dtype, &shape);
            match lacks.contains(&dtype) {
                true => assert_refused(pass(&array), &format!("has no {dtype}")),
                false => assert_eq!(contents(&pass(&array).unwrap()), contents(&array)),
            }
        }
    }
}

const RANKS: [usize; 6] = [0, 1, 2, 3, 4, 5];
const COMPLEX: [DataType; 2] = [DataType::Complex32, DataType::Complex64];

fn through(
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    read: impl FnOnce(&[u8]) -> Result<Any>,
) -> Result<Any> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    read(&bytes)
}

#[test]
fn npy() {
    check(&[DataType::BF16], &RANKS, 0, |a| {
        through(|w| a.write_npy_to(w), |r| Any::read_npy_from(r))
    });
}

#[test]
fn npz() {
    for compression in [Compression::Stored, Compression::Deflated] {
        check(&[DataType::BF16], &RANKS, 0, |a| {
            let arrays = NamedArrays::new().with("first", array![1_u8]).with("a", a);
            through(|w| arrays.write_npz_to(w, compression), |r| Npz::from_reader(r)?.read("a"))
        });
    }
}

#[test]
fn safetensors() {
    check(&[DataType::Complex64], &RANKS, 0, |a| {
        let arrays = NamedArrays::new().with("first", array![1_u8]).with("a", a);
        through(|w| arrays.write_safetensors_to(w), |r| SafeTensors::from_reader(r)?.read("a"))
    });
}

#[test]
fn nd4j_binary() {
    check(&COMPLEX, &RANKS, 0, |a| through(|w| a.write_nd4j_to(w), |r| Any::read_nd4j_from(r)));
}

#[test]
fn nd4j_text() {
    check(&COMPLEX, &RANKS, 0, |a| {
        with_element!(a.dtype(), T => {
            let read = |r: &[u8]| Array::<T>::read_nd4j_text_from(r).map(Any::from);
            let back = through(|w| a.write_nd4j_text_to(w), read)?.into_typed::<T>()?;
            // This form has one spelling for every NaN, so those get their bits back here.
            let original = a.clone().into_typed::<T>()?;
            let is_nan = |x: T| x.cast::<f64>().is_nan();
            let restore = |(x, y): (T, T)| if is_nan(x) && is_nan(y) { y } else { x };
            let buffer = DataBuffer::from(back.iter().zip(original.iter()).map(restore).collect::<Vec<_>>());
            assert_eq!(buffer.as_bytes().len(), contents(a).2.len());
            Any::from_buffer(buffer, Layout::dense(back.shape(), Order::RowMajor)?)
        })
    });
}

#[test]
fn table() {
    check(&COMPLEX, &[2], 1, |a| {
        with_element!(a.dtype(), T => {
            through(|w| a.write_table_to(w), |r| Array::<T>::read_table_from(r).map(Any::from))
        })
    });
}

#[test]
fn every_half_comes_back_from_a_table() {
    for dtype in [DataType::F16, DataType::BF16] {
        let bytes: Vec<_> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
        let buffer = DataBuffer::from_bytes(&bytes, dtype, Endian::Little).unwrap();
        let all = Any::from_buffer(buffer, Layout::dense([1 << 16, 1], Order::RowMajor).unwrap());
        let (all, mut text) = (all.unwrap(), Vec::new());
        all.write_table_to(&mut text).unwrap();
        let back = with_element!(dtype, T => Array::<T>::read_table_from(&text[..]).map(Any::from));
        assert!(contents(&back.unwrap()) == contents(&all));
    }
}

#[test]
fn views_of_every_kind_are_written() {
    let mut row = array![1, 2, 3];
    let tiled = written(|w| row.broadcast_to([2, 3])?.write_npy_to(w));
    assert_eq!(Array::<i32>::read_npy_from(&tiled[..]).unwrap(), array![[1, 2, 3], [1, 2, 3]]);
    let tiled = written(|w| row.broadcast_to([2, 3])?.write_nd4j_to(w));
    assert_eq!(Array::<i32>::read_nd4j_from(&tiled[..]).unwrap(), array![[1, 2, 3], [1, 2, 3]]);
    assert_eq!(written(|w| row.view_mut().write_table_to(w)), b"1\n2\n3\n");
}
