//! Reading one file.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ::safetensors::tensor::Metadata;
use nd4j_buffer::{Access, Buffer, DataBuffer, DataType, Endian};

use super::{MAX_HEADER_BYTES, TYPES, TensorInfo, float8};
use crate::io::archive::{Seekable, seekable};
use crate::io::binary::Input;
use crate::io::error::{check_limit, invalid, unsupported};
use crate::io::stored::{Stored, check_dtype};
use crate::{Layout, Order, Result};

pub(super) struct Shard {
    pub(super) path: Option<PathBuf>,
    source: Mutex<Box<dyn Seekable>>,
    /// The same file, if the caller has vouched for mapping it.
    mappable: Option<File>,
    tensors: Metadata,
    /// Where the header ends.
    start: u64,
}

impl Shard {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Self::new(seekable(File::open(path)?)?, Some(path.into()))
    }

    /// # Safety
    /// As for [`SafeTensors::map`](super::SafeTensors::map).
    pub(super) unsafe fn map(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let mappable = Some(file.try_clone()?);
        Ok(Self { mappable, ..Self::new(Box::new(file), Some(path.into()))? })
    }

    pub(super) fn new(mut source: Box<dyn Seekable>, path: Option<PathBuf>) -> Result<Self> {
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
        Ok(Self { source: Mutex::new(source), mappable: None, path, tensors, start })
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.tensors.offset_keys()
    }

    pub(super) fn metadata(&self) -> impl Iterator<Item = (String, String)> {
        self.tensors.metadata().clone().into_iter().flatten()
    }

    pub(super) fn info(&self, name: &str) -> Option<TensorInfo> {
        let entry = self.tensors.info(name)?;
        let (first, end) = entry.data_offsets;
        let own = TYPES.iter().find(|pair| pair.0 == entry.dtype).map(|pair| pair.1);
        let is_aligned =
            |dtype: DataType| (self.start + first as u64).is_multiple_of(dtype.align() as u64);
        Some(TensorInfo {
            shape: entry.shape.clone(),
            dtype: own.or(float8::decoder(entry.dtype).map(|_| DataType::F32)),
            stored_as: entry.dtype.to_string(),
            bytes: end - first,
            is_mapped: self.mappable.is_some()
                && Endian::NATIVE == Endian::Little
                && own.is_some_and(is_aligned),
        })
    }

    /// The array of this `name`, which it holds.
    pub(super) fn read(&self, name: &str, wanted: Option<DataType>) -> Result<Stored> {
        let (entry, info) =
            self.tensors.info(name).zip(self.info(name)).expect("it holds the array");
        let dtype = info.dtype.ok_or_else(|| {
            unsupported(format!("arrays have no element type {}", info.stored_as))
        })?;
        check_dtype(wanted, dtype)?;
        let layout = Layout::dense(&info.shape[..], Order::RowMajor)?;
        let (offset, len) = (self.start + entry.data_offsets.0 as u64, layout.len());
        if let Some(file) = self.mappable.as_ref().filter(|_| info.is_mapped) {
            // SAFETY: the caller of `map` promised that the file stays as it is.
            let buffer = unsafe { DataBuffer::map(file, offset, dtype, len, Access::ReadOnly)? };
            return Ok(Stored { buffer, layout });
        }
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        source.seek(SeekFrom::Start(offset))?;
        let mut input = Input::new(&mut *source, Some(info.bytes as u64));
        let buffer = match float8::decoder(entry.dtype) {
            Some(decode) => {
                let values: [f32; 256] = std::array::from_fn(|code| decode(code as u8));
                let codes = input.bytes("the elements", len as u64)?;
                Buffer::from_fn(len, |at| values[usize::from(codes[at])])?.into()
            }
            None => input.elements(dtype, len, Endian::Little)?,
        };
        Ok(Stored { buffer, layout })
    }
}
