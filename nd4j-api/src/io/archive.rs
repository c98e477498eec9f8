//! What the formats that hold several arrays share: a source to seek in, and errors that say where.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::path::Path;

use super::error::excerpt;
use crate::Result;
use crate::error::ResultExt;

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
pub(super) fn locate<R>(op: &'static str, path: Option<&Path>, result: Result<R>) -> Result<R> {
    result.within(op).map_err(|error| match path {
        Some(path) => error.at(path.display()),
        None => error,
    })
}

/// Gives an error the name of the array that it concerns.
pub(super) fn about<R>(name: &str, result: Result<R>) -> Result<R> {
    result.map_err(|error| error.at(excerpt(name)))
}
