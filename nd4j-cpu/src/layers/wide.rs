//! Products of narrow types into wide ones, as linear layers.

use std::slice;
use std::sync::{Mutex, PoisonError};

use nd4j_api::DataType::{self, BF16, F32, I8, I32};
use nd4j_api::Result;
use nd4j_api::backend::{Op, Window};
use nd4j_api::buffer::Block;

use super::convert::{convert, temporary};
use super::images::Images;
use super::tilers::{self, Tiler};
use super::weights::Weights;
use super::{Layer, product};
use crate::kernels::{Plane, Transfer};
use crate::machine::{Machine, cost};
use crate::threads::for_each_range;
use crate::walk::{Lane, Operand, for_each_index};

/// With fewer multiplications than this, or fewer results on the longer side, the lowering is quicker.
const LEAST: (usize, usize) = (2048, 16);

/// With fewer rows than this, making words of `bf16` takes longer than they save.
const HALF_ROWS: usize = 16;

/// The bytes in a word.
const WORD: usize = 4;

/// A matrix with a row of terms for each row, or each column, of the results.
#[derive(Clone, Copy)]
struct Side {
    plane: Plane,
    dtype: DataType,
    rows: usize,
}

// SAFETY: a side only names memory. Reaching it is unsafe, and those who do keep tasks apart.
unsafe impl Sync for Side {}

