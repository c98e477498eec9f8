//! serde: a version, the shape, and whichever of the data and the diff have been touched.

use nd4j_api::EncodedShape;
use nd4j_api::buffer::{Buffer, EncodingVersion};
use nd4j_cpu::{Backend, DataType, Error, ErrorKind, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Blob, Part};
use crate::BlobElement;
use crate::error::{check_count, operation};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Blob", deny_unknown_fields, bound = "T: BlobElement")]
struct Encoded<T> {
    version: EncodingVersion<1>,
    dtype: DataType,
    /// `None` for a default blob.
    #[serde(deserialize_with = "Option::deserialize")]
    shape: Option<EncodedShape>,
    // Naming the function makes a missing field an error, and not untouched zeros.
    #[serde(deserialize_with = "Option::deserialize")]
    data: Option<Buffer<T>>,
    #[serde(deserialize_with = "Option::deserialize")]
    diff: Option<Buffer<T>>,
}

impl<T: BlobElement> Encoded<T> {
    fn of<B: Backend>(blob: &Blob<T, B>) -> Result<Self> {
        let values = |part| {
            let touched = blob.touched_parts().any(|touched| touched == part);
            touched.then(|| blob.snapshot(part)).transpose()
        };
        let shape = (!blob.is_unshaped()).then(|| EncodedShape(blob.shape.clone()));
        let (data, diff) = (values(Part::Data)?, values(Part::Diff)?);
        Ok(Self { version: EncodingVersion, dtype: T::DTYPE, shape, data, diff })
    }

    fn into_blob<B: Backend + Default>(self) -> Result<Blob<T, B>> {
        if self.dtype != T::DTYPE {
            let kind = ErrorKind::DataType { expected: T::DTYPE, found: self.dtype };
            return Err(Error::new("deserialize", kind));
        }
        let mut blob = Blob::default();
        self.shape.map(|shape| blob.reshape(shape.0)).transpose()?;
        for (part, values) in [(Part::Data, self.data), (Part::Diff, self.diff)] {
            let Some(values) = values else { continue };
            let writer = blob.writer(part)?;
            check_count(part, &blob.shape, blob.count, values.len())?;
            writer.store_host(values)?;
        }
        Ok(blob)
    }
}

/// Keeps the shape, and every bit of the data and the diff; not the capacity, the sharing or the
/// device.
impl<T: BlobElement, B: Backend> Serialize for Blob<T, B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let encoded = operation("serialize", || Encoded::of(self));
        encoded.map_err(ser::Error::custom)?.serialize(serializer)
    }
}

/// Refuses another version or element type, and values that do not fit the shape.
impl<'de, T: BlobElement, B: Backend + Default> Deserialize<'de> for Blob<T, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let encoded = Encoded::deserialize(deserializer)?;
        operation("deserialize", || encoded.into_blob()).map_err(de::Error::custom)
    }
}

#[cfg(feature = "bincode")]
impl<T: BlobElement, B: Backend + Default> nd4j_api::io::Bincode for Blob<T, B> {}
