//! Choosing a kernel's instance by the element type, so that types with the same bits share one.
//!
//! Each macro gives `Some($body)`, with `$T` standing for the type, or else `None`.

macro_rules! with_types {
    ($dtype:expr, $T:ident, $body:expr; $($($variant:ident)|+ => $type:ty),*) => {
        match $dtype {
            $($(nd4j_api::DataType::$variant)|+ => {
                type $T = $type;
                Some($body)
            })*
            _ => None,
        }
    };
}

/// For sums and products, in which signed and unsigned integers wrap alike.
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::types::with_types!($dtype, $T, $body; I8 | U8 => u8, I16 | U16 => u16,
            I32 | U32 => u32, I64 | U64 => u64, F32 => f32, F64 => f64,
            Complex32 => nd4j_api::Complex32, Complex64 => nd4j_api::Complex64)
    };
}

/// For comparisons. A `bool` is ordered as its byte is.
macro_rules! with_ordered {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::types::with_types!($dtype, $T, $body; Bool | U8 => u8, U16 => u16, U32 => u32,
            U64 => u64, I8 => i8, I16 => i16, I32 => i32, I64 => i64, F32 => f32, F64 => f64)
    };
}

pub(crate) use {with_number, with_ordered, with_types};
