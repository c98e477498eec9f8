//! Integer division by one positive number, as Granlund and Montgomery's multiplication and shifts.

use std::hint::black_box;
use std::marker::PhantomData;
use std::{ptr, slice};

use nd4j_api::backend::MapOp;
use nd4j_api::backend::kernel::{self, Kernel};
use nd4j_api::{DataType, Integer};

use crate::level::VectorLevel;
use crate::target::{self, Loop};

/// Finding the multiplier costs about as much as this many divisions.
const LEAST: usize = 16;

const OPS: [MapOp; 4] = [MapOp::Divide, MapOp::Rem, MapOp::FloorDivide, MapOp::Remainder];

pub(super) fn kernel(op: MapOp, dtype: DataType, level: VectorLevel) -> Option<Kernel> {
    fn of<T: Divisible>(level: VectorLevel) -> [Kernel; 4] {
        [
            target::widest::<Quotient<T, 0>>(level),
            target::widest::<Quotient<T, 1>>(level),
            target::widest::<Quotient<T, 2>>(level),
            target::widest::<Quotient<T, 3>>(level),
        ]
    }
    let which = OPS.iter().position(|&it| it == op)?;
    let kernels = match dtype {
        DataType::I32 => of::<i32>(level),
        DataType::I64 => of::<i64>(level),
        DataType::U32 => of::<u32>(level),
        DataType::U64 => of::<u64>(level),
        _ => return None,
    };
    Some(kernels[which])
}

trait Divisible: Integer {
    /// The function that divides by this positive number, rounding down or else towards zero.
    fn divider<const AVX2: bool>(self, floors: bool) -> impl Fn(Self) -> Self;
}

macro_rules! divisible {
    ($($type:ty: $unsigned:ty, $wide:ty;)*) => {$(
        impl Divisible for $type {
            #[inline(always)]
            fn divider<const AVX2: bool>(self, floors: bool) -> impl Fn(Self) -> Self {
                let (divisor, bits) = (self as $wide, <$unsigned>::BITS);
                let log = divisor.next_power_of_two().ilog2();
                let multiplier = ((((1 << log) - divisor) << bits) / divisor + 1) as $unsigned;
                let (first, second, in_vectors) = (log.min(1), log.saturating_sub(1), by_halves(multiplier as u64));
                move |a| {
                    let sign = <$unsigned>::from(a.lt(&0)).wrapping_neg();
                    // Complementing on both sides rounds a negative quotient down, and negating rounds it up.
                    let carry = if floors { 0 } else { sign };
                    let size = (a as $unsigned ^ sign).wrapping_sub(carry);
                    let high = match AVX2 && bits == 64 {
                        true => in_vectors(size as u64) as $unsigned,
                        false => ((size as $wide * multiplier as $wide) >> bits) as $unsigned,
                    };
                    let quotient = (high + ((size - high) >> first)) >> second;
                    (quotient ^ sign).wrapping_sub(carry) as Self
                }
            }
        }
    )*};
}
divisible! {
    i32: u32, u64;
    u32: u32, u64;
    i64: u64, u128;
    u64: u64, u128;
}

/// The function that gives the upper half of a product by `b`, from products of halves, which vectors have.
#[inline(always)]
fn by_halves(b: u64) -> impl Fn(u64) -> u64 {
    // If the compiler knew this mask, it would go back to one scalar product for each lane.
    let (b0, b1, lower) = (b & 0xffff_ffff, b >> 32, black_box(0xffff_ffff));
    move |a| {
        let (a0, a1) = (a & 0xffff_ffff, a >> 32);
        let first = a1 * b0 + ((a0 * b0) >> 32);
        let second = a0 * b1 + (first & lower);
        a1 * b1 + (first >> 32) + (second >> 32)
    }
}

/// The operation at `OP` among [`OPS`].
struct Quotient<T, const OP: usize>(PhantomData<T>);

impl<T: Divisible, const OP: usize> Loop for Quotient<T, OP> {
    #[inline(always)]
    unsafe fn run<const AVX2: bool>(len: usize, out: *mut u8, a: *const u8, b: *const u8) {
        // SAFETY: each run has `len` elements. The divisors are not looked at once writing has begun, and each
        // dividend is read before its result is written.
        unsafe {
            let divisors = slice::from_raw_parts(b.cast::<T>(), len);
            let is_uniform =
                |first: T| divisors.iter().fold(first > T::ZERO, |all, &it| all & (it == first));
            if len < LEAST || divisors[0] != divisors[len - 1] || !is_uniform(divisors[0]) {
                let general = kernel::portable_map(OPS[OP], T::DTYPE).expect("integers divide");
                return general(len, out, a, b, ptr::dangling());
            }
            let (divisor, out, a) = (divisors[0], out.cast::<T>(), a.cast::<T>());
            let divide = divisor.divider::<AVX2>(OP >= 2);
            for index in 0..len {
                let dividend = a.add(index).read();
                let quotient = divide(dividend);
                out.add(index).write(if OP.is_multiple_of(2) {
                    quotient
                } else {
                    dividend.minus(quotient.times(divisor))
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<T: Divisible>() {
        let near_powers =
            (0..64).flat_map(|bit| [-1, 0, 1].map(|step| (1_i64 << bit).wrapping_add(step)));
        let mut rng = fastrand::Rng::with_seed(1);
        let values = near_powers
            .chain([7, 10, 1_000_000_007])
            .chain((0..60).map(|shift| rng.i64(..) >> shift));
        let values: Vec<T> =
            values.flat_map(|it| [it, it.wrapping_neg()]).map(nd4j_api::Element::cast).collect();
        for &divisor in &values {
            let multiples =
                values.iter().flat_map(|it| [it.times(divisor), it.times(divisor).minus(T::ONE)]);
            let dividends: Vec<_> = multiples.take(90).chain(values.iter().copied()).collect();
            let mut divisors = vec![divisor; dividends.len()];
            if rng.u8(..8) == 0 {
                divisors[40] = T::ONE;
            }
            let results = |kernel: Kernel| {
                let mut out = dividends.clone();
                let run = out.as_mut_ptr().cast();
                // SAFETY: the runs are equally long, and the destination is one of them.
                unsafe {
                    kernel(dividends.len(), run, run, divisors.as_ptr().cast(), ptr::dangling())
                };
                out
            };
            for (op, level) in OPS
                .into_iter()
                .flat_map(|op| VectorLevel::available().into_iter().map(move |it| (op, it)))
            {
                let [found, expected] =
                    [kernel(op, T::DTYPE, level), kernel::portable_map(op, T::DTYPE)]
                        .map(|it| results(it.unwrap()));
                assert_eq!(found, expected, "{op:?} by {divisor:?}");
            }
        }
    }

    #[test]
    fn every_divisor_gives_the_processors_quotients() {
        [check::<i32>, check::<u32>, check::<i64>, check::<u64>].iter().for_each(|check| check());
    }
}
