//! NEON vectors, of which there are thirty-two.

use std::arch::aarch64::*;

use super::{Vector, register_vector};
use crate::target::Baseline;

register_vector! {
    F32x4(float32x4_t): f32, Baseline, tile 6 x 4,
    vdupq_n_f32, vaddq_f32, |x, y, sum| vfmaq_f32(sum, x, y)
}
register_vector! {
    F64x2(float64x2_t): f64, Baseline, tile 6 x 4,
    vdupq_n_f64, vaddq_f64, |x, y, sum| vfmaq_f64(sum, x, y)
}
