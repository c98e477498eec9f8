//! A layer, as blocks of pixels times units of outputs.

use std::ops::Range;
use std::ptr::null;

use nd4j_api::Result;
use nd4j_api::backend::PANEL;

use super::Layer;
use super::column::{Column, ROWS, Run};
use super::convert::temporary;
use super::images::{Block, Blocks, Images, stage, unstage};
use super::tilers::Tiler;
use crate::kernels::{LINE, Plane};
use crate::machine::{Machine, cost};
use crate::scratch::with_scratch;
use crate::threads::{for_each_range, for_each_share};
use crate::walk::Lane;

/// The most terms that a tile adds up before it goes back to memory. It orders sums.
const DEPTH: usize = 512;

/// The pixels in a block. With fewer, the weights could not arrive from memory in time.
const PIXELS: Range<usize> = 48..384;

/// Up to this many blocks, each packs the weights that it needs, which then never leave the cache.
const PACKING_BLOCKS: usize = 2;

/// What every thread needs to know.
struct Plan<'a> {
    layer: &'a Layer,
    tiler: Tiler,
    machine: &'a Machine,
    blocks: Blocks,
    /// The terms of one sum, the outputs of one group, and those of a unit, which is a tile or a panel.
    terms: usize,
    outputs: usize,
    unit: usize,
    /// Whether the inputs are read where they lie. Otherwise each block's are copied to a slab.
    is_in_place: bool,
    /// The runs of terms, in the chunks that are summed at once.
    chunks: Vec<Vec<Run>>,
    /// All the weights in panels, of each group in turn, with the bytes in one; unless each unit packs its own.
    panels: Option<(Lane<u8>, usize)>,
    biases: Vec<u64>,
    scales: Option<Vec<u64>>,
}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// As for [`Layer::run`]. The `tiler` is of this machine and for these types, and widens only weights in panels.
pub(super) unsafe fn run(layer: &Layer, tiler: Tiler, machine: &Machine) -> Result<Option<()>> {
    let Some(blocks) = Blocks::new(layer, layer.channels(), usize::MAX, PIXELS, machine) else {
        return Ok(None);
    };
    let (terms, outputs, size) =
        (layer.channels() * layer.taps(), layer.out.shape[1] / layer.groups, layer.x.dtype.size());
    let (unit, each) = (tiler.width.max(PANEL), outputs.div_ceil(PANEL));
    let units = outputs.div_ceil(unit);

    let (weights, mut packed) = (&layer.weights, None);
    let panels = if layer.is_in_panels() && (tiler.widens || weights.dtype == layer.x.dtype) {
        Some((Lane::from(weights.ptr), weights.dtype.size()))
    } else if blocks.count() > PACKING_BLOCKS {
        let (count, bytes) = (layer.groups * each, terms * PANEL * size);
        let all = Lane::from(packed.insert(temporary(count.saturating_mul(bytes))?).as_ptr());
        for_each_range(count, machine.tasks(count * terms * PANEL, cost::PACK), &|numbers| {
            for (number, first) in numbers.map(|number| (number, number % each * PANEL)) {
                // SAFETY: these outputs are in one group, and each panel has its own room.
                unsafe {
                    layer.pack(
                        number / each * outputs + first,
                        PANEL.min(outputs - first),
                        all.at(number * bytes),
                        machine,
                    )
                };
            }
        });
        Some((all, size))
    } else {
        None
    };

    let is_inside = |axis: usize| {
        let reach = layer.window.reach(axis, layer.out.shape[axis + 2]);
        layer.window.padding[axis] == 0 && reach <= layer.x.shape[axis + 2]
    };
    let is_in_place =
        (layer.x.strides[1] == 1 || layer.channels() == 1) && is_inside(0) && is_inside(1);
    let chunks =
        chunks(layer, &if is_in_place { layer.x } else { blocks.slab(layer.x.ptr, layer.x.dtype) });
    // SAFETY: the caller vouches for both vectors.
    let in_rows = |vector| unsafe { layer.in_rows(vector, layer.groups, units * unit, machine) };
    let (biases, scales) = (in_rows(layer.biases), layer.scales.map(in_rows));
    let plan = Plan {
        layer,
        tiler,
        machine,
        blocks,
        terms,
        outputs,
        unit,
        is_in_place,
        chunks,
        panels,
        biases,
        scales,
    };

    // However few the pixels, the weights must be read.
    let work =
        layer.pixels().max(ROWS).saturating_mul(layer.groups * units * unit).saturating_mul(terms);
    let items = plan.blocks.count() * layer.groups * units;
    // SAFETY: the caller vouches for the layer, and each item falls to one thread.
    for_each_share(items, machine.tasks(work, cost::TERM_BYTE * size), &|items| unsafe {
        plan.take(items)
    });
    Ok(Some(()))
}

