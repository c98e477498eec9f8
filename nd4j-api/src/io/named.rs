//! What the formats that hold several arrays share.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use super::WriteArray;
use super::stored::{Elements, Source};
use crate::error::ResultExt;
use crate::{Error, Result};

/// Arrays of any types under their names, to be written to one file.
///
/// It holds what it is given, so a borrowed array or a view is not copied.
///
/// ```
/// # use nd4j_api::doctest::*;
/// use nd4j_api::io::NamedArrays;
///
/// let (weights, labels) = (array![[0.5, 1.5]], array![3_u8, 7]);
/// let mixed = NamedArrays::new().with("weights", weights.t()).with("labels", &labels);
/// let alike: NamedArrays = (0..3).map(|i| (format!("layer.{i}"), &weights)).collect();
/// assert_eq!(format!("{mixed:?}"), r#"{"weights": f64 [2, 1], "labels": u8 [2]}"#);
/// ```
#[derive(Default)]
#[must_use]
pub struct NamedArrays<'a> {
    arrays: Vec<(String, Box<dyn Source + 'a>)>,
    pub(super) metadata: BTreeMap<String, String>,
}

impl<'a> NamedArrays<'a> {
    /// No arrays yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an array. A name that is used twice is refused when the file is written.
    pub fn with(mut self, name: impl Into<String>, array: impl WriteArray + 'a) -> Self {
        self.arrays.push((name.into(), Box::new(array)));
        self
    }

    /// The arrays, if their names differ.
    pub(super) fn checked(&self) -> Result<Vec<(&str, Elements<'_>)>> {
        let mut seen = HashSet::new();
        if let Some((name, _)) = self.arrays.iter().find(|(name, _)| !seen.insert(name)) {
            return Err(Error::argument("write", format!("two arrays are named {name:?}")));
        }
        Ok(self.arrays.iter().map(|(name, array)| (name.as_str(), array.to_elements())).collect())
    }
}

impl<'a, N: Into<String>, A: WriteArray + 'a> FromIterator<(N, A)> for NamedArrays<'a> {
    fn from_iter<I: IntoIterator<Item = (N, A)>>(arrays: I) -> Self {
        arrays.into_iter().fold(Self::new(), |all, (name, array)| all.with(name, array))
    }
}

impl fmt::Debug for NamedArrays<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut map = f.debug_map();
        for (name, array) in &self.arrays {
            let array = array.to_elements();
            let (dtype, shape) = (array.dtype(), array.layout().shape());
            map.entry(name, &format_args!("{dtype} {shape:?}"));
        }
        map.finish()
    }
}

pub(super) trait Seekable: Read + Seek + Send {}

impl<R: Read + Seek + Send> Seekable for R {}

/// A file where it can be sought in, or else all its bytes.
pub(super) fn seekable(mut file: File) -> Result<Box<dyn Seekable>> {
    if file.metadata()?.is_file() { Ok(Box::new(file)) } else { in_memory(&mut file) }
}

pub(super) fn in_memory(reader: &mut dyn Read) -> Result<Box<dyn Seekable>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(Box::new(Cursor::new(bytes)))
}

/// Gives an error its operation, and the path of the file if there is one.
pub(super) fn locate<R>(op: &'static str, path: Option<&PathBuf>, result: Result<R>) -> Result<R> {
    result.within(op).map_err(|error| match path {
        Some(path) => error.at(Path::display(path)),
        None => error,
    })
}

/// Gives an error the name of the array that it concerns.
pub(super) fn about<R>(name: &str, result: Result<R>) -> Result<R> {
    result.map_err(|error| error.at(super::error::excerpt(name)))
}
