//! Convolutions in which each output has one channel, so that no input serves a vector of them.
//!
//! The kernel multiplies a panel of neighbouring inputs by a panel of weights. Those are either the channels
//! of a pixel, or the pixels of a row with one weight for all.

// The indices address registers, and plain loops are the ones that are sure to be unrolled.
#![expect(clippy::needless_range_loop)]

use std::marker::PhantomData;

use nd4j_api::DataType;
use nd4j_api::backend::PANEL;

use super::Layer;
use super::images::{Blocks, stage};
#[cfg(target_arch = "x86_64")]
use crate::gemm::vector::x86;
use crate::gemm::vector::{self, Vector};
use crate::kernels::{LINE, Plane, Transfer};
use crate::level::by_level;
use crate::machine::{Machine, cost};
use crate::scratch::with_scratch;
use crate::target::{Routine, Target};
use crate::threads::for_each_range;

/// How many panels of results are summed side by side.
const GROUP: usize = 4;

/// So many groups of panels of results. Steps and offsets count elements.
struct Taps {
    inputs: *const u8,
    step: usize,
    offsets: *const [isize],
    /// A panel for each tap.
    weights: *const u8,
    biases: *const u8,
    out: *mut u8,
    out_step: usize,
    groups: usize,
}

struct Slide<V>(PhantomData<V>);

