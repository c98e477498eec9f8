//! A draw as data, and the kernel that defines it.

mod family;
mod floats;
pub(crate) mod philox;

use std::mem::MaybeUninit;

use nd4j_buffer::DataType;

pub use self::family::{Family, Variates};
use self::floats::{double, single};

/// How many blocks are generated before they are turned into values.
const TILE: usize = 64;

/// Random elements as a function of their position, which any device can compute bit for bit.
///
/// Block `j` is Philox4x32-10 with the key [`seed`](Self::seed) and the counter
/// ([`position`](Self::position) + `j`, [`stream`](Self::stream)); the sum wraps, and each `u64` is
/// two 32-bit words, low half first. Its result is read as the 32-bit words `w0` to `w3`, or as the
/// 64-bit words `W0 = w1:w0` and `W1 = w3:w2`. It gives the [`per_block`](Self::per_block) elements
/// from `j * per_block`, in the order of its words, as the [`Law`] says.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// Philox's key.
    pub seed: u64,
    /// The high half of the counter.
    pub stream: u64,
    /// The low half of the first block's counter.
    pub position: u64,
    /// How words become elements.
    pub law: Law,
    /// The element type, which is one that the law names.
    pub dtype: DataType,
}

/// How random words become elements.
///
/// `f32` uses 32-bit words, with `unit(w) = (w >> 8) / 2²⁴`. Everything else uses 64-bit words, with
/// `unit(W) = (W >> 12) / 2⁵²`. Parameters are exact in the element type. Each step of arithmetic is
/// in that type, correctly rounded and never fused with another.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Law {
    /// For `f32` and `f64`: `min(low + width * unit(word), top)`.
    #[non_exhaustive]
    Uniform {
        /// The least value.
        low: f64,
        /// The width of the range.
        width: f64,
        /// The greatest value.
        top: f64,
    },
    /// For `f32` and `f64`: `mean + std * n`, where each two words `a` and `b` give two `n`:
    ///
    /// 1. Write `1 - unit(a)` as `m * 2ᵉ`, with `√½ <= m < 2 * √½`, and let `z = (m - 1) / (m + 1)`.
    /// 2. `r = sqrt(abs(-2 * (e * ln 2 + (2 * z) * A(z * z))))`, negated if `b & 2` is set.
    /// 3. `x = (unit(b) - 0.5) * (π / 2)`.
    /// 4. The pair is `r * C(-(x * x))` and `r * (x * S(-(x * x)))`, swapped if `b & 1` is set.
    ///
    /// `A`, `C` and `S` are polynomials, evaluated by Horner's rule, whose coefficients of degree `k`
    /// are `1 / (2k + 1)`, `1 / (2k)!` and `1 / (2k + 1)!`. They have 5 terms for `f32` and 10 for
    /// `f64`. Constants are rounded to `f64`, and then to the element type.
    #[non_exhaustive]
    Normal {
        /// The mean.
        mean: f64,
        /// The standard deviation.
        std: f64,
    },
    /// For `bool`: `unit(W) < p`, in `f64`.
    #[non_exhaustive]
    Bernoulli {
        /// The chance of `true`.
        p: f64,
    },
    /// For the integer types: the low bits of `low + ⌊fraction * (most + 1)⌋`. The fraction is
    /// `W / 2⁶⁴` if `most` is below 2³², and otherwise takes the whole block, as `W1:W0 / 2¹²⁸`.
    #[non_exhaustive]
    Integer {
        /// The least value, in two's complement.
        low: u64,
        /// The greatest value less the least.
        most: u64,
    },
}

impl Draw {
    /// How many elements one block gives: 1, 2 or 4.
    #[inline]
    pub fn per_block(&self) -> usize {
        match self.law {
            Law::Integer { most, .. } if most >> 32 != 0 => 1,
            _ if self.dtype == DataType::F32 => 4,
            _ => 2,
        }
    }

    /// The draw that starts `blocks` blocks into this one.
    #[inline]
    #[must_use]
    pub fn skip(&self, blocks: usize) -> Self {
        Self { position: self.position.wrapping_add(blocks as u64), ..*self }
    }

