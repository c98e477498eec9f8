//! One buffer: an allocation mode, a count, a type's name, and big-endian elements.

use std::io::{Read, Write};

use nd4j_buffer::{AsDataView, BufferRead, DataBuffer, DataType, DataView, Endian};

use crate::Result;
use crate::error::ResultExt;
use crate::io::binary::{Input, write_elements};
use crate::io::error::{excerpt, invalid, unsupported};
use crate::io::stored::write_stream;

const CURRENT_MODE: &str = "MIXED_DATA_TYPES";
const UNSIGNED: i64 = 1 << 23;

/// Each type's name, and its bits in an array's shape info.
const TYPES: [(DataType, &str, i64); 13] = [
    (DataType::BF16, "BFLOAT16", 1 << 11),
    (DataType::F16, "HALF", 1 << 12),
    (DataType::F32, "FLOAT", 1 << 13),
    (DataType::F64, "DOUBLE", 1 << 14),
    (DataType::I8, "BYTE", 1 << 15),
    (DataType::I16, "SHORT", 1 << 16),
    (DataType::I32, "INT", 1 << 17),
    (DataType::I64, "LONG", 1 << 18),
    (DataType::U8, "UBYTE", 1 << 15 | UNSIGNED),
    (DataType::U16, "UINT16", 1 << 16 | UNSIGNED),
    (DataType::U32, "UINT32", 1 << 17 | UNSIGNED),
    (DataType::U64, "UINT64", 1 << 18 | UNSIGNED),
    (DataType::Bool, "BOOL", 1 << 19),
];

/// Reads a lone buffer in any of [the modes](super), and no byte beyond it.
///
/// ```
/// use nd4j_api::io::nd4j::{read_buffer_from, write_buffer_to};
///
/// let mut bytes = Vec::new();
/// write_buffer_to(&mut bytes, [1_i16, -2])?;
/// assert!(bytes.ends_with(b"SHORT\x00\x01\xff\xfe"));
/// assert_eq!(read_buffer_from(&bytes[..])?, [1, -2]);
/// # Ok::<(), nd4j_api::Error>(())
/// ```
///
/// # Errors
/// The reader fails or ends early, or holds no buffer of numbers.
#[doc(alias("readHeader", "readContent"))]
pub fn read_buffer_from(mut reader: impl Read) -> Result<DataBuffer> {
    let mut input = Input::new(&mut reader, None);
    Header::read(&mut input).and_then(|header| header.elements(&mut input)).within("read_buffer")
}

/// Writes a buffer, a view of one or a slice, as ND4J does today.
///
/// # Errors
/// The elements are complex, or the writer fails.
pub fn write_buffer_to(mut writer: impl Write, buffer: impl AsDataView) -> Result<()> {
    write_stream("write_buffer", &mut writer, &mut |out| write(out, buffer.as_data_view()))
}

pub(super) fn write(out: &mut dyn Write, elements: DataView<'_>) -> Result<()> {
    let (name, _) = describe(elements.dtype())?;
    let string = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let count = (elements.len() as u64).to_be_bytes();
    out.write_all(&[&string(CURRENT_MODE), &count[..], &string(name)].concat())?;
    write_elements(out, elements, Endian::Big)
}

/// ND4J's name and bits for `dtype`.
pub(super) fn describe(dtype: DataType) -> Result<(&'static str, i64)> {
    let found = TYPES.iter().find(|entry| entry.0 == dtype).map(|entry| (entry.1, entry.2));
    found.ok_or_else(|| unsupported(format!("ND4J has no {dtype}: use .npy")))
}

/// What stands before a buffer's elements.
pub(super) struct Header {
    pub(super) dtype: DataType,
    pub(super) len: usize,
    /// Whether it is of the generation whose shape info has flags.
    pub(super) current: bool,
}

impl Header {
    pub(super) fn read(input: &mut Input<'_>) -> Result<Self> {
        let start = input.array("a buffer's mode")?;
        Self::read_after(start, input)
    }

    /// Reads on after the first two bytes.
    pub(super) fn read_after(start: [u8; 2], input: &mut Input<'_>) -> Result<Self> {
        let mode = name_after(start, input)?;
        let count = match mode.as_str() {
            "HEAP" | "DIRECT" | "JAVACPP" => i32::from_be_bytes(input.array("a count")?).into(),
            "LONG_SHAPE" | CURRENT_MODE => i64::from_be_bytes(input.array("a count")?),
            _ => return Err(invalid(format!("{} is not one of ND4J's modes", excerpt(&mode)))),
        };
        let len = usize::try_from(count).map_err(|_| invalid(format!("the count is {count}")))?;
        let name = name(input)?;
        let Some(&(dtype, ..)) = TYPES.iter().find(|entry| entry.1 == name) else {
            return Err(unsupported(format!("a buffer of type {name:?} holds no plain numbers")));
        };
        Ok(Self { dtype, len, current: mode == CURRENT_MODE })
    }

    pub(super) fn elements(&self, input: &mut Input<'_>) -> Result<DataBuffer> {
        input.elements(self.dtype, self.len, Endian::Big)
    }
}

/// A string as Java's `writeUTF` leaves it.
pub(super) fn name(input: &mut Input<'_>) -> Result<String> {
    let len = input.array("a name's length")?;
    name_after(len, input)
}

fn name_after(start: [u8; 2], input: &mut Input<'_>) -> Result<String> {
    let len = usize::from(u16::from_be_bytes(start));
    if len > CURRENT_MODE.len() {
        let text = format!("this is not ND4J's binary format: no name has {len} bytes");
        return Err(input.foreign(&start, invalid(text)));
    }
    Ok(String::from_utf8_lossy(&input.bytes("a name", len as u64)?).into_owned())
}