/// Writes the whole output, or answers `None` and writes nothing.
///
/// # Safety
/// `op` is a widening product, on the host.
pub(super) unsafe fn run(op: &Op<'_>, machine: &Machine) -> Result<Option<()>> {
    let (inputs, (batch, &[m, n])) =
        (op.inputs(), op.output().shape().split_last_chunk().expect("there are matrices"));
    let (axis, k) = (batch.len(), inputs[0].shape()[batch.len() + 1]);
    // The weights are the side that has the vectors, and that is read only once.
    let is_turned =
        n < m && (n < HALF_ROWS || m < 2 * n && inputs[0].dtype() == I8 && inputs[1].dtype() != I8);
    let types = if is_turned { [1, 0] } else { [0, 1] }.map(|at| inputs[at].dtype());
    let words =
        tilers::for_words(types, machine.level).filter(|it| it.1 != BF16 || m.min(n) >= HALF_ROWS);
    if (m * n).saturating_mul(k) < LEAST.0
        || m.max(n) < LEAST.1
        || words.is_none() && !types[0].is_float()
    {
        return Ok(None);
    }
    let operands =
        [Operand::reading(&inputs[0]), Operand::reading(&inputs[1]), Operand::writing(op.output())];
    let (count, outcome) = (batch.iter().product(), Mutex::new(Ok(Some(()))));
    let tasks = machine.tasks(count * m * n, k.saturating_mul(cost::TERM_BYTE * WORD));
    for_each_range(count, if count < tasks { 1 } else { tasks }, &|numbers| {
        for_each_index(batch, numbers, |index| {
            let [a, b, out] = operands.map(|it| Plane {
                ptr: it.at(index),
                row_stride: it.stride(axis),
                col_stride: it.stride(axis + 1),
            });
            let (sides, out) = if is_turned {
                ([(b.transposed(), n), (a, m)], out.transposed())
            } else {
                ([(a, m), (b.transposed(), n)], out)
            };
            let sides =
                [0, 1].map(|at| Side { plane: sides[at].0, dtype: types[at], rows: sides[at].1 });
            // SAFETY: these are one product's matrices, whose results fall to this task.
            if let other @ (Ok(None) | Err(_)) = unsafe { multiply(sides, k, out, words, machine) }
            {
                *outcome.lock().unwrap_or_else(PoisonError::into_inner) = other;
            }
        });
    });
    outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
/// The sides have so many `terms`, `out` has room for their product, and any `words` suit their types.
unsafe fn multiply(
    [x, weights]: [Side; 2],
    terms: usize,
    out: Plane,
    words: Option<(Tiler, DataType)>,
    machine: &Machine,
) -> Result<Option<()>> {
    let (dtype, mut biases) =
        (if x.dtype.is_float() { F32 } else { I32 }, vec![0_i32; weights.rows]);
    let layer =
        |x: &Block, len: usize, weights: Weights, biases: &mut Vec<i32>, rows: usize| Layer {
            x: Images::of_rows(Plane::dense(x.as_ptr(), len), dtype, [rows, len]),
            out: Images::of_rows(out, dtype, [rows, biases.len()]),
            weights,
            window: Window::POINT,
            groups: 1,
            biases: Lane::from(biases.as_mut_ptr().cast::<u8>()),
            scales: None,
        };
    // SAFETY: each copy has a whole row of `len` words for each of its side's, and outlives the layer.
    unsafe {
        if let Some((tiler, part)) = words {
            let len = (terms * part.size()).div_ceil(WORD);
            let [left, right] = [x, weights].map(|side| {
                in_words(side, terms, if part == I8 { side.dtype } else { part }, machine)
            });
            let (left, right) = (left?, right?);
            if part == I8 && x.dtype == I8 {
                // The instruction takes unsigned inputs, so each gains 128, which the biases take away again.
                slice::from_raw_parts_mut(left.as_ptr(), x.rows * len * WORD)
                    .iter_mut()
                    .for_each(|byte| *byte ^= 0x80);
                let rows =
                    slice::from_raw_parts(right.as_ptr().cast::<i8>(), weights.rows * len * WORD)
                        .chunks(len * WORD);
                let total = |row: &[i8]| {
                    row.iter().fold(0_i32, |sum, &weight| sum.wrapping_add(weight.into()))
                };
                biases
                    .iter_mut()
                    .zip(rows)
                    .for_each(|(bias, row)| *bias = total(row).wrapping_mul(-128));
            }
            let halves = |words: &Block, rows: usize| {
                slice::from_raw_parts(words.as_ptr().cast::<u16>(), rows * len * 2)
            };
            if part != BF16
                || !(has_tiny(halves(&left, x.rows)) || has_tiny(halves(&right, weights.rows)))
            {
                let weights = Weights::of_rows(Plane::dense(right.as_ptr(), len), dtype);
                return product::run(
                    &layer(&left, len, weights, &mut biases, x.rows),
                    tiler,
                    machine,
                );
            }
        }
        let floats = in_words(x, terms, F32, machine)?;
        layer(&floats, terms, Weights::of_rows(weights.plane, weights.dtype), &mut biases, x.rows)
            .run(machine)
    }
}

/// Whether a `bf16` is below 2⁻⁵⁵ and not 0. The instruction would drop a subnormal term or sum.
fn has_tiny(bits: &[u16]) -> bool {
    bits.iter().fold(false, |found, bits| found | ((bits & 0x7fff).wrapping_sub(1) < (72 << 7) - 1))
}

/// A copy as `dtype`, in rows that end with zeros at a whole word.
///
/// # Safety
/// The side has so many `terms`.
unsafe fn in_words(side: Side, terms: usize, dtype: DataType, machine: &Machine) -> Result<Block> {
    /// Rows of the source that are columns of the copy are read in pieces this long.
    const ROWS: usize = 64;
    let (side, pitch) = (&side, (terms * dtype.size()).next_multiple_of(WORD));
    let block = temporary(side.rows.saturating_mul(pitch))?;
    let all = Lane::from(block.as_ptr());
    // SAFETY: each row of the copy falls to one task, and has a last word.
    for_each_range(
        side.rows.div_ceil(ROWS),
        machine.tasks(side.rows * terms, cost::PACK),
        &|pieces| unsafe {
            for first in pieces.map(|piece| piece * ROWS) {
                let height = ROWS.min(side.rows - first);
                (first..first + height)
                    .for_each(|row| all.at((row + 1) * pitch - WORD).write_bytes(0, WORD));
                let (to, from) = (
                    Plane::dense(all.at(first * pitch), pitch / dtype.size()),
                    side.plane.from(first, 0, side.dtype.size()),
                );
                convert(Transfer { to, from, height, width: terms }, [side.dtype, dtype], machine);
            }
        },
    );
    Ok(block)
}

/// The instructions that this machine may lack are stood in for by their definitions.
#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use nd4j_api::{Element, bf16};

    use super::*;
    use crate::gemm::vector::{Vector, register_vector};
    use crate::prelude::*;
    use crate::target::Baseline;

    unsafe fn quads(weights: [[i8; 4]; 4], inputs: [[u8; 4]; 4]) -> __m128i {
        let total = |lane: usize| {
            (0..4).map(|k| i32::from(weights[lane][k]) * i32::from(inputs[lane][k])).sum::<i32>()
        };
        cast([0, 1, 2, 3].map(total))
    }

    unsafe fn pairs(x: [[bf16; 2]; 4], y: [[bf16; 2]; 4]) -> __m128 {
        let flushed = |value: f32| if value.is_subnormal() { 0.0 } else { value };
        let total = |lane: usize| {
            (0..2).map(|k| flushed(x[lane][k].to_f32()) * flushed(y[lane][k].to_f32())).sum()
        };
        cast([0, 1, 2, 3].map(|lane| flushed(total(lane))))
    }

    register_vector! {
        Quads(__m128i): u32, Baseline, tile 6 x 2,
        _mm_set1_epi32, _mm_add_epi32, |x, y, sum| _mm_add_epi32(quads(cast(x), cast(y)), sum)
    }
    register_vector! {
        HalfPairs(__m128): f32, Baseline, tile 6 x 2,
        _mm_set1_ps, _mm_add_ps, |x, y, sum| _mm_add_ps(pairs(cast(x), cast(y)), sum)
    }

    /// Multiplies 7 rows by 19, of whole numbers up to `most`. The weights are in this `unit`.
    fn check<A: Element, B: Element, W: Element>(words: (Tiler, DataType), most: i64, unit: f64) {
        const TERMS: usize = 67;
        let value = |at: usize| at as i64 * 37 % (2 * most) - most;
        let x = Array::from_fn([7, TERMS], |at| value(at[0] * 31 + at[1]).cast::<A>()).unwrap();
        let weights =
            Array::from_fn([19, TERMS], |at| (value(at[0] + at[1] * 13) as f64 * unit).cast::<B>())
                .unwrap();
        let side = |ptr: *const u8, dtype, rows| Side {
            plane: Plane::dense(ptr.cast_mut(), TERMS),
            dtype,
            rows,
        };
        let sides = [
            side(x.as_slice().unwrap().as_ptr().cast(), A::DTYPE, 7),
            side(weights.as_slice().unwrap().as_ptr().cast(), B::DTYPE, 19),
        ];
        let mut out = vec![W::ZERO; 7 * 19];
        // SAFETY: the three are dense matrices of these sizes, and the words suit their types.
        let done = unsafe {
            multiply(
                sides,
                TERMS,
                Plane::dense(out.as_mut_ptr().cast(), 19),
                Some(words),
                Machine::host(),
            )
        };
        let want = x.cast::<f64>().matmul(&weights.cast::<f64>().t()).unwrap();
        assert_eq!(
            (done.unwrap(), Array::from(out).cast::<f64>().to_vec()),
            (Some(()), want.to_vec())
        );
        assert!(want.count_nonzero() > 0);
    }

    #[test]
    fn words_of_several_terms_give_the_same_sums() {
        let (bytes, halves) = ((Tiler::of::<Quads, 2>(), I8), (Tiler::of::<HalfPairs, 2>(), BF16));
        check::<i8, i8, i32>(bytes, 128, 1.0);
        check::<u8, i8, i32>(bytes, 128, 1.0);
        check::<bf16, bf16, f32>(halves, 9, 1.0);
        check::<bf16, bf16, f32>(halves, 9, 2_f64.powi(-132));
    }
}
