//! Fourier transforms in `f64`: by halving for powers of two, and by Bluestein's convolution otherwise.

use std::f64::consts::TAU;

use nd4j_buffer::pool::vec_with_capacity;
use nd4j_buffer::{Complex64, Element, with_element};

use crate::Result;
use crate::backend::{Input, Output, collected};

pub(super) fn run(
    len: usize,
    inverse: bool,
    scale: f64,
    input: &Input<'_>,
    output: &Output<'_>,
) -> Result<()> {
    let last = input.shape().len() - 1;
    let (given, wanted) = (input.shape()[last], output.shape()[last]);
    let values = with_element!(input.dtype(), T => converted::<T, Complex64>(&input.read()?)?);
    // The inverse is the conjugate of the transform of the conjugates.
    let turn = |z: Complex64| if inverse { z.conj() } else { z };
    let plan = Plan::new(len)?;
    let (mut lane, mut results) =
        (vec_with_capacity(plan.size)?, vec_with_capacity(output.layout().len())?);
    for values in values.chunks_exact(given) {
        lane.clear();
        lane.extend(values.iter().copied().map(turn));
        lane.resize(plan.size, Complex64::ZERO);
        if !output.dtype().is_complex() {
            for j in 0..=len / 2 {
                match (len - j) % len {
                    mirror if mirror == j => lane[j].im = 0.0,
                    mirror => lane[mirror] = lane[j].conj(),
                }
            }
        }
        plan.transform(&mut lane);
        results.extend(lane[..wanted].iter().map(|&z| turn(z) * scale));
    }
    with_element!(output.dtype(), T => output.write(&converted::<_, T>(&results)?))
}

fn converted<T: Element, U: Element>(values: &[T]) -> Result<Vec<U>> {
    table(values.len(), |i| values[i].cast())
}

fn table<T>(len: usize, entry: impl FnMut(usize) -> T) -> Result<Vec<T>> {
    collected((0..len).map(entry))
}

/// exp(-2πi · `k` / `n`), exact at the quarter turns.
fn root(k: u128, n: u128) -> Complex64 {
    let quarters = 4 * (k % n);
    let (sin, cos) = (TAU / 4.0 * ((quarters % n) as f64 / n as f64)).sin_cos();
    let (re, im) = [(cos, -sin), (-sin, -cos), (-cos, sin), (sin, cos)][(quarters / n) as usize];
    Complex64::new(re, im)
}

struct Plan {
    /// The power of two at which the work is done.
    size: usize,
    roots: Vec<Complex64>,
    /// exp(-πi · j² / len), unless the length is a power of two.
    chirp: Vec<Complex64>,
    /// The transform of the chirp's conjugate, laid out both ways from index 0.
    filter: Vec<Complex64>,
}

impl Plan {
    fn new(len: usize) -> Result<Self> {
        let size = if len.is_power_of_two() { len } else { (2 * len - 1).next_power_of_two() };
        let roots = table(size / 2, |k| root(k as u128, size as u128))?;
        let mut plan = Self { size, roots, chirp: Vec::new(), filter: Vec::new() };
        if size != len {
            plan.chirp = table(len, |j| root((j as u128).pow(2), 2 * len as u128))?;
            let tap = |j: usize| plan.chirp.get(j.min(size - j)).map(|z| z.conj() / size as f64);
            let mut filter = table(size, |j| tap(j).unwrap_or_default())?;
            plan.halve(&mut filter);
            plan.filter = filter;
        }
        Ok(plan)
    }

    /// Transforms a signal that is padded with zeros to the plan's size.
    fn transform(&self, lane: &mut [Complex64]) {
        if self.chirp.is_empty() {
            return self.halve(lane);
        }
        lane.iter_mut().zip(&self.chirp).for_each(|(x, w)| *x *= w);
        self.halve(lane);
        lane.iter_mut().zip(&self.filter).for_each(|(x, h)| *x = (*x * h).conj());
        self.halve(lane);
        lane.iter_mut().zip(&self.chirp).for_each(|(x, w)| *x = x.conj() * w);
    }

    /// The radix-2 transform of the plan's size.
    fn halve(&self, lane: &mut [Complex64]) {
        let levels = self.size.ilog2();
        for i in 1..self.size {
            let mirror = i.reverse_bits() >> (usize::BITS - levels);
            if i < mirror {
                lane.swap(i, mirror);
            }
        }
        for half in (0..levels).map(|level| 1 << level) {
            for block in lane.chunks_exact_mut(2 * half) {
                let (low, high) = block.split_at_mut(half);
                let roots = self.roots.iter().step_by(self.size / (2 * half));
                for ((a, b), w) in low.iter_mut().zip(high).zip(roots) {
                    let turned = *b * w;
                    (*a, *b) = (*a + turned, *a - turned);
                }
            }
        }
    }
}
