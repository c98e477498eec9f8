//! Seeded arrays in awkward layouts, and a way to run them on every backend.

use fastrand::Rng;
use nd4j_cpu::buffer::Buffer;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Layout, VectorLevel};

/// Elements under a layout, which is broadcast to `shape`.
#[derive(Clone)]
pub(crate) struct Sample<T: Element> {
    elements: Vec<T>,
    pub layout: Layout,
    pub shape: Vec<usize>,
}

impl<T: Element> Sample<T> {
    /// Permuted, reversed, gapped or broadcast along any axes, or else plain.
    pub(crate) fn new(rng: &mut Rng, shape: &[usize], value: impl FnMut(&mut Rng) -> T) -> Self {
        let repeats = rng.usize(..4) == 0;
        let own: Vec<_> =
            shape.iter().map(|&len| if repeats && rng.bool() { 1 } else { len }).collect();
        Self { shape: shape.to_vec(), ..Self::writable(rng, &own, value) }
    }

    /// As [`new`](Self::new), but never broadcast.
    pub(crate) fn writable(
        rng: &mut Rng,
        shape: &[usize],
        mut value: impl FnMut(&mut Rng) -> T,
    ) -> Self {
        let mut fastest_first: Vec<_> = (0..shape.len()).rev().collect();
        if rng.bool() {
            rng.shuffle(&mut fastest_first);
        }
        let awkward = rng.bool();
        let (mut strides, mut offset) = (vec![0; shape.len()], rng.usize(..3));
        let (start, mut stride) = (offset, 1);
        for axis in fastest_first {
            stride = match rng.usize(..8) {
                0 if awkward => stride * 2,
                1 | 2 if awkward => stride + rng.usize(1..3),
                _ => stride,
            };
            strides[axis] = stride as isize;
            if awkward && rng.usize(..3) == 0 {
                strides[axis] = -strides[axis];
                offset += stride * (shape[axis] - 1);
            }
            stride *= shape[axis];
        }
        let elements = (0..start + stride).map(|_| value(rng)).collect();
        Self {
            elements,
            layout: Layout::new(shape, &strides, offset).unwrap(),
            shape: shape.to_vec(),
        }
    }

    pub(crate) fn buffer(&self) -> Buffer<T> {
        Buffer::from_slice(&self.elements).unwrap()
    }

    pub(crate) fn on<B: Backend>(&self, backend: &B) -> NdArray<T, B> {
        backend.from_buffer(self.buffer(), self.layout.clone()).unwrap()
    }
}

/// A shape of up to `most` elements, with lengths on both sides of vector widths and tile edges.
pub(crate) fn shape(rng: &mut Rng, most: usize) -> Vec<usize> {
    const LENGTHS: [usize; 24] = [
        1, 2, 2, 3, 3, 4, 5, 7, 8, 11, 12, 16, 24, 31, 33, 62, 65, 127, 257, 512, 1025, 2049, 4100,
        8195,
    ];
    let mut room = most;
    let mut shape: Vec<_> = (0..rng.usize(1..=5))
        .map(|_| {
            let len = LENGTHS[rng.usize(..LENGTHS.partition_point(|&len| len <= room))];
            room /= len;
            len
        })
        .collect();
    rng.shuffle(&mut shape);
    shape
}

/// Whole numbers so small that their sums are exact in any order.
pub(crate) fn small<T: Element>(rng: &mut Rng) -> T {
    Complex64::new(rng.i8(-9..=9).into(), rng.i8(-9..=9).into()).cast()
}

pub(crate) fn levels() -> impl Iterator<Item = nd4j_cpu::CpuAtLevel> {
    VectorLevel::available().into_iter().map(Cpu::at_level)
}

/// The shape and the bits of an array, with every NaN alike.
pub(crate) fn bits(array: &impl INDArray<Backend: HostBackend>) -> (Vec<usize>, Vec<[u64; 3]>) {
    let canonical = |part: f64| if part.is_nan() { u64::MAX } else { part.to_bits() };
    let elements = array.iter().map(|value| {
        let parts = value.cast::<Complex64>();
        [canonical(parts.re), canonical(parts.im), value.cast::<i64>() as u64]
    });
    (array.shape().to_vec(), elements.collect())
}

/// Asserts that an expression of some samples has the reference's bits on `Cpu` and at every level.
macro_rules! assert_agrees {
    ($label:expr, |$($sample:ident),*| $result:expr) => {{
        macro_rules! on {
            ($backend:expr) => {{
                $(
                    let owned = $sample.on($backend);
                    let $sample = owned.broadcast_to(&$sample.shape[..]).unwrap();
                )*
                nd4j_cpu::backend::strict(|| $crate::samples::bits(&$result))
            }};
        }
        let layouts = [$((&$sample.shape, &$sample.layout)),*];
        let expected = on!(&nd4j_cpu::backend::Reference);
        assert!(on!(&Cpu) == expected, "{}: {layouts:?}", $label);
        for backend in $crate::samples::levels() {
            assert!(on!(&backend) == expected, "{} on {backend:?}: {layouts:?}", $label);
        }
    }};
}
pub(crate) use assert_agrees;
