//! Arrays as plain vectors, to say by loops what an operation should give.

use fastrand::Rng;
use nd4j_cpu::prelude::*;

use crate::samples::{Sample, bits};

/// Elements in row-major order.
#[derive(Clone, Debug)]
pub(crate) struct Model<T> {
    pub shape: Vec<usize>,
    pub elements: Vec<T>,
}

impl<T: Element> Model<T> {
    pub(crate) fn of(array: &impl INDArray<Elem = T>) -> Self {
        Self { shape: array.shape().to_vec(), elements: array.to_vec() }
    }

    pub(crate) fn from_fn(shape: &[usize], mut element: impl FnMut(&mut [usize]) -> T) -> Self {
        Self {
            shape: shape.to_vec(),
            elements: indices(shape).map(|mut i| element(&mut i)).collect(),
        }
    }

    /// Axes of length 1 broadcast.
    pub(crate) fn position(&self, index: &[usize]) -> usize {
        assert_eq!(index.len(), self.shape.len());
        index
            .iter()
            .zip(&self.shape)
            .fold(0, |at, (&i, &len)| at * len + if len == 1 { 0 } else { i })
    }

    pub(crate) fn at(&self, index: &[usize]) -> T {
        self.elements[self.position(index)]
    }

    /// Each lane along `axis` replaced by one of length `len`.
    pub(crate) fn map_lanes<U: Element>(
        &self,
        axis: usize,
        len: usize,
        map: impl Fn(Vec<T>) -> Vec<U>,
    ) -> Model<U> {
        let shape = with(&self.shape, axis, len);
        let (own, inner) = (self.shape[axis], shape[axis + 1..].iter().product());
        let mut elements = vec![U::ZERO; shape.iter().product()];
        for outer in 0..shape[..axis].iter().product() {
            for i in 0..inner {
                let lane = (0..own).map(|j| self.elements[(outer * own + j) * inner + i]).collect();
                (0..len)
                    .zip(map(lane))
                    .for_each(|(j, new)| elements[(outer * len + j) * inner + i] = new);
            }
        }
        Model { shape, elements }
    }

    #[track_caller]
    pub(crate) fn assert_is(&self, got: &impl INDArray<Elem = T>, case: &str) {
        let want = ArrayView::from_slice(&self.shape, &self.elements).unwrap();
        let got = got.to_backend(&Cpu).unwrap();
        assert!(bits(&got) == bits(&want), "{case}: got\n{got}\nwant\n{want}");
    }
}

pub(crate) fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(move |mut position: usize| {
        let mut index = shape.to_vec();
        for len in index.iter_mut().rev() {
            (*len, position) = (position % *len, position / *len);
        }
        index
    })
}

/// A shape or an index with another value on `axis`.
pub(crate) fn with(values: &[usize], axis: usize, value: usize) -> Vec<usize> {
    [&values[..axis], &[value], &values[axis + 1..]].concat()
}

/// An array in an awkward layout, and its model.
pub(crate) fn draw<T: Element, B: Backend>(
    backend: &B,
    rng: &mut Rng,
    shape: &[usize],
    value: impl FnMut(&mut Rng) -> T,
) -> (NdArray<T, B>, Model<T>) {
    let array = Sample::writable(rng, shape, value).on(backend);
    let model = Model::of(&array);
    (array, model)
}

/// Runs `$check::<T, _>(backend, rng, most)` for each type on the reference and at each vector
/// level: often on small arrays, and a few times on ones that threads share.
macro_rules! check_everywhere {
    ($check:ident: $($T:ty),*) => {{
        let rng = &mut fastrand::Rng::with_seed(line!().into());
        nd4j_cpu::backend::strict(|| -> nd4j_cpu::Result<()> {
            $(for most in [6, 30, 30, 300, 300, 1_500].repeat(2) {
                $check::<$T, _>(&nd4j_cpu::backend::Reference, rng, most)?;
                for backend in $crate::samples::levels() {
                    $check::<$T, _>(&backend, rng, most)?;
                }
            }
            $check::<$T, _>(&Cpu::at_level(nd4j_cpu::VectorLevel::best()), rng, 60_000)?;)*
            Ok(())
        })
    }};
}
pub(crate) use check_everywhere;

#[track_caller]
pub(crate) fn assert_refused<T>(result: nd4j_cpu::Result<T>, text: &str) {
    assert_eq!(result.err().map(|error| error.to_string()).as_deref(), Some(text));
}
