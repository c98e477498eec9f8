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

mod float8;
mod shard;
mod write;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use ::safetensors::tensor::Dtype;
use nd4j_buffer::DataType;

use self::shard::Shard;
use super::archive::{about, in_memory, locate};
use super::error::{check_limit, excerpt, invalid};
use super::stored::{Stored, read_path};
use super::{FormatError, ReadArray};
use crate::Result;
use crate::error::ResultExt;

/// The longest header that the format allows.
pub const MAX_HEADER_BYTES: u64 = 100_000_000;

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

/// An open file or set of shards, whose arrays are read or mapped when they are asked for.
pub struct SafeTensors {
    shards: Vec<Shard>,
    /// The number of each array's shard.
    names: BTreeMap<String, usize>,
    metadata: BTreeMap<String, String>,
    path: Option<PathBuf>,
}

/// What the header says of one array.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorInfo {
    /// Its shape.
    pub shape: Vec<usize>,
    /// The type that it is read as: `F32` for floats of 8 bits, and none for narrower ones.
    pub dtype: Option<DataType>,
    /// The format's name for its type, such as `BF16` or `F8_E4M3`.
    pub stored_as: String,
    /// The bytes that it takes in the file.
    pub bytes: usize,
    /// Whether [`read`](SafeTensors::read) maps it. Otherwise that makes a copy.
    pub is_mapped: bool,
}

impl SafeTensors {
    /// Opens a file, and reads its header. A path that ends in `.index.json` is the index of a sharded
    /// checkpoint, whose files are beside it.
    ///
    /// # Errors
    /// The file cannot be read, or its header is malformed, longer than [`MAX_HEADER_BYTES`], or
    /// does not describe exactly the bytes that follow. An index names an array that its shard lacks.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::at("read_safetensors", path.as_ref(), Shard::open)
    }

    /// Takes all that `reader` has into memory.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_reader(mut reader: impl Read) -> Result<Self> {
        let shard = in_memory(&mut reader).and_then(|bytes| Shard::new(bytes, None));
        shard.map(Self::whole).within("read_safetensors")
    }

    /// Opens a file so that [`read`](Self::read) maps each array without copying it. One that is
    /// not aligned in the file is copied, as [`info`](Self::info) tells. Writing to a mapped array copies
    /// it, and leaves the file.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    ///
    /// # Safety
    /// Nothing changes or shortens the file, or a shard, while this value, or any array read from it, lives.
    /// Replacing it, as this crate's writers do, is harmless.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        // SAFETY: the caller vouches for every file.
        Self::at("map_safetensors", path.as_ref(), |path| unsafe { Shard::map(path) })
    }

    fn at(op: &'static str, path: &Path, open: impl Fn(&Path) -> Result<Shard>) -> Result<Self> {
        let open = |path: &Path| locate(op, Some(path), open(path));
        if !path.as_os_str().as_encoded_bytes().ends_with(b".index.json") {
            return open(path).map(Self::whole);
        }
        let index = read_path(op, path, |file| {
            check_limit("the index", file.metadata()?.len(), MAX_HEADER_BYTES)?;
            let text = BufReader::new(file.take(MAX_HEADER_BYTES));
            let files = serde_json::from_reader(text).and_then(|mut all: serde_json::Map<_, _>| {
                serde_json::from_value(all.remove("weight_map").unwrap_or_default())
            });
            files.map_err(|error| {
                invalid(format!("the index has no `weight_map` from names to files: {error}"))
            })
        });
        let (index, mut numbers): (BTreeMap<String, String>, _) = (index?, BTreeMap::new());
        let mut all = Self {
            shards: vec![],
            names: BTreeMap::new(),
            metadata: BTreeMap::new(),
            path: Some(path.into()),
        };
        for (name, file) in index {
            let refuse = |why: &str| {
                locate(
                    op,
                    Some(path),
                    Err(invalid(format!(
                        "the shard {} of {} {why}",
                        excerpt(&file),
                        excerpt(&name)
                    ))),
                )
            };
            if Path::new(&file).file_name() != Some(file.as_ref()) {
                return refuse("is not the name of a file beside the index");
            }
            if let Entry::Vacant(number) = numbers.entry(file.clone()) {
                let shard = open(&path.with_file_name(&file))?;
                all.metadata.extend(shard.metadata());
                number.insert(all.shards.len());
                all.shards.push(shard);
            }
            if all.shards[numbers[&file]].info(&name).is_none() {
                return refuse("does not hold it");
            }
            all.names.insert(name, numbers[&file]);
        }
        Ok(all)
    }

    fn whole(shard: Shard) -> Self {
        let names = shard.names().into_iter().map(|name| (name, 0)).collect();
        Self {
            names,
            metadata: shard.metadata().collect(),
            path: shard.path.clone(),
            shards: vec![shard],
        }
    }

    /// The arrays' names, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// The text that was saved with the arrays.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// One array's shape, type and size, without reading it.
    ///
    /// # Errors
    /// No array has that name.
    pub fn info(&self, name: &str) -> Result<TensorInfo> {
        Ok(self.shard(name)?.info(name).expect("each name was found in its shard"))
    }

    /// Reads one array. Floats of 8 bits are widened, exactly, to the `f32` that they are read as.
    ///
    /// # Errors
    /// No array has that name, its elements are floats of under 8 bits or are not of the type
    /// asked for, or the file cannot be read.
    pub fn read<A: ReadArray>(&self, name: &str) -> Result<A> {
        self.finish(name, A::DTYPE, A::from_stored)
    }

    /// Reads one array of any type, and [casts](crate::AnyArray::cast) it if it has another.
    ///
    /// # Errors
    /// No array has that name, its elements are floats of under 8 bits, or the file cannot be read.
    pub fn read_as<A: ReadArray>(&self, name: &str) -> Result<A> {
        self.finish(name, None, A::cast_from)
    }

    /// Reads every array, with its name.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_all<A: ReadArray>(&self) -> Result<Vec<(String, A)>> {
        self.names().map(|name| Ok((name.to_owned(), self.read(name)?))).collect()
    }

    fn shard(&self, name: &str) -> Result<&Shard> {
        let missing = || FormatError::NotFound {
            name: name.into(),
            names: self.names.keys().cloned().collect(),
        };
        let shard = self.names.get(name).map(|&number| &self.shards[number]);
        locate("read_safetensors", self.path.as_deref(), shard.ok_or_else(|| missing().into()))
    }

    fn finish<A>(
        &self,
        name: &str,
        wanted: Option<DataType>,
        make: fn(Stored) -> Result<A>,
    ) -> Result<A> {
        let shard = self.shard(name)?;
        locate(
            "read_safetensors",
            shard.path.as_deref(),
            about(name, shard.read(name, wanted)).and_then(make),
        )
    }
}

impl fmt::Debug for SafeTensors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("SafeTensors");
        fields
            .field("names", &self.names.keys())
            .field("metadata", &self.metadata)
            .finish_non_exhaustive()
    }
}
