//! No result's bits depend on the threads or on the caches.

use fastrand::Rng;
use nd4j_api::Result;
use nd4j_api::backend::{Op, Outcome, strict};
use nd4j_api::prelude::*;

use super::Machine;

/// Caches and grains from far below any real ones to far above.
const SIZES: [([usize; 3], usize); 4] = [
    ([32 << 10, 512 << 10, 32 << 20], super::cost::WAKING),
    ([8 << 10, 8 << 10, 8 << 10], 40_000),
    ([48 << 10, 2 << 20, 300 << 10], 900_000),
    ([1 << 20, 64 << 20, 1 << 30], 1 << 40),
];

#[derive(Clone, Copy, Debug, PartialEq)]
struct Other([usize; 3], usize);

type Array = NdArray<f32, Other>;

nd4j_api::use_host_memory!(Other);

impl Backend for Other {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        crate::cpu::run(op, &Machine { caches: self.0, grain: self.1, ..*Machine::host() })
    }
}

/// Values whose sums are inexact, with their axes in any order and either direction.
fn sample(rng: &mut Rng, on: Other, shape: &[usize]) -> Result<Array> {
    let mut order = Vec::from_iter(0..shape.len());
    rng.shuffle(&mut order);
    let (mut strides, mut len, mut offset) = (vec![0; shape.len()], 1, 0);
    for axis in order {
        let is_reversed = rng.usize(..5) == 0;
        strides[axis] = if is_reversed { -(len as isize) } else { len as isize };
        offset += if is_reversed { len * (shape[axis] - 1) } else { 0 };
        len *= shape[axis] + usize::from(rng.usize(..5) == 0);
    }
    let values = Vec::from_iter((0..len).map(|_| rng.f32() - 0.3));
    on.from_buffer(values.into(), nd4j_api::Layout::new(shape, &strides, offset)?)
}

/// `work` is given three lengths, whose product is at most 2^`bits`.
fn check(bits: u32, work: fn(&mut Rng, Other, [usize; 3]) -> Result<Vec<Array>>) {
    let pools =
        [1, 2, 5, 3].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap());
    for seed in 0..40 {
        let mut results = pools.iter().zip(SIZES).map(|(pool, (caches, grain))| {
            let rng = &mut Rng::with_seed(seed);
            let mut cuts = [0, rng.u32(..=bits), rng.u32(..=bits), bits];
            cuts.sort_unstable();
            let sides = [0, 1, 2].map(|i| 1_usize << (cuts[i + 1] - cuts[i]));
            let sides = sides.map(|most| rng.usize(most.div_ceil(2)..=most));
            let arrays =
                pool.install(|| strict(|| work(rng, Other(caches, grain), sides))).unwrap();
            Vec::from_iter(arrays.iter().flat_map(|it| it.iter().map(|x| x.to_bits())))
        });
        let first = results.next().unwrap();
        assert!(results.all(|other| other == first), "seed {seed}");
    }
}

#[test]
fn reductions_keep_their_bits() {
    check(18, |rng, on, shape| {
        let (a, b) = (sample(rng, on, &shape)?, sample(rng, on, &shape)?);
        let axes = Vec::from_iter((0..3).filter(|_| rng.bool()));
        Ok(vec![
            a.sum_axis(..)?,
            a.sum_axis(&axes[..])?,
            (a.expr() * &b).sum_axis(&axes[..])?,
            a.var_axis(&axes[..], 0.0)?,
            a.softmax(&axes[..])?,
            a.round().argmax_axis(&axes[..])?.cast(),
        ])
    });
}

#[test]
fn products_keep_their_bits() {
    check(21, |rng, on, [m, k, n]| {
        let batch = rng.usize(1..=2);
        Ok(vec![sample(rng, on, &[batch, m, k])?.matmul(&sample(rng, on, &[k, n])?)?])
    });
}
