//! NumPy's names for element types.

use nd4j_buffer::{DataType, Endian};

use crate::Result;
use crate::io::error::{excerpt, unsupported};

/// Each type's code, which is what is written, and then its letter and its names.
const SPELLINGS: [(DataType, &[&str]); 14] = [
    (DataType::Bool, &["b1", "?", "bool", "bool_"]),
    (DataType::I8, &["i1", "b", "int8", "byte"]),
    (DataType::I16, &["i2", "h", "int16", "short"]),
    (DataType::I32, &["i4", "i", "int32", "intc"]),
    (DataType::I64, &["i8", "q", "int64", "longlong"]),
    (DataType::U8, &["u1", "B", "uint8", "ubyte"]),
    (DataType::U16, &["u2", "H", "uint16", "ushort"]),
    (DataType::U32, &["u4", "I", "uint32", "uintc"]),
    (DataType::U64, &["u8", "Q", "uint64", "ulonglong"]),
    (DataType::F16, &["f2", "e", "float16", "half"]),
    (DataType::F32, &["f4", "f", "float32", "single"]),
    (DataType::F64, &["f8", "d", "float64", "double", "float"]),
    (DataType::Complex32, &["c8", "F", "complex64", "csingle"]),
    (DataType::Complex64, &["c16", "D", "complex128", "cdouble", "complex"]),
];

pub(in crate::io) fn code(dtype: DataType) -> Result<&'static str> {
    let found = SPELLINGS.iter().find(|entry| entry.0 == dtype).map(|entry| entry.1[0]);
    found.ok_or_else(|| {
        unsupported(format!("NumPy has no {dtype}: cast to f32, or use safetensors"))
    })
}

/// Two raw bytes are how JAX and `ml_dtypes` save a `bf16`, but are one only if that is `wanted`.
pub(super) fn parse(descr: &str, wanted: Option<DataType>) -> Result<(DataType, Endian)> {
    let code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
    let dtype = match SPELLINGS.iter().find(|entry| entry.1.contains(&code)) {
        Some(entry) => entry.0,
        None if code == "bfloat16" || code == "V2" && wanted == Some(DataType::BF16) => {
            DataType::BF16
        }
        None => {
            return Err(unsupported(format!("the dtype {} holds {}", excerpt(descr), holds(code))));
        }
    };
    let endian = match descr.chars().next() {
        Some('<') if dtype.size() > 1 => Endian::Little,
        Some('>') if dtype.size() > 1 => Endian::Big,
        _ => Endian::NATIVE,
    };
    Ok((dtype, endian))
}

fn holds(code: &str) -> &'static str {
    match code {
        "V2" => {
            "two raw bytes, as JAX saves bfloat16: if it is that, read it as an array of `bf16`"
        }
        "l" | "L" | "p" | "P" | "n" | "N" | "int" | "int_" | "uint" | "long" | "ulong" | "intp"
        | "uintp" => "integers whose size depends on the machine: save them again with NumPy",
        _ => match code.chars().next() {
            Some('O') => "pickled Python objects",
            Some('U' | 'S' | 'a') => "strings",
            Some('M' | 'm') => "dates or durations",
            Some('V') => "raw bytes: in Python, cast them with `astype` to a type of NumPy's own",
            _ => "no element type that arrays have",
        },
    }
}
