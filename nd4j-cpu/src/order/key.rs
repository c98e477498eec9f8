//! Signed integers that ascend as the elements are to be ordered.

use std::ops::{BitXor, Not};

use nd4j_api::{Element, RealNumber};

/// `i32` or `i64`.
pub(super) trait Key:
    Element + Ord + From<i8> + Into<i64> + Not<Output = Self> + BitXor<Output = Self>
{
    const MAX: Self;

    /// The next key up, if there is one.
    #[cfg(target_arch = "x86_64")]
    fn next(self) -> Option<Self>;
}

macro_rules! keys {
    ($($K:ty)*) => {$(
        impl Key for $K {
            const MAX: Self = Self::MAX;

            #[cfg(target_arch = "x86_64")]
            #[inline]
            fn next(self) -> Option<Self> {
                self.checked_add(1)
            }
        }
    )*};
}
keys!(i32 i64);

/// An element that has a key. `flip` is 0 for an ascending order, and -1 for a descending one.
pub(super) trait Sortable: RealNumber {
    type Key: Key;

    /// Both zeros have one key, and every NaN has the greatest.
    fn key(self, flip: Self::Key) -> Self::Key;

    /// A key from which `from_key` gives back every bit. It is `key`, unless the value is `lossy`.
    #[inline(always)]
    fn exact_key(self, flip: Self::Key) -> Self::Key {
        self.key(flip)
    }

    fn from_key(key: Self::Key, flip: Self::Key) -> Self;

    /// Whether this is -0.0 or NaN.
    #[inline(always)]
    fn is_lossy(self) -> bool {
        false
    }
}

macro_rules! integers {
    ($($T:ty: $K:ty, $bias:expr;)*) => {$(
        impl Sortable for $T {
            type Key = $K;

            #[inline(always)]
            fn key(self, flip: $K) -> $K {
                self as $K ^ $bias ^ flip
            }

            #[inline(always)]
            fn from_key(key: $K, flip: $K) -> Self {
                (key ^ flip ^ $bias) as Self
            }
        }
    )*};
}
integers! {
    i8: i32, 0; i16: i32, 0; i32: i32, 0; i64: i64, 0;
    u8: i32, 0; u16: i32, 0; u32: i32, i32::MIN; u64: i64, i64::MIN;
}

// Below zero the bits of a float descend, unless all but the sign are inverted.
macro_rules! floats {
    ($($T:ty: $K:ty;)*) => {$(
        impl Sortable for $T {
            type Key = $K;

            #[inline(always)]
            fn key(self, flip: $K) -> $K {
                let key = (self + 0.0).exact_key(flip);
                if self.is_nan() { <$K>::MAX } else { key }
            }

            #[inline(always)]
            fn exact_key(self, flip: $K) -> $K {
                let bits = self.to_bits().cast_signed();
                bits ^ (bits >> (<$K>::BITS - 1) & <$K>::MAX) ^ flip
            }

            #[inline(always)]
            fn from_key(key: $K, flip: $K) -> Self {
                let key = key ^ flip;
                Self::from_bits((key ^ (key >> (<$K>::BITS - 1) & <$K>::MAX)).cast_unsigned())
            }

            #[inline(always)]
            fn is_lossy(self) -> bool {
                self.is_nan() | (self.to_bits() == <$T>::to_bits(-0.0))
            }
        }
    )*};
}
floats! { f32: i32; f64: i64; }
