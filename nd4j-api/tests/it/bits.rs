//! Arrays of random bits, for tests that must keep every one.

use nd4j_api::backend::Reference;
use nd4j_api::buffer::{DataBuffer, Endian};
use nd4j_api::doctest::*;
use nd4j_api::{Layout, with_element};

pub(crate) type Any = AnyArray<Reference>;

/// An array's type, its shape, and the bytes of its elements in row-major order.
pub(crate) fn contents(array: &Any) -> (DataType, Vec<usize>, Vec<u8>) {
    let bytes = with_element!(array.dtype(), T => {
        let elements: Vec<T> = array.clone().into_typed::<T>().unwrap().iter().collect();
        bytemuck::cast_slice(&elements).to_vec()
    });
    (array.dtype(), array.shape().to_vec(), bytes)
}

/// Random bits in a random layout: axes permuted, and perhaps reversed or with gaps.
pub(crate) fn random_array(rng: &mut fastrand::Rng, dtype: DataType, shape: &[usize]) -> Any {
    let mut axes: Vec<_> = (0..shape.len()).collect();
    rng.shuffle(&mut axes);
    let awkward = rng.bool();
    let (mut strides, mut offset, mut span) = (vec![0; shape.len()], rng.usize(..3), 1);
    for axis in axes {
        let stride = if awkward { span * rng.usize(1..3) } else { span };
        let reversed = awkward && rng.bool();
        strides[axis] = if reversed { -(stride as isize) } else { stride as isize };
        offset += if reversed { stride * shape[axis].saturating_sub(1) } else { 0 };
        span = stride * shape[axis].max(1);
    }
    let highest = if dtype == DataType::Bool { 1 } else { u8::MAX };
    let bytes: Vec<_> = (0..(span + 2) * dtype.size()).map(|_| rng.u8(..=highest)).collect();
    let buffer = DataBuffer::from_bytes(&bytes, dtype, Endian::NATIVE).unwrap();
    Any::from_buffer(buffer, Layout::new(shape, &strides, offset).unwrap()).unwrap()
}
