//! Compiled kernels on disk. A cache that cannot be read or written is only slower.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::PathBuf;

/// Names the folder, or is `off`.
const VARIABLE: &str = "ND4J_KERNEL_CACHE";
const EXTENSION: &str = "kernel";
/// The bytes that are kept of earlier processes' kernels.
const LIMIT: u64 = 256 << 20;

/// Each file is a key, a binary and a checksum of both. The key is all that the binary depends on.
pub(crate) struct Cache {
    folder: PathBuf,
    /// Until the oldest files have been removed.
    limit: Option<u64>,
}

fn digest(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(bytes)
}

impl Cache {
    /// The user's.
    pub(crate) fn find() -> Option<Self> {
        match std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty()) {
            Some(folder) => (folder != "off").then(|| Self::new(folder.into())),
            None => Some(Self::new(dirs::cache_dir()?.join("nd4j").join("kernels"))),
        }
    }

    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, limit: Some(LIMIT) }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", digest(key.as_bytes())))
    }

    /// The binary that was stored under `key`, if it is whole.
    pub(crate) fn load(&self, key: &str) -> Option<Vec<u8>> {
        let file = fs::read(self.path(key)).ok()?;
        let (contents, &checksum) = file.split_last_chunk()?;
        let binary = contents.strip_prefix(key.as_bytes())?.strip_prefix(b"\0")?;
        (digest(contents) == u64::from_le_bytes(checksum)).then(|| binary.to_vec())
    }

    pub(crate) fn store(&mut self, key: &str, binary: &[u8]) {
        if let Some(limit) = self.limit.take() {
            self.prune(limit);
        }
        let contents = [key.as_bytes(), b"\0", binary].concat();
        // The checksum stands in for a sync, which would cost as much as compiling does.
        let write = || {
            fs::create_dir_all(&self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(&contents)?;
            file.write_all(&digest(&contents).to_le_bytes())?;
            file.persist(self.path(key)).map_err(std::io::Error::from)
        };
        if let Err(error) = write() {
            tracing::debug!(target: "nd4j::gpu", folder = %self.folder.display(), %error, "a kernel was not cached");
        }
    }

    /// Keeps the newest files that fit in `limit` bytes.
    fn prune(&self, mut limit: u64) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let ours =
            entries.filter(|entry| entry.path().extension().is_some_and(|it| it == EXTENSION));
        let mut files: Vec<_> =
            ours.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        files.sort_by_key(|(metadata, _)| metadata.modified().ok());
        for (metadata, path) in files.iter().rev() {
            if metadata.len() > limit {
                _ = fs::remove_file(path);
            }
            limit = limit.saturating_sub(metadata.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn only_a_whole_file_of_the_same_key_is_loaded() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        let mut cache = Cache::new(folder.path().join("new"));
        cache.store("key", b"code");
        assert_eq!(cache.load("key").unwrap(), b"code");
        let file = fs::read(cache.path("key"))?;
        fs::write(cache.path("ke"), &file)?;
        assert_eq!(cache.load("ke"), None);
        for place in 0..file.len() {
            let mut flipped = file.clone();
            flipped[place] ^= 1;
            for damaged in [&flipped[..], &file[..place]] {
                fs::write(cache.path("key"), damaged)?;
                assert_eq!(cache.load("key"), None);
            }
        }
        Ok(())
    }

    #[test]
    fn the_oldest_kernels_go_and_other_files_stay() -> std::io::Result<()> {
        let folder = tempfile::tempdir()?;
        let mut cache = Cache::new(folder.path().into());
        fs::write(folder.path().join("notes.txt"), [0; 500])?;
        for (seconds, key) in [(2, "a"), (1, "b"), (3, "c")] {
            cache.store(key, &[0; 90]);
            let file = fs::File::options().write(true).open(cache.path(key))?;
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))?;
        }
        Cache { limit: Some(250), ..Cache::new(folder.path().into()) }.store("d", b"");
        assert_eq!(
            ["a", "b", "c", "d"].map(|key| cache.load(key).is_some()),
            [true, false, true, true]
        );
        assert!(folder.path().join("notes.txt").exists());
        Ok(())
    }
}
