//! What can be wrong with a file's contents.

use crate::Error;

/// Why a file could not be read, or an array not written in some format.
///
/// It is the cause within an [`Error`]; a failure of the file system is an
/// [`ErrorKind::Io`](crate::ErrorKind::Io) instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The input ends early, or a header claims more than there is.
    #[error("truncated: {needed} bytes are needed for {what}, and {available} are left")]
    #[non_exhaustive]
    Truncated {
        /// The part that was being read.
        what: &'static str,
        /// Its size in bytes.
        needed: u64,
        /// The bytes that were there.
        available: u64,
    },
    /// The input breaks the rules of its format; the text says how.
    #[error("{0}")]
    Invalid(String),
    /// The file holds what no array can, or the array what the format cannot.
    #[error("{0}")]
    Unsupported(String),
    /// The input is past one of the stated limits.
    #[error("{what} is {size} bytes, above the limit of {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// What is limited.
        what: &'static str,
        /// Its size in bytes.
        size: u64,
        /// The most that is allowed.
        limit: u64,
    },
    /// A cell or a row of a table is wrong or ambiguous.
    #[error("line {line}, column {column}: {problem}")]
    #[non_exhaustive]
    Cell {
        /// The line in the file, counted from 1.
        line: usize,
        /// The cell within its row, counted from 1.
        column: usize,
        /// What is wrong, and the option that settles it.
        problem: String,
    },
    /// No array, or no column, has the name asked for.
    #[error("nothing is named {name:?}; the names are {}", listed(.names))]
    #[non_exhaustive]
    NotFound {
        /// The name asked for.
        name: String,
        /// The names that exist.
        names: Vec<String>,
    },
}

impl From<FormatError> for Error {
    fn from(cause: FormatError) -> Self {
        Self::other("io", cause)
    }
}

fn listed(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| excerpt(name)).collect();
    let more = if names.len() > SHOWN { ", …" } else { "" };
    format!("[{}{more}]", shown.join(", "))
}

/// Text from a file, quoted and short enough for a message.
pub(super) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

pub(super) fn invalid(text: impl Into<String>) -> Error {
    FormatError::Invalid(text.into()).into()
}

pub(super) fn unsupported(text: impl Into<String>) -> Error {
    FormatError::Unsupported(text.into()).into()
}

/// Makes room in a vector that grows with the data, where `push` would abort for lack of memory.
#[inline]
pub(super) fn reserve<T>(vector: &mut Vec<T>, count: usize) -> std::io::Result<()> {
    Ok(vector.try_reserve(count)?)
}

pub(super) fn check_limit(what: &'static str, size: u64, limit: u64) -> Result<(), FormatError> {
    if size <= limit { Ok(()) } else { Err(FormatError::TooLarge { what, size, limit }) }
}
