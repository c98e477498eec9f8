//! NumPy's `.npz`: a zip archive of named `.npy` files, stored or deflated.
//!
//! ```
//! # use nd4j_api::doctest::*;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("data.npz");
//! use nd4j_api::io::NamedArrays;
//! use nd4j_api::io::npz::{Compression, Npz};
//!
//! let (x, y) = (array![[0.5, 1.5]], array![3_u8, 7]);
//! NamedArrays::new().with("x", &x).with("y", &y).write_npz(&path, Compression::Deflated)?;
//!
//! let archive = Npz::open(&path)?;
//! assert_eq!(archive.names().collect::<Vec<_>>(), ["x", "y"]);
//! assert_eq!(archive.read::<Array<u8>>("y")?, y);
//! # Ok::<(), Error>(())
//! ```

mod write;

use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use nd4j_buffer::DataType;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::archive::{Seekable, about, in_memory, locate, seekable};
use super::binary::Input;
use super::error::{check_limit, excerpt, invalid, unsupported};
use super::foreign::DL4J_ADVICE;
use super::stored::{Stored, read_path};
use super::{FormatError, ReadArray, check_downloaded, npy};
use crate::error::ResultExt;
use crate::{Error, Result};

/// The most that an archive's deflated members may hold in all, unless
/// [`Npz::inflation_limit`] allows more.
pub const DEFAULT_INFLATION_LIMIT: u64 = 1 << 30;

/// How an archive's members are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// As they are, like NumPy's `savez`.
    #[default]
    Stored,
    /// Deflated, like `savez_compressed`.
    Deflated,
}

/// An open archive, whose arrays are read when they are asked for.
pub struct Npz {
    zip: Mutex<ZipArchive<BufReader<Box<dyn Seekable>>>>,
    path: Option<PathBuf>,
    names: Vec<String>,
    /// Where each name is in `zip`.
    members: HashMap<String, usize>,
    inflated: u64,
    limit: u64,
}

impl Npz {
    /// Opens a file, and reads its list of members.
    ///
    /// # Errors
    /// The file cannot be read, is not a whole zip archive, or is a DL4J model.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read_path("read_npz", path, |file| Self::new(seekable(file)?, Some(path.into())))
    }

    /// Takes all that `reader` has into memory, since an archive's list of members is at its end.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn from_reader(mut reader: impl Read) -> Result<Self> {
        in_memory(&mut reader).and_then(|bytes| Self::new(bytes, None)).within("read_npz")
    }

    fn new(mut source: Box<dyn Seekable>, path: Option<PathBuf>) -> Result<Self> {
        let file_len = source.seek(SeekFrom::End(0))?;
        source.rewind()?;
        let mut source = BufReader::new(source);
        check_downloaded(source.fill_buf()?)?;
        let zip = ZipArchive::new(source).map_err(zip_error)?;
        let (mut names, mut members) = (Vec::new(), HashMap::new());
        let (mut packed, mut inflated) = (0_u64, 0_u64);
        for index in 0..zip.len() {
            let entry = zip.by_index_data(index).map_err(zip_error)?;
            let name = entry.name().map_err(zip_error)?;
            let Some(name) = name.strip_suffix(".npy") else { continue };
            if zip.has_duplicate_names() || members.insert(name.to_owned(), index).is_some() {
                return Err(invalid("two members have the same name"));
            }
            names.push(name.to_owned());
            packed = packed.saturating_add(entry.compressed_size());
            if entry.compression() != CompressionMethod::Stored {
                inflated = inflated.saturating_add(entry.size());
            } else if entry.size() != entry.compressed_size() {
                return Err(invalid(format!("the two sizes of {} differ", excerpt(name))));
            }
        }
        if names.is_empty() && zip.index_for_name("coefficients.bin").is_some() {
            return Err(unsupported(format!("this is a DL4J model: {DL4J_ADVICE}")));
        }
        // This also refuses members that share their bytes to seem larger than the file.
        Input::new(&mut io::empty(), Some(file_len)).check_left("the members", packed)?;
        let limit = DEFAULT_INFLATION_LIMIT;
        Ok(Self { zip: Mutex::new(zip), path, names, members, inflated, limit })
    }

    /// Allows the deflated members to hold `bytes` in all, in place of
    /// [`DEFAULT_INFLATION_LIMIT`]. Stored members are never limited.
    #[must_use]
    pub fn inflation_limit(self, bytes: u64) -> Self {
        Self { limit: bytes, ..self }
    }

    /// The arrays' names, in the archive's order. Members that do not end in `.npy` are not arrays.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Reads one array.
    ///
    /// # Errors
    /// No array has that name; it is deflated, and the archive is past the
    /// [limit](Self::inflation_limit); it fails its checksum; or as for [`ReadArray::read_npy`].
    pub fn read<A: ReadArray>(&self, name: &str) -> Result<A> {
        locate("read_npz", self.path.as_deref(), self.find(name, A::DTYPE).and_then(A::from_stored))
    }

    /// Reads every array, with its name.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_all<A: ReadArray>(&self) -> Result<Vec<(String, A)>> {
        self.names().map(|name| Ok((name.to_owned(), self.read(name)?))).collect()
    }

    fn find(&self, name: &str, wanted: Option<DataType>) -> Result<Stored> {
        let missing = || FormatError::NotFound { name: name.into(), names: self.names.clone() };
        about(name, self.member(*self.members.get(name).ok_or_else(missing)?, wanted))
    }

    fn member(&self, index: usize, wanted: Option<DataType>) -> Result<Stored> {
        let mut zip = self.zip.lock().unwrap_or_else(PoisonError::into_inner);
        let member = zip.by_index(index).map_err(zip_error)?;
        let (size, stored) = (member.size(), member.compression() == CompressionMethod::Stored);
        if !stored {
            let what = "the inflated archive (see `inflation_limit`)";
            check_limit(what, self.inflated, self.limit)?;
        }
        // The checksum is tested at the member's end, so the reader must be let one byte past it.
        let mut member = member.take(size.saturating_add(1));
        let input = Input::new(&mut member, Some(size));
        let array = npy::read(if stored { input } else { input.unproven() }, wanted)?;
        io::copy(&mut member, &mut io::sink())?;
        if member.limit() != 1 {
            return Err(invalid(format!("the member is not the {size} bytes that it claims")));
        }
        Ok(array)
    }
}

impl fmt::Debug for Npz {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Npz").field("names", &self.names).finish_non_exhaustive()
    }
}

fn zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => error.into(),
        ZipError::InvalidArchive(why) => {
            invalid(format!("this is not a zip archive, or a truncated or damaged one: {why}"))
        }
        other => unsupported(other.to_string()),
    }
}
