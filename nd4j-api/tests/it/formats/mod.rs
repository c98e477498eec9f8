//! Files of arrays, and what their tests share.

mod archives;
mod atomic;
mod damage;
mod fixtures;
mod foreign;
mod nd4j;
mod npy;
mod round_trip;
mod rows;
mod table;
mod table_doubts;
mod table_lines;

use std::fmt::Debug;

use nd4j_api::backend::Reference;
use nd4j_api::buffer::{DataBuffer, Endian};
use nd4j_api::doctest::*;
use nd4j_api::io::FormatError;
use nd4j_api::{Layout, with_element};

use crate::bits::{Any, contents, random_array};

fn written(write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    bytes
}

#[track_caller]
fn assert_refused<R: Debug>(result: Result<R>, cause: &str) {
    let text = result.unwrap_err().to_string();
    assert!(text.contains(cause), "{text:?} lacks {cause:?}");
}

fn is_truncated<R>(result: Result<R>) -> bool {
    matches!(
        result.as_ref().err().and_then(Error::downcast_ref),
        Some(FormatError::Truncated { .. })
    )
}
