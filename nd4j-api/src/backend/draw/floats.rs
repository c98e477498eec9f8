//! Floats from random words, by correctly rounded steps alone, so that every machine agrees.

/// `1 / (2k + 1)`: the series of atanh z / z in z².
const ATANH: [f64; 10] = series(false, 1);
/// `1 / (2k + 1)!`: the series of sin x / x in -x².
const SINE: [f64; 10] = series(true, 1);
/// `1 / (2k)!`: the series of cos x in -x².
const COSINE: [f64; 10] = series(true, 0);

const fn series(factorial: bool, first: u64) -> [f64; 10] {
    let (mut terms, mut product, mut k) = ([1.0; 10], 1, 1);
    while k < terms.len() {
        let n = first + 2 * k as u64;
        product *= n * (n - 1);
        terms[k] = 1.0 / if factorial { product } else { n } as f64;
        k += 1;
    }
    terms
}

macro_rules! floats {
    ($($module:ident: $float:ident from $word:ident, $terms:literal, |$bits:ident| $unit:expr;)*) => {$(
        pub(super) mod $module {
            use std::$float::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

            /// Uniform on [0, 1).
            #[inline(always)]
            pub(in super::super) fn unit($bits: $word) -> $float {
                $unit
            }

            /// Two independent standard normal values, by the Box-Muller transform.
            #[inline(always)]
            pub(in super::super) fn normal_pair(first: $word, second: $word) -> [$float; 2] {
                let radius = (-2.0 * ln(1.0 - unit(first))).abs().sqrt();
                let radius = if second & 2 == 0 { radius } else { -radius };
                let x = (unit(second) - 0.5) * FRAC_PI_2;
                let cos = radius * horner(&super::COSINE, -(x * x));
                let sin = radius * (x * horner(&super::SINE, -(x * x)));
                if second & 1 == 0 { [cos, sin] } else { [sin, cos] }
            }

            #[inline(always)]
            pub(in super::super) fn ln(x: $float) -> $float {
                const SHIFT: u32 = $float::MANTISSA_DIGITS - 1;
                const ONE: $word = (1.0 as $float).to_bits();
                let biased = (x.to_bits() + (ONE - FRAC_1_SQRT_2.to_bits())) >> SHIFT;
                let mantissa = $float::from_bits(x.to_bits() + ONE - (biased << SHIFT));
                let exponent = (biased as i32 - (ONE >> SHIFT) as i32) as $float;
                let z = (mantissa - 1.0) / (mantissa + 1.0);
                exponent * LN_2 + (2.0 * z) * horner(&super::ATANH, z * z)
            }

            #[inline(always)]
            fn horner(terms: &[f64; 10], x: $float) -> $float {
                let (mut sum, mut k) = (terms[$terms - 1] as $float, $terms - 1);
                while k > 0 {
                    k -= 1;
                    sum = sum * x + terms[k] as $float;
                }
                sum
            }
        }
    )*};
}
floats! {
    single: f32 from u32, 5, |bits| (bits >> 8) as i32 as f32 * (f32::EPSILON / 2.0);
    double: f64 from u64, 10, |bits| f64::from_bits(1.0_f64.to_bits() | (bits >> 12)) - 1.0;
}