impl<V: Vector> Routine for Slide<V> {
    type Args = Taps;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(taps: &Taps) {
        let [inputs, weights, biases] =
            [taps.inputs, taps.weights, taps.biases].map(|it| it.cast::<V::Element>());
        // SAFETY: the caller vouches for every panel, each of which is a whole number of pairs of vectors.
        unsafe {
            for first in (0..taps.groups * GROUP).step_by(GROUP) {
                for lane in (0..PANEL).step_by(2 * V::LANES) {
                    let mut sums = [[V::empty_sum(); 2]; GROUP];
                    for (tap, &offset) in (*taps.offsets).iter().enumerate() {
                        for j in 0..2 {
                            let at = lane + j * V::LANES;
                            let factors = V::load(weights.add(tap * PANEL + at));
                            for i in 0..GROUP {
                                sums[i][j] = V::load(
                                    inputs.add((first + i) * taps.step + at).offset(offset),
                                )
                                .mul_add(factors, sums[i][j]);
                            }
                        }
                    }
                    for i in 0..GROUP {
                        for j in 0..2 {
                            let (at, to) = (
                                lane + j * V::LANES,
                                taps.out.cast::<V::Element>().add((first + i) * taps.out_step),
                            );
                            V::total(sums[i][j]).add(V::load(biases.add(at))).store(to.add(at));
                        }
                    }
                }
            }
        }
    }
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// As for [`Layer::run`].
pub(super) unsafe fn run(layer: &Layer, machine: &Machine) -> Option<()> {
    let Layer { x, out, window, groups, .. } = layer;
    let (outputs, size, taps) = (out.shape[1], x.dtype.size(), layer.taps());
    let by_rows = window.stride == [1, 1] && x.strides[3] == 1 && out.shape[3] >= PANEL / 2;
    let by_channels = outputs == *groups && outputs > 1 && window.stride[1] <= PANEL;
    if layer.channels() > 1
        || outputs / groups > 2
        || layer.scales.is_some()
        || !(by_rows || by_channels)
    {
        return None;
    }
    macro_rules! slide {
        ($baseline:ident, $avx2:ident) => {
            by_level!(machine.level; <vector::$baseline as Vector>::Target::run::<Slide<vector::$baseline>>, <x86::$avx2 as Vector>::Target::run::<Slide<x86::$avx2>>)
        };
    }
    let slide: unsafe fn(&Taps) =
        if x.dtype == DataType::F32 { slide!(F32x4, F32x8) } else { slide!(F64x2, F64x4) };
    let (channels, planes, most) =
        if by_rows { (1, outputs, machine.near() / size) } else { (outputs, 1, usize::MAX) };
    let blocks = Blocks::new(layer, channels, 1, 1..most, machine)?;
    let (shape, width) = (blocks.slab(x.ptr, x.dtype), outputs.next_multiple_of(PANEL));
    let offset = |tap: usize| {
        shape.offset([
            0,
            0,
            tap / window.size[1] * window.dilation[0],
            tap % window.size[1] * window.dilation[1],
        ])
    };
    let offsets = Vec::from_iter((0..taps).map(offset));

    let mut weights = vec![0_u64; width * taps * size / size_of::<u64>()];
    // SAFETY: each panel has its own room, and the caller vouches for the layer.
    let biases = unsafe {
        for first in (0..outputs).step_by(PANEL) {
            layer.pack(
                first,
                PANEL.min(outputs - first),
                weights.as_mut_ptr().cast::<u8>().add(first * taps * size),
                machine,
            );
        }
        layer.in_rows(layer.biases, 1, width, machine)
    };

    // The kernel runs on to the end of a group, so both the slab and the results have room to spare.
    let (len, pitch) = (blocks.slab.iter().product::<usize>(), shape.shape[3]);
    let spare = GROUP * (window.stride[1] * channels + PANEL);
    let results =
        if by_rows { len + spare } else { blocks.size[2].next_multiple_of(GROUP) * width };
    let [slab, results, repeated] =
        [len + spare, results, (taps + 1) * PANEL].map(|len| (len * size).next_multiple_of(LINE));
    let tasks = machine.tasks(layer.pixels() * outputs, (taps + 8) * 2 * cost::TERM_BYTE * size);
    for_each_range(planes * blocks.count(), tasks, &|items| {
        // SAFETY: the scratch has those three parts, and all of the slab is written before it is read. Each block of
        // each plane falls to one task.
        with_scratch(slab + results + repeated, |scratch: *mut u8| unsafe {
            let (copy, staged, repeated) =
                (machine.kernels.copier(size), scratch.add(slab), scratch.add(slab + results));
            let slab = blocks.slab(scratch, x.dtype);
            let of = |output: usize| {
                [
                    weights
                        .as_ptr()
                        .cast::<u8>()
                        .add((output / PANEL * taps * PANEL + output % PANEL) * size),
                    biases.as_ptr().cast::<u8>().add(output * size),
                ]
            };
            scratch.add(len * size).write_bytes(0, spare * size);
            for item in items {
                let each = blocks.count() / out.shape[0];
                let (plane, block) =
                    (item / each % planes, blocks.get(item / each / planes * each + item % each));
                stage(x, plane / (outputs / groups), window, &block, &slab, machine);
                let [image, top, left] = block.clone().map(|it| it.start);
                let (rows, columns, offsets) =
                    (block[1].len(), block[2].len(), &raw const offsets[..]);
                if by_rows {
                    let (weights, biases) = (repeated, repeated.add(taps * PANEL * size));
                    for ((to, height), from) in
                        [(weights, taps), (biases, 1)].into_iter().zip(of(plane))
                    {
                        let from = Plane {
                            ptr: from.cast_mut(),
                            row_stride: PANEL as isize,
                            col_stride: 0,
                        };
                        copy(&Transfer { to: Plane::dense(to, PANEL), from, height, width: PANEL });
                    }
                    let groups = ((rows - 1) * pitch + columns).div_ceil(GROUP * PANEL);
                    slide(&Taps {
                        inputs: scratch,
                        step: PANEL,
                        offsets,
                        weights,
                        biases,
                        out: staged,
                        out_step: PANEL,
                        groups,
                    });
                    copy(&Transfer {
                        to: out.plane([image, plane, top, left], [2, 3]),
                        from: Plane::dense(staged, pitch),
                        height: rows,
                        width: columns,
                    });
                    continue;
                }
                for row in 0..rows {
                    for first in (0..outputs).step_by(PANEL) {
                        let (inputs, [weights, biases]) =
                            (slab.at([0, first, row * window.stride[0], 0]), of(first));
                        let (step, groups) = (window.stride[1] * channels, columns.div_ceil(GROUP));
                        slide(&Taps {
                            inputs,
                            step,
                            offsets,
                            weights,
                            biases,
                            out: staged.add(first * size),
                            out_step: width,
                            groups,
                        });
                    }
                    copy(&Transfer {
                        to: out.plane([image, 0, top + row, left], [3, 1]),
                        from: Plane::dense(staged, width),
                        height: columns,
                        width: outputs,
                    });
                }
            }
        })
    });
    Some(())
}
