//! The forms of the kernel, for each type and each set of instructions.

use nd4j_api::DataType::{self, BF16, F16, F32, F64, I8};
use nd4j_api::{Element, bf16, f16};

use super::Layer;
use super::column::{Column, Tiles, cover};
use crate::VectorLevel;
#[cfg(target_arch = "x86_64")]
use crate::gemm::vector::x86;
use crate::gemm::vector::{self, Vector};
use crate::level::by_level;
use crate::target::Target;

/// Up to this many rows take the weights as they are stored, one row at a time.
pub(super) const FEW: usize = 2;

/// One form of the kernel. All that have fused multiply-adds give the same bits.
#[derive(Clone, Copy)]
pub(super) struct Tiler {
    /// The columns in a tile: a power of two.
    pub width: usize,
    /// Whether it reads the weights in their stored type. Otherwise they have the size of the inputs.
    pub widens: bool,
    pub cover: unsafe fn(&Column),
}

impl Tiler {
    pub(super) const fn of<V: Vector, const WIDTH: usize>() -> Self {
        Self { width: WIDTH * V::LANES, widens: false, cover: cover::<V, WIDTH> }
    }

    /// Eight sums hide the adder's latency, and take the weights from several streams.
    const fn single<V: Vector, S: Element>() -> Self {
        Self { width: 8 * V::LANES, widens: true, cover: V::Target::run::<Tiles<V, S, 1, 8>> }
    }
}

/// The vectors in a tile, where a level guarantees no more than sixteen registers or thirty-two.
const BASELINE: usize = if cfg!(target_arch = "aarch64") { 4 } else { 2 };

/// Makes `$body` for the widest vector `$V` up to AVX2's, and the stored type `$S`, if those go together.
macro_rules! by_storage {
    ($level:expr, $types:expr, |$V:ident, $S:ident| $body:expr) => {
        match $types {
            (F32, F32) => by_storage!(@ $level, F32x4, F32x8, f32, $V, $S, $body),
            (F32, F16) => by_storage!(@ $level, F32x4, F32x8, f16, $V, $S, $body),
            (F32, BF16) => by_storage!(@ $level, F32x4, F32x8, bf16, $V, $S, $body),
            (F32, I8) => by_storage!(@ $level, F32x4, F32x8, i8, $V, $S, $body),
            (F64, F64) => by_storage!(@ $level, F64x2, F64x4, f64, $V, $S, $body),
            _ => None,
        }
    };
    (@ $level:expr, $baseline:ident, $avx2:ident, $stored:ty, $V:ident, $S:ident, $body:expr) => {{
        type $S = $stored;
        Some(by_level!($level; { type $V = vector::$baseline; $body }, { type $V = x86::$avx2; $body }))
    }};
}

/// The kernels for a vector times plain weights: along their terms, and along their outputs.
pub(super) fn for_vectors(
    types: (DataType, DataType),
    level: VectorLevel,
) -> Option<[super::matvec::Kernel; 2]> {
    use super::matvec::{Dots, Sweep};
    by_storage!(level, types, |V, S| [
        <V as Vector>::Target::run::<Dots<V, S>>,
        <V as Vector>::Target::run::<Sweep<V, S>>
    ])
}

pub(super) fn for_layer(layer: &Layer, level: VectorLevel) -> Option<Tiler> {
    let outputs = layer.out.shape[1] / layer.groups;
    if layer.pixels() <= FEW && layer.is_in_panels() {
        return by_storage!(level, (layer.x.dtype, layer.weights.dtype), |V, S| Tiler::single::<
            V,
            S,
        >());
    }
    Some(for_floats(layer.x.dtype, outputs, level))
}

/// For so many `columns` of `f32`, or else of `f64`.
pub(super) fn for_floats(dtype: DataType, columns: usize, level: VectorLevel) -> Tiler {
    macro_rules! of {
        ($baseline:ident, $avx2:ident, $avx512:ident) => {
            by_level!(level; Tiler::of::<vector::$baseline, BASELINE>(), Tiler::of::<x86::$avx2, 2>(), {
                match columns.div_ceil(x86::$avx512::LANES) {
                    ..=1 => Tiler::of::<x86::$avx2, 2>(),
                    2 => Tiler::of::<x86::$avx512, 2>(),
                    _ => Tiler::of::<x86::$avx512, 4>(),
                }
            })
        };
    }
    let _ = columns;
    if dtype == F32 { of!(F32x4, F32x8, F32x16) } else { of!(F64x2, F64x4, F64x8) }
}

/// The form in which each input and weight is a word of several narrower terms, if the processor multiplies
/// those; and their type. Inputs of `I8` words are unsigned.
pub(super) fn for_words(types: [DataType; 2], level: VectorLevel) -> Option<(Tiler, DataType)> {
    let _ = types;
    by_level!(level; None, words(types, false), words(types, true))
}

#[cfg(target_arch = "x86_64")]
fn words([a, b]: [DataType; 2], is_wide: bool) -> Option<(Tiler, DataType)> {
    use crate::machine::dot_products;
    let has = dot_products();
    match (a, b, is_wide) {
        (BF16, BF16, true) if has.halves => Some((Tiler::of::<x86::HalfPairs, 4>(), BF16)),
        _ if a.is_float() => None,
        (_, I8, true) if has.wide_bytes => Some((Tiler::of::<x86::Quads16, 4>(), I8)),
        (_, I8, _) if has.bytes => Some((Tiler::of::<x86::Quads8, 2>(), I8)),
        (.., true) => Some((Tiler::of::<x86::Pairs16, 4>(), DataType::I16)),
        _ => Some((Tiler::of::<x86::Pairs8, 2>(), DataType::I16)),
    }
}
