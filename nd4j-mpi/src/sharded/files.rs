//! One `.npy` file, of which each rank touches only its own rows.

use std::ffi::OsStr;
use std::path::Path;

use nd4j_cpu::io::Access;
use nd4j_cpu::io::npy::NpyFile;
use nd4j_cpu::prelude::*;

use crate::{Communicator, Sharded};

impl<T: Element> Sharded<T> {
    /// Spreads a file's rows evenly. Each rank reads only its own.
    ///
    /// # Errors
    /// Some rank cannot read the file, or finds another shape in it; or the elements are not of type `T`.
    pub fn read_npy(ranks: &Communicator, path: impl AsRef<Path>) -> Result<Self> {
        let read = || {
            let mut file = NpyFile::open(path, Access::ReadOnly)?;
            let starts = ranks.even_starts(file.shape()[0]);
            let local = file.read_rows(ranks.own(&starts))?;
            let terms = format!("{} {:?}", T::DTYPE, file.shape());
            Ok((Self { local, starts: starts.into(), ranks: ranks.clone() }, terms))
        };
        ranks.agree_on("read_npy", read())
    }

    /// Writes one file, in a folder that every rank sees. It replaces the old one only if all succeed.
    ///
    /// # Errors
    /// The ranks disagree, or one cannot write.
    pub fn write_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        let (ranks, path, shape) = (&self.ranks, path.as_ref(), self.shape());
        let agree =
            |step: Result<()>| ranks.agree_on("write_npy", step.map(|()| ((), String::new())));
        let created =
            (ranks.rank() == 0).then(|| NpyFile::create(path, T::DTYPE, &shape)).transpose();
        let terms = format!("{} {shape:?} to {}", T::DTYPE, path.display());
        let created = ranks.agree_on("write_npy", created.map(|file| (file, terms)))?;

        let name = created.as_ref().map(|file| file.path().as_os_str().as_encoded_bytes());
        let name = ranks.announce(0, name.unwrap_or_default());
        // SAFETY: the bytes are a whole `OsStr`'s, from another process of this program.
        let name = unsafe { OsStr::from_encoded_bytes_unchecked(&name) };
        agree(NpyFile::open(name, Access::ReadWrite).and_then(|mut file| {
            file.write_rows(self.local_rows().start, &self.local)?;
            file.finish()
        }))?;
        agree(created.map_or(Ok(()), NpyFile::finish))
    }
}
