//! Element types as run-time values.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

macro_rules! data_types {
    ($($variant:ident $name:literal $($java:literal)*,)*) => {
        /// The type of a buffer's elements, known at run time.
        ///
        /// ```
        /// use nd4j_buffer::DataType;
        ///
        /// assert_eq!(DataType::Complex32.size(), 8);
        /// assert_eq!(DataType::Complex32.real().to_string(), "f32");
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum DataType {
            $(
                #[doc = concat!("The element type `", $name, "`.")]
                $(#[doc(alias = $java)])*
                $variant,
            )*
        }

        impl DataType {
            /// Every type, in the order of declaration.
            pub const ALL: &[DataType] = &[$(Self::$variant),*];

            /// The name that is stored in files. For a complex type it gives the bits of one part, where
            /// NumPy's gives those of both, so [`Display`](fmt::Display) prints `Complex<f64>` instead.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

data_types! {
    Bool "bool",
    I8 "i8" "BYTE" "INT8",
    I16 "i16" "SHORT" "INT16",
    I32 "i32" "INT" "INT32",
    I64 "i64" "LONG" "INT64",
    U8 "u8" "UBYTE" "UINT8",
    U16 "u16" "UINT16",
    U32 "u32" "UINT32",
    U64 "u64" "UINT64",
    F16 "f16" "HALF" "FLOAT16",
    BF16 "bf16" "BFLOAT16",
    F32 "f32" "FLOAT",
    F64 "f64" "DOUBLE",
    Complex32 "complex32",
    Complex64 "complex64",
}

/// Evaluates an expression with a type alias for the [`Element`](crate::Element) that a
/// [`DataType`] names.
///
/// The expression is compiled once for each of the fifteen types.
///
/// ```
/// use nd4j_buffer::{DataType, Element, with_element};
///
/// let one = |dtype| with_element!(dtype, T => T::ONE.to_string());
/// assert_eq!(one(DataType::Bool), "true");
/// assert_eq!(one(DataType::Complex64), "1+0i");
/// ```
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr $(,)?) => {
        $crate::with_element!(@match $dtype, $T, $body,
            Bool: bool, I8: i8, I16: i16, I32: i32, I64: i64, U8: u8, U16: u16, U32: u32, U64: u64,
            F16: $crate::f16, BF16: $crate::bf16, F32: f32, F64: f64,
            Complex32: $crate::Complex32, Complex64: $crate::Complex64
        )
    };
    (@match $dtype:expr, $T:ident, $body:expr, $($variant:ident: $element:ty),*) => {
        match $dtype {
            $($crate::DataType::$variant => {
                type $T = $element;
                $body
            })*
            // Other crates must have this arm, because the enum is non-exhaustive.
            #[allow(unreachable_patterns)]
            _ => ::core::unreachable!(),
        }
    };
}

impl DataType {
    /// The bytes that one element takes.
    #[doc(alias = "getElementSize")]
    #[inline]
    pub const fn size(self) -> usize {
        with_element!(self, T => size_of::<T>())
    }

    /// The alignment of an element, in bytes.
    #[inline]
    pub const fn align(self) -> usize {
        with_element!(self, T => align_of::<T>())
    }

    /// Whether this is a signed or unsigned integer. `bool` is not.
    #[inline]
    pub const fn is_integer(self) -> bool {
        self.is_signed() || matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether this is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is one of the four real floating-point types.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.is_half() || matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is `f16` or `bf16`.
    #[inline]
    pub const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    /// Whether this is a pair of `f32` or of `f64`.
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::Complex32 | Self::Complex64)
    }

    /// The type of a complex number's parts; any other type is its own.
    #[inline]
    pub const fn real(self) -> DataType {
        match self {
            Self::Complex32 => Self::F32,
            Self::Complex64 => Self::F64,
            real => real,
        }
    }

    const fn label(self) -> &'static str {
        match self {
            Self::Complex32 => "Complex<f32>",
            Self::Complex64 => "Complex<f64>",
            real => real.name(),
        }
    }

    /// The bytes that `len` elements take.
    ///
    /// # Errors
    /// If that is more than `isize::MAX`.
    #[inline]
    pub fn byte_len(self, len: usize) -> Result<usize> {
        match len.checked_mul(self.size()) {
            Some(bytes) if bytes <= isize::MAX as usize => Ok(bytes),
            _ => Err(Error::SizeOverflow { len, dtype: self }),
        }
    }
}

impl FromStr for DataType {
    type Err = Error;

    /// The inverse of [`name`](Self::name), and of [`Display`](fmt::Display).
    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|dtype| dtype.name() == name || dtype.label() == name);
        found.copied().ok_or_else(|| Error::UnknownType { name: name.into() })
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.label())
    }
}
