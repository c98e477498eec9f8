//! A vector or two times weights that are not in panels, which are read once, as they are stored.

// The indices address registers, and plain loops are the ones that are sure to be unrolled.
#![expect(clippy::needless_range_loop)]

use std::marker::PhantomData;
use std::ops::Range;

use nd4j_api::backend::Window;
use nd4j_api::{DataType, Element, Number};

use super::Layer;
use super::convert::widen;
use super::tilers::{self, FEW};
use crate::gemm::vector::Vector;
use crate::machine::{Machine, cost};
use crate::scratch::with_scratch;
use crate::target::{Routine, array_of};
use crate::threads::{for_each_range, thread_count};
use crate::walk::Lane;

/// The most terms that are added up before they join the rest. It orders sums.
const DEPTH: usize = 4096;

/// Threads share the outputs in multiples of this, so each is at the same place in a vector.
const UNIT: usize = 16;

/// `sums[i] += Σ x[j] weights[i, j]`. One axis of the weights has no gaps, and the other has this `stride`.
pub(super) struct Matvec {
    x: *const u8,
    weights: *const u8,
    stride: isize,
    sums: *mut u8,
    outputs: usize,
    terms: usize,
}

pub(super) type Kernel = unsafe fn(&Matvec);

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// As for [`Layer::run`].
pub(super) unsafe fn run(layer: &Layer, machine: &Machine) -> Option<()> {
    let (weights, outputs) = (&layer.weights, layer.out.shape[1]);
    let is_linear = layer.window == Window::POINT
        && layer.groups == 1
        && layer.x.shape[3] == layer.pixels()
        && layer.out.shape[3] == layer.pixels();
    if !is_linear || layer.pixels() > FEW || !weights.is_plain() {
        return None;
    }
    let [dots, sweep] = tilers::for_vectors((layer.x.dtype, weights.dtype), machine.level)?;
    let tasks = machine.tasks(outputs * layer.channels(), cost::READ * weights.dtype.size().max(2));
    let (kernel, stride, tasks) = match (weights.outputs[0], weights.terms[0]) {
        (stride, 1) => (dots, stride, tasks),
        // The longer a thread's part of each row, the better it is fetched.
        (1, stride) => (sweep, stride, tasks.min(thread_count())),
        _ => return None,
    };
    // SAFETY: the kernel suits the types and the strides, and each output falls to one task.
    for_each_range(outputs.div_ceil(UNIT), tasks, &|units| unsafe {
        let some = units.start * UNIT..outputs.min(units.end * UNIT);
        match layer.x.dtype {
            DataType::F32 => multiply::<f32>(layer, (kernel, stride), some),
            _ => multiply::<f64>(layer, (kernel, stride), some),
        }
    });
    Some(())
}

/// # Safety
/// The inputs are of `T`, the kernel and the stride suit the layer, and nothing else is writing these `outputs`.
unsafe fn multiply<T: Number>(
    layer: &Layer,
    (kernel, stride): (Kernel, isize),
    outputs: Range<usize>,
) {
    let (weights, terms) = (&layer.weights, layer.channels());
    // SAFETY: the scratch has room for the sums, which start as zeros, and for a chunk of a vector.
    with_scratch(outputs.len() + DEPTH.min(terms), |sums: *mut T| unsafe {
        let x = sums.add(outputs.len());
        for row in 0..layer.pixels() {
            let [given, out] = [&layer.x, &layer.out]
                .map(|it| Lane { first: it.at([0, 0, 0, row]).cast::<T>(), step: it.strides[1] });
            sums.write_bytes(0, outputs.len());
            for first in (0..terms).step_by(DEPTH) {
                let terms = DEPTH.min(terms - first);
                Lane::from(x).zip(given.skip(first), terms, |_, to, from| to.write(*from));
                let skipped = first as isize * weights.terms[0] * weights.dtype.size() as isize;
                let weights = weights.at(outputs.start, [0, 0]).wrapping_offset(skipped);
                kernel(&Matvec {
                    x: x.cast(),
                    weights,
                    stride,
                    sums: sums.cast(),
                    outputs: outputs.len(),
                    terms,
                });
            }
            for (place, output) in outputs.clone().enumerate() {
                let scaled = layer
                    .scales
                    .map_or(*sums.add(place), |it| *sums.add(place) * *it.cast::<T>().at(output));
                out.at(output).write(scaled.plus(*layer.biases.cast::<T>().at(output)));
            }
        }
    });
}

