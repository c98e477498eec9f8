//! The few instructions that the algorithms need from an instruction set.

/// `f32` or `f64`.
pub(super) trait Element: Copy + Into<f64> {
    /// Stored bits of the significand.
    const FRACTION_BITS: i32;
    /// The exponent's bias, which is also the largest exponent.
    const BIAS: f64;
    const MIN_POSITIVE: f64;
    const MAX: f64;

    fn nearest(value: f64) -> Self;
}

macro_rules! element {
    ($($real:ident),*) => {$(
        impl Element for $real {
            const FRACTION_BITS: i32 = $real::MANTISSA_DIGITS as i32 - 1;
            const BIAS: f64 = ($real::MAX_EXP - 1) as f64;
            const MIN_POSITIVE: f64 = $real::MIN_POSITIVE as f64;
            const MAX: f64 = $real::MAX as f64;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as $real
            }
        }
    )*};
}

element!(f32, f64);

/// Declares [`Register`], with its lanewise operations forwarded to both halves of a [`Pair`].
macro_rules! declare_register {
    ($($(#[$doc:meta])* fn $name:ident($($operand:ident),+ $(; $count:ident)?);)*) => {
        /// A vector of floats. A mask is a vector whose lanes have every bit set or every bit clear.
        ///
        /// # Safety
        /// The type has the layout of an array of `LANES` elements. Its methods are safe, so it is
        /// private to a module that uses it only where its instructions are known to exist.
        pub(super) unsafe trait Register: Copy {
            type Element: Element;
            const LANES: usize = size_of::<Self>() / size_of::<Self::Element>();

            fn splat(value: Self::Element) -> Self;
            /// Whether every lane of a mask is set.
            fn all(mask: Self) -> bool;
            $($(#[$doc])* fn $name($($operand: Self),+ $(, $count: i32)?) -> Self;)*
        }

        // SAFETY: two arrays of elements side by side, which run only what `R` runs.
        unsafe impl<R: Register> Register for Pair<R> {
            type Element = R::Element;

            #[inline(always)]
            fn splat(value: R::Element) -> Self {
                let half = R::splat(value);
                Self(half, half)
            }

            #[inline(always)]
            fn all(mask: Self) -> bool {
                R::all(R::and(mask.0, mask.1))
            }

            $(#[inline(always)]
            fn $name($($operand: Self),+ $(, $count: i32)?) -> Self {
                Self(R::$name($($operand.0),+ $(, $count)?), R::$name($($operand.1),+ $(, $count)?))
            })*
        }
    };
}

declare_register! {
    fn add(a, b);
    fn sub(a, b);
    fn mul(a, b);
    fn div(a, b);
    fn sqrt(a);
    /// `a * b + c`, rounded once.
    fn mul_add(a, b, c);
    /// The nearest integer.
    fn round(a);
    /// The smaller operand, or NaN if `a` is NaN. `limit` is never NaN.
    fn at_most(a, limit);
    fn less(a, b);
    fn equal(a, b);
    /// Chooses by the sign bit of `mask`, whatever its other bits are.
    fn select(mask, set, clear);
    fn and(a, b);
    fn or(a, b);
    fn xor(a, b);
    /// The wrapping sum of the lanes read as integers.
    fn add_bits(a, b);
    fn shift_left(a; count);
    /// Shifts zeros in.
    fn shift_right(a; count);
}

/// Two registers that move in step, so that one's latency hides behind the other's work.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Pair<R>(R, R);

/// What a main loop works on. Two registers leave the multipliers waiting, and eight spill.
pub(super) type Quad<R> = Pair<Pair<R>>;

/// Defines a [`Register`] from one expression per operation. Operands and results are reinterpreted
/// as the float or integer vectors that the intrinsics take.
macro_rules! register {
    ($name:ident($vector:ty) of $element:ty {
        splat($value:ident) => $splat:expr;
        all($mask:ident) => $all:expr;
        $($method:ident($($operand:ident),+ $(; $count:ident)?) => $body:expr;)*
    }) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub(super) struct $name($vector);

        #[allow(clippy::missing_transmute_annotations)]
        // SAFETY: a vector has the layout of an array, and the type is private to a module that
        // hands it only to entry points that require its instructions.
        unsafe impl $crate::math::register::Register for $name {
            type Element = $element;

            #[inline(always)]
            fn splat($value: $element) -> Self {
                // SAFETY: the instructions exist wherever this type is used.
                Self(unsafe { $splat })
            }

            #[inline(always)]
            fn all($mask: Self) -> bool {
                // SAFETY: as in `splat`, and any bits are a valid vector.
                unsafe {
                    let $mask = std::mem::transmute($mask);
                    $all
                }
            }

            $(#[inline(always)]
            fn $method($($operand: Self),+ $(, $count: i32)?) -> Self {
                // SAFETY: as in `splat`, and any bits are a valid vector.
                unsafe {
                    $(let $operand = std::mem::transmute($operand);)+
                    std::mem::transmute($body)
                }
            })*
        }
    };
}

pub(super) use register;
