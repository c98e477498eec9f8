//! The element types, and the kernels that each has at each vector level.

use num_complex::Complex;

use nd4j_api::Number;
use nd4j_api::backend::kernel::Kernel;

use super::block::{self, Block};
use super::dots::{Dot, Dots};
use super::pack::{Pack, Packing};
use super::sweep::Sweep;
use super::tiny::Tiny;
#[cfg(target_arch = "x86_64")]
use super::vector::x86;
use super::vector::{self, Interleaved, Lanes, Vector};
use crate::VectorLevel;
use crate::level::by_level;
#[cfg(target_arch = "x86_64")]
use crate::target::Avx2;
use crate::target::{Baseline, Target};

/// A type whose matrices can be multiplied. Signed integers are passed as unsigned ones.
pub(crate) trait GemmElement: Number {
    /// Kernels that need no instructions beyond `level`.
    fn kernels(level: VectorLevel) -> &'static Kernels<Self>;
}

/// The routines compiled for one vector type, so that the code above them is compiled only once for
/// each element type.
pub(crate) struct Kernels<T> {
    /// Elements in a vector.
    pub(super) lanes: usize,
    /// Rows in a full tile.
    pub(super) tile_rows: usize,
    /// Columns in a full tile, and so in a panel.
    pub(super) tile_cols: usize,
    /// Roughly how many cycles one multiply-add of vectors takes.
    pub(super) cycles: f32,
    pub(super) tiles: unsafe fn(&Block<T>),
    pub(super) dots: unsafe fn(&Block<T>),
    pub(super) dot: fn() -> Kernel,
    pub(super) tiny: unsafe fn(&Block<T>),
    pub(super) sweep: unsafe fn(&Block<T>),
    pub(super) pack: unsafe fn(&Packing<T>),
}

impl<T> Kernels<T> {
    pub(super) const fn of<V: Vector<Element = T>>() -> Self {
        Self {
            lanes: V::LANES,
            tile_rows: V::TILE_ROWS,
            tile_cols: V::TILE_VECTORS * V::LANES,
            cycles: V::CYCLES,
            tiles: block::cover::<V>,
            dots: V::Target::run::<Dots<V>>,
            dot: V::Target::kernel::<Dot<V>>,
            tiny: V::Target::run::<Tiny<V>>,
            sweep: V::Target::run::<Sweep<V>>,
            pack: V::Target::run::<Pack<V>>,
        }
    }
}

macro_rules! elements {
    ($($element:ty: $baseline:ty, $avx2:ty, $avx512:ty;)*) => {$(
        impl GemmElement for $element {
            #[inline]
            fn kernels(level: VectorLevel) -> &'static Kernels<Self> {
                by_level!(level;
                    const { &Kernels::of::<$baseline>() },
                    const { &Kernels::of::<$avx2>() },
                    const { &Kernels::of::<$avx512>() }
                )
            }
        }
    )*};
}

// Integers stop at AVX2, to keep builds short.
elements! {
    f32: vector::F32x4, x86::F32x8, x86::F32x16;
    f64: vector::F64x2, x86::F64x4, x86::F64x8;
    Complex<f32>: Interleaved<vector::F32x4>, Interleaved<x86::F32x8>, Interleaved<x86::F32x16>;
    Complex<f64>: Interleaved<vector::F64x2>, Interleaved<x86::F64x4>, Interleaved<x86::F64x8>;
    u8: Lanes<u8, 16, Baseline>, Lanes<u8, 16, Avx2>, Lanes<u8, 16, Avx2>;
    u16: Lanes<u16, 8, Baseline>, x86::U16x16, x86::U16x16;
    u32: Lanes<u32, 4, Baseline>, x86::U32x8, x86::U32x8;
    u64: Lanes<u64, 1, Baseline>, Lanes<u64, 4, Avx2>, Lanes<u64, 4, Avx2>;
}