/// For weights whose terms have no gaps.
pub(super) struct Dots<V, S>(PhantomData<(V, S)>);

impl<V: Vector, S: Element> Routine for Dots<V, S> {
    type Args = Matvec;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(&Matvec { x, weights, stride, sums, outputs, terms }: &Matvec) {
        const ROWS: usize = 4;
        let (x, gap, whole) =
            (x.cast::<V::Element>(), outputs.div_ceil(ROWS), terms - terms % (2 * V::LANES));
        // SAFETY: every load is of the matvec's own terms and outputs.
        unsafe {
            // The rows are far apart, so that each goes on in memory where the last group's ended.
            for first in 0..gap {
                let row = |i: usize| {
                    weights
                        .cast::<S>()
                        .wrapping_offset((first + i * gap).min(outputs - 1) as isize * stride)
                };
                let (rows, mut parts): ([_; ROWS], _) =
                    (array_of(row), [[V::empty_sum(); 2]; ROWS]);
                for term in (0..whole).step_by(2 * V::LANES) {
                    for half in 0..2 {
                        let at = term + half * V::LANES;
                        for i in 0..ROWS {
                            parts[i][half] = widen::<V, S, AVX2>(rows[i].add(at))
                                .mul_add(V::load(x.add(at)), parts[i][half]);
                        }
                    }
                }
                for i in 0..ROWS {
                    let mut total = V::total(parts[i][0]).add(V::total(parts[i][1])).add_lanes();
                    for term in whole..terms {
                        total = total
                            .plus(rows[i].add(term).read().cast::<V::Element>() * *x.add(term));
                    }
                    if first + i * gap < outputs {
                        let to = sums.cast::<V::Element>().add(first + i * gap);
                        *to = total.plus(*to);
                    }
                }
            }
        }
    }
}

/// For weights whose outputs have no gaps.
pub(super) struct Sweep<V, S>(PhantomData<(V, S)>);

impl<V: Vector, S: Element> Routine for Sweep<V, S> {
    type Args = Matvec;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(matvec: &Matvec) {
        const TERMS: usize = 8;
        let gap = matvec.terms / TERMS;
        // SAFETY: the two loops partition the terms.
        unsafe {
            for first in 0..gap {
                add_terms::<V, S, TERMS, AVX2>(matvec, first, gap);
            }
            for term in gap * TERMS..matvec.terms {
                add_terms::<V, S, 1, AVX2>(matvec, term, 1);
            }
        }
    }
}

/// Adds `N` terms, from the `first` on and `gap` apart, to every sum.
#[inline(always)]
unsafe fn add_terms<V: Vector, S: Element, const N: usize, const AVX2: bool>(
    matvec: &Matvec,
    first: usize,
    gap: usize,
) {
    let &Matvec { x, weights, stride, sums, outputs, .. } = matvec;
    let rows: [_; N] =
        array_of(|k| weights.cast::<S>().wrapping_offset((first + k * gap) as isize * stride));
    let (sums, whole) = (sums.cast::<V::Element>(), outputs - outputs % V::LANES);
    // SAFETY: the caller vouches for these terms, and the two loops partition the outputs.
    unsafe {
        let factors: [_; N] = array_of(|k| *x.cast::<V::Element>().add(first + k * gap));
        for at in (0..whole).step_by(V::LANES) {
            let mut part = [V::empty_sum()];
            for k in 0..N {
                part = V::scale_add([widen::<V, S, AVX2>(rows[k].add(at))], &factors[k], part);
            }
            V::total(part[0]).add(V::load(sums.add(at))).store(sums.add(at));
        }
        for at in whole..outputs {
            let terms = rows
                .iter()
                .zip(factors)
                .map(|(row, factor)| row.add(at).read().cast::<V::Element>() * factor);
            *sums.add(at) = terms.fold(V::Element::ZERO, Number::plus).plus(*sums.add(at));
        }
    }
}
