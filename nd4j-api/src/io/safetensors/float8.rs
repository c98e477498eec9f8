//! Floats of 8 bits, all of which are exact in `f32`.

use ::safetensors::tensor::Dtype;

use crate::f16;

/// What gives the value of each code, if `dtype` is such a float.
pub(super) fn decoder(dtype: Dtype) -> Option<fn(u8) -> f32> {
    Some(match dtype {
        Dtype::F8_E5M2 => |code| f16::from_bits(u16::from(code) << 8).to_f32(),
        Dtype::F8_E4M3 => |code| if code & 0x7f == 0x7f { f32::NAN } else { finite(code, 3, 7) },
        Dtype::F8_E4M3FNUZ => |code| if code == 0x80 { f32::NAN } else { finite(code, 3, 8) },
        Dtype::F8_E5M2FNUZ => |code| if code == 0x80 { f32::NAN } else { finite(code, 2, 16) },
        Dtype::F8_E8M0 => {
            |code| if code == 0xff { f32::NAN } else { libm::ldexpf(1.0, i32::from(code) - 127) }
        }
        _ => return None,
    })
}

/// A sign, an exponent with this `bias`, and so many bits of `fraction`.
fn finite(code: u8, fraction: i32, bias: i32) -> f32 {
    let (exponent, low) = (i32::from(code & 0x7f) >> fraction, code & ((1 << fraction) - 1));
    let digits = low | u8::from(exponent > 0) << fraction;
    let size = libm::ldexpf(digits.into(), exponent.max(1) - bias - fraction);
    if code & 0x80 == 0 { size } else { -size }
}
