//! Writing a file.

use std::cmp::Reverse;
use std::io::Write;
use std::path::Path;

use nd4j_buffer::Endian;

use super::{MAX_HEADER_BYTES, TYPES};
use crate::io::NamedArrays;
use crate::io::archive::about;
use crate::io::binary::write_elements;
use crate::io::error::{check_limit, unsupported};
use crate::io::stored::{write_path, write_stream};
use crate::{Error, Order, Result};

const METADATA_KEY: &str = "__metadata__";

impl NamedArrays<'_> {
    /// Adds text to be saved with the arrays, or replaces what `key` had.
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Writes a safetensors file, [whole or not at all](crate::io::write_atomically), with every array
    /// aligned for mapping.
    ///
    /// # Errors
    /// Two arrays have one name, an array is of `Complex64`, or the file cannot be written.
    pub fn write_safetensors(&self, path: impl AsRef<Path>) -> Result<()> {
        write_path("write_safetensors", path.as_ref(), &mut |out| self.emit_safetensors(out))
    }

    /// Writes safetensors to any writer.
    ///
    /// # Errors
    /// As for [`write_safetensors`](Self::write_safetensors).
    pub fn write_safetensors_to(&self, mut writer: impl Write) -> Result<()> {
        write_stream("write_safetensors", &mut writer, &mut |out| self.emit_safetensors(out))
    }

    fn emit_safetensors(&self, out: &mut dyn Write) -> Result<()> {
        let mut arrays = self.checked()?;
        // The format allows no padding, so only this order keeps every array aligned.
        arrays.sort_by_key(|(_, array)| Reverse(array.dtype().size()));
        let mut header = serde_json::Map::new();
        let mut offset = 0_usize;
        for &(name, array) in &arrays {
            let (dtype, layout) = (array.dtype(), array.layout());
            let Some((code, _)) = TYPES.iter().find(|entry| entry.1 == dtype) else {
                return about(name, Err(unsupported(format!("safetensors has no {dtype}"))));
            };
            if name == METADATA_KEY {
                return Err(Error::argument("write", format!("the name {name:?} is reserved")));
            }
            let end = offset.saturating_add(dtype.byte_len(layout.len())?);
            let info = serde_json::json!({"dtype": code, "shape": layout.shape(), "data_offsets": [offset, end]});
            header.insert(name.into(), info);
            offset = end;
        }
        if !self.metadata.is_empty() {
            header.insert(METADATA_KEY.into(), serde_json::json!(self.metadata));
        }
        let mut header = serde_json::Value::from(header).to_string().into_bytes();
        header.resize(header.len().next_multiple_of(size_of::<u64>()), b' ');
        check_limit("the header", header.len() as u64, MAX_HEADER_BYTES)?;
        out.write_all(&(header.len() as u64).to_le_bytes())?;
        out.write_all(&header)?;
        arrays.iter().try_for_each(|(_, array)| {
            array.in_order(Order::RowMajor, &mut |run| write_elements(out, run, Endian::Little))
        })
    }
}
