//! Where the weights are, and how they get into panels.

use nd4j_api::DataType;
use nd4j_api::backend::{Input, PANEL};

use super::Layer;
use super::convert::convert;
use crate::kernels::{Plane, Transfer};
use crate::machine::Machine;
use crate::walk::Lane;

/// Strides count elements.
#[derive(Clone, Copy)]
pub(super) struct Weights {
    pub ptr: *mut u8,
    pub dtype: DataType,
    /// From one output to the next in its panel, and to the one a panel later.
    pub outputs: [isize; 2],
    /// Along the channels, the rows and the columns of the window.
    pub terms: [isize; 3],
}

// SAFETY: weights only name memory, which is never written.
unsafe impl Sync for Weights {}

impl Weights {
    /// Those of a layer whose plain weights have this `rank`.
    pub(super) fn new(input: &Input<'_>, rank: usize) -> Self {
        let (outputs, terms) = input.layout().strides().split_at(input.shape().len() + 1 - rank);
        let outputs = match *outputs {
            [panel, lane] => [lane, panel],
            _ => [outputs[0], outputs[0].wrapping_mul(PANEL as isize)],
        };
        let terms = [0, 1, 2].map(|axis| terms.get(axis).copied().unwrap_or(0));
        Self { ptr: input.as_ptr().cast_mut(), dtype: input.dtype(), outputs, terms }
    }

    /// A matrix with a row for each output.
    pub(super) fn of_rows(Plane { ptr, row_stride, col_stride }: Plane, dtype: DataType) -> Self {
        Self {
            ptr,
            dtype,
            outputs: [row_stride, row_stride.wrapping_mul(PANEL as isize)],
            terms: [col_stride, 0, 0],
        }
    }

    /// Whether the outputs are evenly spaced, from one panel to the next too.
    pub(super) fn is_plain(&self) -> bool {
        self.outputs[1] == self.outputs[0].wrapping_mul(PANEL as isize)
    }

    /// The first weight of an `output`, for a row and a column of the window.
    pub(super) fn at(&self, output: usize, [row, column]: [usize; 2]) -> *mut u8 {
        let steps = [
            (output % PANEL, self.outputs[0]),
            (output / PANEL, self.outputs[1]),
            (row, self.terms[1]),
            (column, self.terms[2]),
        ];
        let offset =
            steps.into_iter().map(|(steps, stride)| steps as isize * stride).sum::<isize>();
        self.ptr.wrapping_offset(offset * self.dtype.size() as isize)
    }
}

impl Layer {
    /// Whether each group's weights are whole panels, in the order of the kernel's terms.
    pub(super) fn is_in_panels(&self) -> bool {
        let (Weights { outputs, terms, .. }, [rows, columns]) = (self.weights, self.window.size);
        let (mut wanted, mut is_ordered) =
            (PANEL as isize, outputs[0] == 1 && !self.weights.is_plain());
        for (len, stride) in [(self.channels(), terms[0]), (columns, terms[2]), (rows, terms[1])] {
            is_ordered &= len == 1 || stride == wanted;
            wanted *= len as isize;
        }
        is_ordered
            && outputs[1] == wanted
            && (self.groups == 1 || (self.out.shape[1] / self.groups).is_multiple_of(PANEL))
    }

    /// Writes one panel in the inputs' type: so many outputs from the `first` on, and then zeros.
    ///
    /// # Safety
    /// The layer has those outputs, at most a panel of them, and `to` has room for a panel.
    pub(super) unsafe fn pack(&self, first: usize, count: usize, to: *mut u8, machine: &Machine) {
        let (weights, channels, size) = (&self.weights, self.channels(), self.x.dtype.size());
        let early = if weights.is_plain() { count } else { count.min(PANEL - first % PANEL) };
        // SAFETY: each copy is of one tap of some of those outputs, to its own rows and lanes of the panel.
        unsafe {
            if count < PANEL {
                to.write_bytes(0, self.taps() * channels * PANEL * size);
            }
            for tap in 0..self.taps() {
                for (lane, width) in
                    [(0, early), (early, count - early)].into_iter().filter(|part| part.1 > 0)
                {
                    let ptr = weights
                        .at(first + lane, [tap / self.window.size[1], tap % self.window.size[1]]);
                    let from =
                        Plane { ptr, row_stride: weights.terms[0], col_stride: weights.outputs[0] };
                    let to = Plane::dense(to.add((tap * channels * PANEL + lane) * size), PANEL);
                    convert(
                        Transfer { to, from, height: channels, width },
                        [weights.dtype, self.x.dtype],
                        machine,
                    );
                }
            }
        }
    }

    /// The biases or the scales, as a row for each of so many `groups` with zeros up to `width`.
    ///
    /// # Safety
    /// `vector` has an element of the output's type for each output.
    pub(super) unsafe fn in_rows(
        &self,
        vector: Lane<u8>,
        groups: usize,
        width: usize,
        machine: &Machine,
    ) -> Vec<u64> {
        let (size, each) = (self.out.dtype.size(), self.out.shape[1] / groups);
        let mut rows = vec![0_u64; (groups * width * size).div_ceil(size_of::<u64>())];
        let from = Plane {
            ptr: vector.first,
            row_stride: vector.step.wrapping_mul(each as isize),
            col_stride: vector.step,
        };
        let to = Plane::dense(rows.as_mut_ptr().cast(), width);
        // SAFETY: the caller vouches for the vector, and the rows were measured for it.
        unsafe {
            machine.kernels.copier(size)(&Transfer { to, from, height: groups, width: each })
        };
        rows
    }
}
