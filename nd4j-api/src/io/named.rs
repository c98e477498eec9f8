//! Several arrays, on their way to one file.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::WriteArray;
use super::stored::{Elements, Source};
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
/// let mut arrays = NamedArrays::new().with("labels", &labels);
/// arrays.extend((0..2).map(|i| (format!("w{i}"), weights.t())));
/// assert_eq!(format!("{arrays:?}"), r#"{"labels": u8 [2], "w0": f64 [2, 1], "w1": f64 [2, 1]}"#);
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
        self.extend([(name, array)]);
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

impl<'a, N: Into<String>, A: WriteArray + 'a> Extend<(N, A)> for NamedArrays<'a> {
    fn extend<I: IntoIterator<Item = (N, A)>>(&mut self, arrays: I) {
        for (name, array) in arrays {
            self.arrays.push((name.into(), Box::new(array)));
        }
    }
}

impl<'a, N: Into<String>, A: WriteArray + 'a> FromIterator<(N, A)> for NamedArrays<'a> {
    fn from_iter<I: IntoIterator<Item = (N, A)>>(arrays: I) -> Self {
        let mut all = Self::new();
        all.extend(arrays);
        all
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
