//! What the upper layers and the memory-bound rows are measured against.

use anyhow::{Result, bail};
use nd4j_bench::Contender;
use nd4j_bench::digest::Digest;
use rayon::prelude::*;

use crate::inputs::{BLOB_LEN, uniform, uniform_f32};
use crate::session::{time, time_with};

/// A copy into touched memory, on every core. It is the same whatever row it stands beside.
pub(crate) fn copy(_row: &str) -> Result<()> {
    let source = uniform(0, Contender::COPY_BYTES / size_of::<f64>());
    let mut destination = source.clone();
    let part = source.len().div_ceil(rayon::current_num_threads());
    time(|| {
        let parts = destination.par_chunks_mut(part).zip(source.par_chunks(part));
        parts.for_each(|(to, from)| to.copy_from_slice(from));
        destination[0]
    })
}

#[cfg(feature = "openblas")]
pub(crate) fn saxpy(_row: &str) -> Result<()> {
    let (mut data, diff) = (uniform_f32(0, BLOB_LEN), uniform_f32(1, BLOB_LEN));
    // SAFETY: both vectors hold `BLOB_LEN` elements, a number that fits an `i32`.
    let update = |data: &mut Vec<f32>| unsafe {
        cblas_sys::cblas_saxpy(BLOB_LEN as i32, -1.0, diff.as_ptr(), 1, data.as_mut_ptr(), 1);
    };
    time_with(&mut data, update, |data, ()| {
        Digest::new(&[BLOB_LEN], data.iter().map(|&x| x.into()))
    })
}

#[cfg(not(feature = "openblas"))]
pub(crate) fn saxpy(_row: &str) -> Result<()> {
    bail!(crate::session::Unavailable("OpenBLAS is not installed".into()))
}

/// Clones a blob's encoding. It is assembled here by hand, so that it also checks ours.
pub(crate) fn clone(row: &str) -> Result<()> {
    // Field 5, `data`: 2^26 bytes.
    const HEAD: [u8; 5] = [0x2a, 0x80, 0x80, 0x80, 0x20];
    // Field 7, `shape`, whose field 1, `dim`, is [2^24].
    const TAIL: [u8; 8] = [0x3a, 6, 0x0a, 4, 0x80, 0x80, 0x80, 0x08];
    let data = uniform_f32(0, BLOB_LEN).into_iter().flat_map(f32::to_le_bytes);
    let mut bytes: Vec<_> = HEAD.into_iter().chain(data).chain(TAIL).collect();
    match row {
        "blob_save" => time(|| bytes.clone()),
        "blob_load" => time_with(
            &mut bytes,
            |bytes| bytes.clone(),
            |_, bytes| {
                let (data, _) = bytes[HEAD.len()..bytes.len() - TAIL.len()].as_chunks();
                Digest::new(&[BLOB_LEN], data.iter().map(|&x| f32::from_le_bytes(x).into()))
            },
        ),
        _ => bail!("there is no row {row}"),
    }
}
