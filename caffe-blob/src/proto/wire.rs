//! The wire format: walking the fields of a message, and copying packed floats in bulk.

use std::borrow::Cow;
use std::mem;

use nd4j_api::buffer::{Buffer, BufferRead, Endian};
use prost::DecodeError;
use prost::bytes::Buf;
use prost::encoding::{
    DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, merge_loop,
    skip_field,
};

use crate::BlobElement;

pub(super) type Decoded = Result<(), DecodeError>;

/// A field's number, and how its value is encoded.
pub(super) type Key = (u32, WireType);

/// Hands `field` each key of the message that fills `buf`.
pub(super) fn each_field(
    mut buf: &[u8],
    mut field: impl FnMut(Key, &mut &[u8]) -> Decoded,
) -> Decoded {
    while !buf.is_empty() {
        field(decode_key(&mut buf)?, &mut buf)?;
    }
    Ok(())
}

/// Hands `field` each key of the nested message that `buf` starts with.
pub(super) fn each_nested_field<B: Buf>(
    buf: &mut B,
    mut field: impl FnMut(Key, &mut B) -> Decoded,
) -> Decoded {
    merge_loop(&mut (), buf, DecodeContext::default(), |(), buf, _| field(decode_key(buf)?, buf))
}

pub(super) fn skip((tag, wire_type): Key, buf: &mut impl Buf) -> Decoded {
    skip_field(wire_type, tag, buf, DecodeContext::default())
}

/// prost's `merge_repeated` for one type, which takes the values one at a time.
type MergeEach<T, B> = fn(WireType, &mut Vec<T>, &mut B, DecodeContext) -> Decoded;

/// Appends a packed run or one value.
pub(super) fn merge_floats<T: BlobElement, B: Buf>(
    wire_type: WireType,
    values: &mut Buffer<T>,
    buf: &mut B,
    merge_each: MergeEach<T, B>,
) -> Decoded {
    let mut count = 1;
    if wire_type == WireType::LengthDelimited {
        let chunk = buf.chunk();
        let mut rest = chunk;
        let len = decode_varint(&mut rest).ok().and_then(|len| usize::try_from(len).ok());
        let run = len.and_then(|len| rest.get(..len)).unwrap_or_default();
        count = run.len() / size_of::<T>();
        // Only a field's first run can be its buffer. prost appends the others, and it names the
        // fault of a run that is cut short or ragged.
        if values.is_empty() && count > 0 && run.len().is_multiple_of(size_of::<T>()) {
            *values = Buffer::from_bytes(run, Endian::Little).map_err(|_| out_of_memory())?;
            buf.advance(chunk.len() - rest.len() + run.len());
            return Ok(());
        }
    }
    let mut all = mem::take(values).into_vec();
    let room = all.try_reserve(count).map_err(|_| out_of_memory());
    let merged = room.and_then(|()| merge_each(wire_type, &mut all, buf, DecodeContext::default()));
    *values = all.into();
    merged
}

#[expect(deprecated, reason = "prost has no other way to make its error")]
pub(super) fn out_of_memory() -> DecodeError {
    DecodeError::new("out of memory")
}

/// The bytes of a packed field: its key and length, and then the values, in place if they can be.
/// Both are empty if there are no values.
pub(super) fn packed_floats<T: BlobElement>(tag: u32, values: &Buffer<T>) -> [Cow<'_, [u8]>; 2] {
    let (mut prefix, mut run) = (Vec::new(), Cow::from(values.as_bytes()));
    if !run.is_empty() {
        encode_key(tag, WireType::LengthDelimited, &mut prefix);
        encode_varint(run.len() as u64, &mut prefix);
    }
    if Endian::NATIVE == Endian::Big {
        run.to_mut().chunks_mut(size_of::<T>()).for_each(<[u8]>::reverse);
    }
    [prefix.into(), run]
}