/// The terms of a pixel of `inputs`, by tap and then by channel. Equal chunks leave no sliver.
fn chunks(layer: &Layer, inputs: &Images) -> Vec<Vec<Run>> {
    let (channels, window) = (layer.channels(), &layer.window);
    let terms = channels * layer.taps();
    let depth = terms.div_ceil(terms.div_ceil(DEPTH));
    let chunk = |mut term: usize| {
        let (mut runs, end) = (Vec::<Run>::new(), terms.min(term + depth));
        while term < end {
            let (tap, channel) = (term / channels, term % channels);
            let [row, column] = [
                tap / window.size[1] * window.dilation[0],
                tap % window.size[1] * window.dilation[1],
            ];
            let (offset, len) =
                (inputs.offset([0, channel, row, column]), (channels - channel).min(end - term));
            match runs.last_mut() {
                Some(last) if last.offset + last.len as isize == offset => last.len += len,
                _ => runs.push(Run { offset, len }),
            }
            term += len;
        }
        runs
    };
    (0..terms).step_by(depth).map(chunk).collect()
}

/// A block and a group that a thread has made ready.
#[derive(Default)]
struct Ready {
    number: Option<usize>,
    block: Block,
    /// Each pixel's place in the inputs, in the output, and in a staged unit.
    places: [Vec<isize>; 3],
}

