//! `prost::Message`, so that a blob can be a field of someone else's message.

use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType};
use prost::{DecodeError, Message};

use super::{BlobProto, BlobShape};

macro_rules! messages {
    ($($Type:ty),*) => {$(
        impl Message for $Type {
            fn encode_raw(&self, buf: &mut impl BufMut) {
                self.pieces().for_each(|piece| buf.put_slice(&piece));
            }

            fn merge_field(
                &mut self,
                tag: u32,
                wire_type: WireType,
                buf: &mut impl Buf,
                _: DecodeContext,
            ) -> Result<(), DecodeError> {
                self.read_field((tag, wire_type), buf)
            }

            fn encoded_len(&self) -> usize {
                self.pieces().map(|piece| piece.len()).sum()
            }

            fn clear(&mut self) {
                *self = Self::default();
            }
        }
    )*};
}

messages!(BlobProto, BlobShape);
