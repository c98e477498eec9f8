//! Vector kernels for the transcendental functions, roots and remainders of `f32` and `f64`.
//!
//! Each algorithm is written once, as a method of [`lanes::Lanes`], for any width and both element
//! types. An instruction set supplies only a [`register::Register`] of correctly rounded
//! operations, so all of them give the same numbers. Results are within 4 ULP, and depend on
//! nothing but their own operands: the end of a run takes the same code as its middle.

// Other architectures have no registers to run the algorithms on.
#![cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused))]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod exponential;
mod functions;
mod gamma;
mod hyperbolic;
mod lanes;
mod logarithm;
#[cfg(target_arch = "aarch64")]
mod neon;
mod polynomials;
mod power;
mod quantile;
mod register;
mod remainder;
mod root;
mod run;
#[cfg(test)]
mod tests;
mod trigonometric;

pub(crate) use functions::FUNCTIONS;
use nd4j_api::DataType;
use nd4j_api::backend::MapOp;
use nd4j_api::backend::kernel::Kernel as RunFn;

use crate::level::{VectorLevel, by_level};

/// The kernel at `level`, if there is one. A level with no fused multiply-add has none.
pub(crate) fn kernel(op: MapOp, dtype: DataType, level: VectorLevel) -> Option<RunFn> {
    macro_rules! lookup {
        ($registers:ident, $target:ident) => {
            match dtype {
                DataType::F32 => {
                    functions::lookup::<crate::target::$target, $registers::Single>(op)
                }
                DataType::F64 => {
                    functions::lookup::<crate::target::$target, $registers::Double>(op)
                }
                _ => None,
            }
        };
    }
    #[cfg(target_arch = "aarch64")]
    let baseline = lookup!(neon, Baseline);
    #[cfg(not(target_arch = "aarch64"))]
    let baseline = None;
    by_level!(level; baseline, lookup!(avx2, Avx2), lookup!(avx512, Avx512))
}