impl Plan<'_> {
    /// Computes each of the `items`, which are numbered by block, group and unit.
    ///
    /// # Safety
    /// No other thread has the same item.
    unsafe fn take(&self, items: &mut dyn Iterator<Item = usize>) {
        let Self { layer, machine, terms, outputs, unit, .. } = *self;
        let (size, units) = (layer.x.dtype.size(), outputs.div_ceil(unit));
        let lengths = [
            if self.is_in_place { 0 } else { self.blocks.slab.iter().product() },
            if self.panels.is_some() { 0 } else { terms * unit },
            self.blocks.size.iter().product::<usize>() * unit,
        ];
        let [slab, packed, staged] = lengths.map(|len| (len * size).next_multiple_of(LINE));
        // SAFETY: the scratch has the three parts just measured. The places are those of the block's pixels, whose
        // windows are within the slab or the images. A unit goes straight to the output only if it is all there.
        with_scratch(slab + packed + staged, |scratch: *mut u8| unsafe {
            let (packed, staged) = (scratch.add(slab), scratch.add(slab + packed));
            let (slab, mut ready) = (self.blocks.slab(scratch, layer.x.dtype), Ready::default());
            for item in items {
                let (group, first) = (item / units % layer.groups, item % units * unit);
                if ready.number.replace(item / units) != Some(item / units) {
                    ready.block = self.blocks.get(item / units / layer.groups);
                    self.place(&mut ready, &slab);
                    if !self.is_in_place {
                        stage(
                            &layer.x,
                            group * layer.channels(),
                            &layer.window,
                            &ready.block,
                            &slab,
                            machine,
                        );
                    }
                }
                let (output, count) = (group * outputs + first, unit.min(outputs - first));
                let (weights, stored) = match self.panels {
                    Some((all, stored)) => (
                        all.at((group * outputs.next_multiple_of(PANEL) + first) * terms * stored),
                        stored,
                    ),
                    None => (packed, size),
                };
                for lane in (0..count).step_by(PANEL).filter(|_| self.panels.is_none()) {
                    layer.pack(
                        output + lane,
                        PANEL.min(count - lane),
                        packed.add(lane * terms * size),
                        machine,
                    );
                }
                let is_direct = count == unit && layer.out.strides[1] == 1;
                let in_row = |all: &Vec<u64>| {
                    all.as_ptr().cast::<u8>().add((group * units * unit + first) * size)
                };
                let column = Column {
                    inputs: if self.is_in_place {
                        layer.x.at([0, group * layer.channels(), 0, 0])
                    } else {
                        slab.ptr
                    },
                    rows: &ready.places[0][..],
                    runs: &[],
                    step: 1,
                    out: if is_direct { layer.out.at([0, output, 0, 0]) } else { staged },
                    out_rows: ready.places[if is_direct { 1 } else { 2 }].as_ptr(),
                    weights,
                    term_stride: PANEL,
                    panel_stride: terms * PANEL,
                    panels: count.div_ceil(PANEL),
                    start: in_row(&self.biases),
                    scales: self.scales.as_ref().map_or(null(), in_row),
                    ahead: (weights.wrapping_add(unit * terms * stored), 0),
                };
                self.cover(column, count, stored);
                if !is_direct {
                    unstage(
                        Plane::dense(staged, unit),
                        &layer.out,
                        &ready.block,
                        output..output + count,
                        machine,
                    );
                }
            }
        });
    }

    fn place(&self, ready: &mut Ready, slab: &Images) {
        let (layer, [down, across]) = (self.layer, self.layer.window.stride);
        let (inputs, corner) = if self.is_in_place {
            (&layer.x, [0; 3])
        } else {
            (slab, ready.block.clone().map(|it| it.start))
        };
        let ([images, rows, columns], [reads, writes, stages]) = (&ready.block, &mut ready.places);
        reads.clear();
        writes.clear();
        for (image, row) in
            images.clone().flat_map(|image| rows.clone().map(move |row| (image, row)))
        {
            let read = |column: usize| {
                inputs.offset([
                    image - corner[0],
                    0,
                    (row - corner[1]) * down,
                    (column - corner[2]) * across,
                ])
            };
            reads.extend(columns.clone().map(read));
            writes.extend(columns.clone().map(|column| layer.out.offset([image, 0, row, column])));
        }
        stages.extend((stages.len()..reads.len()).map(|pixel| (pixel * self.unit) as isize));
    }

    /// Takes each tile of a unit with `count` outputs through each chunk of the terms.
    ///
    /// # Safety
    /// `whole` is the unit's first column, but for its runs. Its weights have `stored` bytes each.
    unsafe fn cover(&self, whole: Column, count: usize, stored: usize) {
        let (size, tiles) = (self.layer.x.dtype.size(), whole.rows.len().div_ceil(ROWS));
        let pace = if self.panels.is_some() {
            (self.tiler.width * stored).div_ceil(tiles).min(LINE)
        } else {
            0
        };
        let mut ahead = whole.ahead.0;
        for lane in (0..count).step_by(self.tiler.width) {
            let along =
                |row: *const u8| if row.is_null() { row } else { row.wrapping_add(lane * size) };
            let (out, start, scales) =
                (whole.out.wrapping_add(lane * size), along(whole.start), along(whole.scales));
            let mut column = Column {
                out,
                start,
                scales,
                weights: whole.weights.wrapping_add(lane * stored),
                ..whole
            };
            for runs in &self.chunks {
                (column.runs, column.ahead) = (&runs[..], (ahead, pace));
                // SAFETY: the first chunk starts from the biases, and so writes what the later ones add to.
                unsafe { (self.tiler.cover)(&column) };
                let depth = runs.iter().map(|run| run.len).sum::<usize>();
                (column.weights, column.start) =
                    (column.weights.wrapping_add(depth * PANEL * stored), null());
                ahead = ahead.wrapping_add(tiles * depth * pace);
            }
        }
    }
}
