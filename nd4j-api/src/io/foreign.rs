//! Naming what a file is, when it is not what was asked for.

use std::io::Read;

use super::error::invalid;
use crate::Result;

const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub(super) const DL4J_ADVICE: &str = "unzip it, and read its coefficients.bin with `read_nd4j`";

/// Refuses the text that Git LFS leaves in place of a file that it has not fetched.
///
/// # Errors
/// `contents` start as such a pointer does.
pub fn check_downloaded(contents: &[u8]) -> Result<()> {
    if contents.starts_with(LFS_POINTER) {
        let text = "this is a Git LFS pointer, and the file was not downloaded: run `git lfs pull`";
        return Err(invalid(text));
    }
    Ok(())
}

/// Refuses a pointer or a zip archive. `start`, of two bytes or more, was not what the format begins
/// with, so it does no harm to read on.
pub(super) fn check_foreign(start: &[u8], rest: &mut dyn Read) -> Result<()> {
    if start.starts_with(b"PK") {
        return Err(invalid(format!(
            "this is a zip archive: read it as .npz or, if it is a DL4J model, {DL4J_ADVICE}"
        )));
    }
    let (mut contents, missing) = (start.to_vec(), LFS_POINTER.strip_prefix(start));
    rest.take(missing.map_or(0, <[u8]>::len) as u64).read_to_end(&mut contents)?;
    check_downloaded(&contents)
}