    /// Writes the first `len` elements. It is always inlined, so that a host backend can compile it
    /// with wider vectors.
    ///
    /// # Safety
    /// `out` is aligned and writable for `len` elements of [`dtype`](Self::dtype).
    ///
    /// # Panics
    /// The law does not name the element type.
    #[inline(always)]
    pub unsafe fn write(&self, out: *mut u8, len: usize) {
        let mut blocks = [[MaybeUninit::<u64>::uninit(); TILE]; 2];
        let (tile_len, size) = (TILE * self.per_block(), self.dtype.size());
        for (tile, start) in (0..len).step_by(tile_len).enumerate() {
            let len = tile_len.min(len - start);
            let count = (len + self.per_block() - 1) >> self.per_block().ilog2();
            let [first, second] = &mut blocks;
            let (first, second, draw) =
                (&mut first[..count], &mut second[..count], self.skip(tile * TILE));
            for j in 0..count {
                let [a, b] = draw.block(j);
                (first[j], second[j]) = (MaybeUninit::new(a), MaybeUninit::new(b));
            }
            // SAFETY: `count` blocks were just written, and the tile lies within `out`.
            unsafe {
                let words = [first.assume_init_ref(), second.assume_init_ref()];
                self.convert(words, out.add(start * size), len);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn block(&self, j: usize) -> [u64; 2] {
        philox::block(self.seed, [self.position.wrapping_add(j as u64), self.stream])
    }

    /// # Safety
    /// As for [`write`](Self::write).
    #[inline(always)]
    pub(crate) unsafe fn convert(&self, words: [&[u64]; 2], out: *mut u8, len: usize) {
        // Writes what each block gives: `$values` are elements of the draw's size.
        macro_rules! each_block {
            (|$a:ident, $b:ident| $values:expr) => {
                // SAFETY: the caller gives room for `len` elements.
                unsafe {
                    emit(
                        words,
                        out.cast(),
                        len,
                        #[inline(always)]
                        |$a: u64, $b: u64| $values,
                    )
                }
            };
        }
        macro_rules! uniform {
            ($t:ty, $low:ident, $width:ident, $top:ident, $unit:expr) => {{
                let value = $low as $t + $width as $t * $unit;
                if value < $top as $t { value } else { $top as $t }
            }};
        }
        macro_rules! integers {
            ($t:ty, $low:ident, $most:ident) => {
                match $most >> 32 {
                    0 => each_block!(|a, b| [
                        narrow(a, $low, $most) as $t,
                        narrow(b, $low, $most) as $t
                    ]),
                    _ => each_block!(|a, b| [wide([a, b], $low, $most) as $t]),
                }
            };
        }
        match (self.law, self.dtype) {
            (Law::Uniform { low, width, top }, DataType::F32) => each_block!(|a, b| [
                uniform!(f32, low, width, top, single::unit(a as u32)),
                uniform!(f32, low, width, top, single::unit((a >> 32) as u32)),
                uniform!(f32, low, width, top, single::unit(b as u32)),
                uniform!(f32, low, width, top, single::unit((b >> 32) as u32)),
            ]),
            (Law::Uniform { low, width, top }, DataType::F64) => each_block!(|a, b| [
                uniform!(f64, low, width, top, double::unit(a)),
                uniform!(f64, low, width, top, double::unit(b)),
            ]),
            (Law::Normal { mean, std }, DataType::F32) => each_block!(|a, b| {
                let [w, x] = single::normal_pair(a as u32, (a >> 32) as u32);
                let [y, z] = single::normal_pair(b as u32, (b >> 32) as u32);
                let (mean, std) = (mean as f32, std as f32);
                [mean + std * w, mean + std * x, mean + std * y, mean + std * z]
            }),
            (Law::Normal { mean, std }, DataType::F64) => each_block!(|a, b| {
                let [x, y] = double::normal_pair(a, b);
                [mean + std * x, mean + std * y]
            }),
            (Law::Bernoulli { p }, DataType::Bool) => {
                each_block!(|a, b| [double::unit(a) < p, double::unit(b) < p]);
            }
            (Law::Integer { low, most }, dtype) if dtype.is_integer() => match dtype.size() {
                1 => integers!(u8, low, most),
                2 => integers!(u16, low, most),
                4 => integers!(u32, low, most),
                _ => integers!(u64, low, most),
            },
            (law, dtype) => panic!("{law:?} does not give {dtype}"),
        }
    }
}

/// [`Draw::write`], compiled once.
///
/// # Safety
/// As for that.
pub(crate) unsafe fn write_portably(draw: &Draw, out: *mut u8, len: usize) {
    // SAFETY: the caller's promises are the same.
    unsafe { draw.write(out, len) }
}

/// # Safety
/// `out` is aligned and writable for `len` elements.
#[inline(always)]
unsafe fn emit<T: Copy, const N: usize>(
    [first, second]: [&[u64]; 2],
    out: *mut T,
    len: usize,
    values: impl Fn(u64, u64) -> [T; N],
) {
    let whole = len / N;
    for (j, (&a, &b)) in first[..whole].iter().zip(&second[..whole]).enumerate() {
        // SAFETY: these `N` elements are among the `len`.
        unsafe { out.cast::<[T; N]>().add(j).write(values(a, b)) };
    }
    if whole * N < len {
        for (i, value) in (whole * N..len).zip(values(first[whole], second[whole])) {
            // SAFETY: `i` is below `len`.
            unsafe { out.add(i).write(value) };
        }
    }
}

/// `low + ⌊word * (most + 1) / 2⁶⁴⌋` for `most` below 2³², in products that vectors have.
#[inline(always)]
pub(crate) fn narrow(word: u64, low: u64, most: u64) -> u64 {
    let scale = |half: u32| u64::from(half) * u64::from(most as u32) + u64::from(half);
    low.wrapping_add((scale((word >> 32) as u32) + (scale(word as u32) >> 32)) >> 32)
}

/// `low + ⌊block * (most + 1) / 2¹²⁸⌋`.
#[inline(always)]
pub(crate) fn wide([a, b]: [u64; 2], low: u64, most: u64) -> u64 {
    let scale = |half: u64| u128::from(half) * u128::from(most) + u128::from(half);
    low.wrapping_add(((scale(b) + (scale(a) >> 64)) >> 64) as u64)
}
