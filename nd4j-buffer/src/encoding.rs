//! serde: a version, the element type's name, and little-endian bytes, so that every format keeps
//! every bit.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::{AsDataView, Buffer, BufferRead, DataBuffer, DataType, DataView, Element, Endian};

/// The first field of each serde encoding: it is written as the `u32` `N`, and refuses any other
/// number before the fields after it can be misread.
///
/// ```
/// use nd4j_buffer::{EncodingVersion, FloatBuffer};
///
/// #[derive(Debug, serde::Deserialize)]
/// struct Checkpoint {
///     version: EncodingVersion<2>,
///     weights: FloatBuffer,
/// }
/// let error = serde_json::from_str::<Checkpoint>(r#"{"version":3,"layers":[]}"#).unwrap_err();
/// assert!(error.to_string().contains("has version 3, and only 2 is known"));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct EncodingVersion<const N: u32>;

impl<const N: u32> Serialize for EncodingVersion<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(N)
    }
}

impl<'de, const N: u32> Deserialize<'de> for EncodingVersion<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            found if found == N => Ok(Self),
            found => Err(de::Error::custom(format_args!(
                "deserialize: the encoding has version {found}, and only {N} is known"
            ))),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "DataBuffer", deny_unknown_fields)]
struct Encoded<'a> {
    version: EncodingVersion<1>,
    dtype: DataType,
    #[serde(borrow, with = "serde_bytes")]
    data: Cow<'a, [u8]>,
}

impl Serialize for DataType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for DataType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // For a `String`, bincode would allocate whatever length the input claims.
        deserializer.deserialize_str(TypeName)
    }
}

struct TypeName;

impl de::Visitor<'_> for TypeName {
    type Value = DataType;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of an element type")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<DataType, E> {
        name.parse().map_err(E::custom)
    }

    fn visit_bytes<E: de::Error>(self, name: &[u8]) -> Result<DataType, E> {
        self.visit_str(str::from_utf8(name).map_err(E::custom)?)
    }
}

impl Serialize for DataView<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let data = match Endian::NATIVE {
            Endian::Little => self.as_bytes().into(),
            Endian::Big => self.to_bytes(Endian::Little).map_err(ser::Error::custom)?.into(),
        };
        Encoded { version: EncodingVersion, dtype: self.dtype(), data }.serialize(serializer)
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
