//! The fifteen element types and the conversions between them.

use std::fmt::{self, Debug, Display};

use crate::{Complex, Complex64, DataType, bf16, f16};

/// One value of any element type, held exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// A `bool`.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    UInt(u64),
    /// A real floating-point number.
    Float(f64),
    /// A complex number.
    Complex(Complex64),
}

impl<T: Element> From<T> for Scalar {
    #[inline]
    fn from(value: T) -> Self {
        value.to_scalar()
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => Display::fmt(value, f),
            Self::Int(value) => Display::fmt(value, f),
            Self::UInt(value) => Display::fmt(value, f),
            Self::Float(value) => Display::fmt(value, f),
            Self::Complex(value) => Display::fmt(value, f),
        }
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A type that buffers hold: `bool`, the integers of 8 to 64 bits, [`f16`](struct@f16), [`bf16`],
/// `f32`, `f64`, and [`Complex`] of `f32` or `f64`. The trait is sealed.
///
/// In every one of them, bytes that are all zero are [`ZERO`](Self::ZERO).
pub trait Element:
    sealed::Sealed
    + Copy
    + Default
    + PartialEq
    + Debug
    + Display
    + Send
    + Sync
    + 'static
    + bytemuck::NoUninit
    + bytemuck::CheckedBitPattern
{
    /// This type as a run-time value.
    const DTYPE: DataType;
    /// Zero, or `false`.
    const ZERO: Self;
    /// One, or `true`.
    const ONE: Self;

    /// Widens the value, losing nothing.
    fn to_scalar(self) -> Scalar;

    /// Converts a value by the rules of [`cast`](Self::cast).
    fn from_scalar(value: Scalar) -> Self;

    /// Converts the value as Rust's `as` does.
    ///
    /// Integers wrap. A float becomes an integer by truncating and saturating, NaN giving 0.
    /// Whatever becomes a float is rounded once, to nearest even. Anything but zero is `true`, NaN
    /// included. A complex number becomes a real one by losing its imaginary part.
    ///
    /// ```
    /// use nd4j_buffer::Element;
    ///
    /// assert_eq!(300_i32.cast::<u8>(), 44);
    /// assert_eq!(300.7_f64.cast::<u8>(), 255);
    /// assert!((-0.5_f32).cast::<bool>());
    /// ```
    #[doc(alias("fromFloat", "toFloat"))]
    #[inline(always)]
    fn cast<U: Element>(self) -> U {
        // A round trip through `Scalar` would change the bits of a signalling NaN.
        if const { Self::DTYPE as u8 == U::DTYPE as u8 } {
            // SAFETY: the trait is sealed and each type has its own `DTYPE`, so `U` is `Self`.
            return unsafe { std::mem::transmute_copy(&self) };
        }
        U::from_scalar(self.to_scalar())
    }
}

macro_rules! element {
    ($T:ty, $dtype:ident, $zero:expr, $one:expr, |$this:ident| $widen:expr, |$value:ident| $narrow:expr) => {
        impl sealed::Sealed for $T {}

        impl Element for $T {
            const DTYPE: DataType = DataType::$dtype;
            const ZERO: Self = $zero;
            const ONE: Self = $one;

            #[inline(always)]
            fn to_scalar(self) -> Scalar {
                let $this = self;
                $widen
            }

            #[inline(always)]
            fn from_scalar($value: Scalar) -> Self {
                $narrow
            }
        }
    };
}

macro_rules! primitives {
    ($($T:ty: $dtype:ident in $kind:ident),*) => {$(
        element!($T, $dtype, 0 as $T, 1 as $T, |x| Scalar::$kind(x.into()), |value| match value {
            Scalar::Bool(x) => u8::from(x) as $T,
            Scalar::Int(x) => x as $T,
            Scalar::UInt(x) => x as $T,
            Scalar::Float(x) => x as $T,
            Scalar::Complex(x) => x.re as $T,
        });
    )*};
}

macro_rules! halves {
    ($($T:ident: $dtype:ident),*) => {$(
        element!($T, $dtype, $T::ZERO, $T::ONE, |x| Scalar::Float(x.to_f32().into()), |value| {
            $T::from_f32(to_odd_f32(value))
        });
    )*};
}

macro_rules! complexes {
    ($($T:ty: $dtype:ident),*) => {$(
        element!(
            Complex<$T>,
            $dtype,
            Complex::new(0.0, 0.0),
            Complex::new(1.0, 0.0),
            |z| Scalar::Complex(Complex::new(z.re.into(), z.im.into())),
            |value| match value {
                Scalar::Complex(z) => Complex::new(z.re as $T, z.im as $T),
                real => Complex::new(<$T>::from_scalar(real), 0.0),
            }
        );
    )*};
}

element!(bool, Bool, false, true, |x| Scalar::Bool(x), |value| match value {
    Scalar::Bool(x) => x,
    Scalar::Int(x) => x != 0,
    Scalar::UInt(x) => x != 0,
    Scalar::Float(x) => x != 0.0,
    Scalar::Complex(z) => z.re != 0.0 || z.im != 0.0,
});
primitives!(i8: I8 in Int, i16: I16 in Int, i32: I32 in Int, i64: I64 in Int);
primitives!(u8: U8 in UInt, u16: U16 in UInt, u32: U32 in UInt, u64: U64 in UInt);
primitives!(f32: F32 in Float, f64: F64 in Float);
halves!(f16: F16, bf16: BF16);
complexes!(f32: Complex32, f64: Complex64);

/// Truncates to `f32`, and sets the last bit if anything was lost.
///
/// Rounding this to a half gives what rounding the exact value would. `half`'s own `from_f64`
/// does not: it forgets the low bits that break a tie.
#[inline(always)]
fn to_odd_f32(value: Scalar) -> f32 {
    let exact = match value {
        Scalar::Int(x) => to_odd_f64(x.unsigned_abs()).copysign(x as f64),
        Scalar::UInt(x) => to_odd_f64(x),
        other => f64::from_scalar(other),
    };
    let nearest = exact as f32;
    let went_up = f64::from(nearest).abs() > exact.abs();
    let inexact = f64::from(nearest) != exact;
    f32::from_bits((nearest.to_bits() - u32::from(went_up)) | u32::from(inexact))
}

/// Folds the bits that an `f64` may not hold into the lowest one that it does.
#[inline(always)]
fn to_odd_f64(x: u64) -> f64 {
    const LOW: u64 = (1 << (u64::BITS - f64::MANTISSA_DIGITS)) - 1;
    let exact = x < 1 << f64::MANTISSA_DIGITS;
    (if exact { x } else { (x | ((x & LOW) + LOW)) & !LOW }) as f64
}
