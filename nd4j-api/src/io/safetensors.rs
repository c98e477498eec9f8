//! safetensors: named row-major arrays of any element type but `Complex64`, with text metadata.
//!
//! ```
//! # use nd4j_api::doctest::*;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("model.safetensors");
//! use nd4j_api::io::NamedArrays;
//! use nd4j_api::io::safetensors::SafeTensors;
//!
//! let weights = array![[0.5_f32, 1.5]];
//! NamedArrays::new().with("w", &weights).with_metadata("epoch", "3").write_safetensors(&path)?;
//!
//! let model = SafeTensors::open(&path)?;
//! assert_eq!(model.metadata()["epoch"], "3");
//! assert_eq!(model.read::<Array<f32>>("w")?, weights);
//! # Ok::<(), Error>(())
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ::safetensors::tensor::{Dtype, Metadata, TensorInfo};
use nd4j_buffer::{Access, DataBuffer, DataType, Endian};

use super::archive::{Seekable, about, in_memory, locate, seekable};
use super::binary::{Input, write_elements};
use super::error::{check_limit, invalid, unsupported};
use super::stored::{Stored, check_dtype, read_path, write_path, write_stream};
use super::{FormatError, NamedArrays, ReadArray};
use crate::error::ResultExt;
use crate::{Error, Layout, Order, Result};

/// The longest header that the format allows.
pub const MAX_HEADER_BYTES: u64 = 100_000_000;

const METADATA_KEY: &str = "__metadata__";

const TYPES: [(Dtype, DataType); 14] = [
    (Dtype::BOOL, DataType::Bool),
    (Dtype::I8, DataType::I8),
    (Dtype::I16, DataType::I16),
    (Dtype::I32, DataType::I32),
    (Dtype::I64, DataType::I64),
    (Dtype::U8, DataType::U8),
    (Dtype::U16, DataType::U16),
    (Dtype::U32, DataType::U32),
    (Dtype::U64, DataType::U64),
    (Dtype::F16, DataType::F16),
    (Dtype::BF16, DataType::BF16),
    (Dtype::F32, DataType::F32),
    (Dtype::F64, DataType::F64),
    (Dtype::C64, DataType::Complex32),
];

/// An open file, whose arrays are read or mapped when they are asked for.
pub struct SafeTensors {
    source: Mutex<Box<dyn Seekable>>,
    /// The same file, if the caller has vouched for mapping it.
    mappable: Option<File>,
    path: Option<PathBuf>,
    tensors: Metadata,
    names: Vec<String>,
    metadata: BTreeMap<String, String>,
    /// Where the header ends.
    start: u64,
}

impl SafeTensors {
    /// Opens a file, and reads its header.
    ///
    /// # Errors
    /// The file cannot be read, or its header is malformed, longer than [`MAX_HEADER_BYTES`], or
    /// does not describe exactly the bytes that follow.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read_path("read_safetensors", path, |file| Self::new(seekable(file)?, Some(path.into())))
    }

    /// Takes all that `reader` has into memory.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_reader(mut reader: impl Read) -> Result<Self> {
        in_memory(&mut reader).and_then(|bytes| Self::new(bytes, None)).within("read_safetensors")
    }

    /// Opens a file so that [`read`](Self::read) maps each array without copying it. One that is
    /// not aligned in the file is copied. Writing to a mapped array copies it, and leaves the file.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    ///
    /// # Safety
    /// Nothing changes or shortens the file while this value, or any array read from it, lives.
    /// Replacing it, as this crate's writers do, is harmless.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read_path("map_safetensors", path, |file| {
            let mappable = Some(file.try_clone()?);
            Ok(Self { mappable, ..Self::new(Box::new(file), Some(path.into()))? })
        })
    }

    fn new(mut source: Box<dyn Seekable>, path: Option<PathBuf>) -> Result<Self> {
        let file_len = source.seek(SeekFrom::End(0))?;
        source.rewind()?;
        let mut input = Input::new(&mut source, Some(file_len));
        let size = input.array("the header's size")?;
        let len = u64::from_le_bytes(size);
        check_limit("the header", len, MAX_HEADER_BYTES).map_err(|e| input.foreign(&size, e))?;
        let tensors: Metadata = serde_json::from_slice(&input.bytes("the header", len)?)
            .map_err(|error| invalid(format!("the header is malformed: {error}")))?;
        let (start, data_len) = (size_of::<u64>() as u64 + len, tensors.data_len() as u64);
        input.check_left("the arrays", data_len)?;
        if let extra @ 1.. = file_len - start - data_len {
            return Err(invalid(format!("{extra} bytes follow the last array")));
        }
        let mut names = tensors.offset_keys();
        names.sort_unstable();
        let metadata = tensors.metadata().clone().into_iter().flatten().collect();
        let source = Mutex::new(source);
        Ok(Self { source, mappable: None, path, tensors, names, metadata, start })
    }

    /// The arrays' names, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// The text that was saved with the arrays.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// Reads one array.
    ///
    /// # Errors
    /// No array has that name, its elements are floats of 8 bits or fewer or are not of the type
    /// asked for, or the file cannot be read.
    pub fn read<A: ReadArray>(&self, name: &str) -> Result<A> {
        let missing = || FormatError::NotFound { name: name.into(), names: self.names.clone() };
        let stored = match self.tensors.info(name) {
            Some(info) => about(name, self.tensor(info, A::DTYPE)),
            None => Err(missing().into()),
        };
        locate("read_safetensors", self.path.as_deref(), stored.and_then(A::from_stored))
    }

    /// Reads every array, with its name.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_all<A: ReadArray>(&self) -> Result<Vec<(String, A)>> {
        self.names().map(|name| Ok((name.to_owned(), self.read(name)?))).collect()
    }

    fn tensor(&self, info: &TensorInfo, wanted: Option<DataType>) -> Result<Stored> {
        let Some(&(_, dtype)) = TYPES.iter().find(|entry| entry.0 == info.dtype) else {
            return Err(unsupported(format!("arrays have no element type {}", info.dtype)));
        };
        check_dtype(wanted, dtype)?;
        let layout = Layout::dense(&info.shape[..], Order::RowMajor)?;
        let (first, end) = info.data_offsets;
        let offset = self.start + first as u64;
        let in_place =
            Endian::NATIVE == Endian::Little && offset.is_multiple_of(dtype.align() as u64);
        let buffer = match &self.mappable {
            // SAFETY: the caller of `map` promised that the file stays as it is.
            Some(file) if in_place => unsafe {
                DataBuffer::map(file, offset, dtype, layout.len(), Access::ReadOnly)?
            },
            _ => {
                let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
                source.seek(SeekFrom::Start(offset))?;
                let mut input = Input::new(&mut *source, Some((end - first) as u64));
                input.elements(dtype, layout.len(), Endian::Little)?
            }
        };
        Ok(Stored { buffer, layout })
    }
}

impl fmt::Debug for SafeTensors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("SafeTensors");
        fields.field("names", &self.names).field("metadata", &self.metadata).finish_non_exhaustive()
    }
}

impl NamedArrays<'_> {
    /// Adds text to be saved with the arrays, or replaces what `key` had.
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Writes a safetensors file, [whole or not at all](super::write_atomically), with every array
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
