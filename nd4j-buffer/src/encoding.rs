//! serde: a version, the element type's name, and little-endian bytes, so that every format keeps
//! every bit.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{AsDataView, Buffer, BufferRead, DataBuffer, DataType, DataView, Element, Endian};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename = "DataBuffer", deny_unknown_fields)]
struct Encoded<'a> {
    #[serde(deserialize_with = "known_version")]
    version: u32,
    dtype: DataType,
    #[serde(borrow, with = "serde_bytes")]
    data: Cow<'a, [u8]>,
}

/// Refuses another version before its fields can be misread.
fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        VERSION => Ok(VERSION),
        other => Err(de::Error::custom(format_args!(
            "deserialize: the buffer's encoding has version {other}, and only {VERSION} is known"
        ))),
    }
}

impl Serialize for DataType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for DataType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl Serialize for DataView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let data = match Endian::NATIVE {
            Endian::Little => self.as_bytes().into(),
            Endian::Big => self.to_bytes(Endian::Little).map_err(ser::Error::custom)?.into(),
        };
        Encoded { version: VERSION, dtype: self.dtype(), data }.serialize(serializer)
    }
}

impl Serialize for DataBuffer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_data_view().serialize(serializer)
    }
}

impl<T: Element> Serialize for Buffer<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.data.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for DataBuffer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Encoded { dtype, data, .. } = Encoded::deserialize(deserializer)?;
        Self::from_bytes(&data, dtype, Endian::Little).map_err(de::Error::custom)
    }
}

impl<'de, T: Element> Deserialize<'de> for Buffer<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        DataBuffer::deserialize(deserializer)?.into_typed().map_err(de::Error::custom)
    }
}
