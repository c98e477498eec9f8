//! serde: a version, a shape, and a buffer of the elements in row-major order.

use std::fmt;

use nd4j_buffer::{DataBuffer, DataView, Element, EncodingVersion};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::backend::{Engine, Input};
use crate::error::ResultExt;
use crate::untyped::transfer::lend_row_major;
use crate::{
    AnyArray, Backend, Error, INDArray, Layout, MAX_RANK, NdArray, NdView, NdViewMut, Result,
    array::sealed,
};

#[derive(Serialize, Deserialize)]
#[serde(rename = "NdArray", deny_unknown_fields)]
struct Encoded<S, E> {
    version: EncodingVersion<1>,
    shape: S,
    buffer: E,
}

/// A shape that is decoded without trusting the rank that the input claims.
#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub struct EncodedShape(pub Vec<usize>);

impl<'de> Deserialize<'de> for EncodedShape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> de::Visitor<'de> for EncodedShape {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a shape within the limit of {MAX_RANK} axes")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut lengths: A) -> Result<Self, A::Error> {
        while let Some(len) = lengths.next_element()? {
            if self.0.len() == MAX_RANK {
                return Err(de::Error::invalid_length(MAX_RANK + 1, &self));
            }
            self.0.push(len);
        }
        Ok(self)
    }
}

fn encode<S: Serializer>(engine: &dyn Engine, input: &Input<'_>, to: S) -> Result<S::Ok, S::Error> {
    let shape = input.layout().shape();
    let serialize =
        |buffer: DataView<'_>| Encoded { version: EncodingVersion, shape, buffer }.serialize(to);
    lend_row_major(engine, input, serialize).within("serialize").map_err(ser::Error::custom)?
}

fn decode<B: Backend + Default>(shape: &[usize], buffer: DataBuffer) -> Result<AnyArray<B>> {
    let layout = Layout::row_major(shape)?;
    if layout.len() != buffer.len() {
        let rule = format!("needs {} elements, not {}", layout.len(), buffer.len());
        return Err(Error::shape("deserialize", shape, rule));
    }
    AnyArray::from_buffer(buffer, layout)
}

macro_rules! serialize {
    ($($array:ty),*) => {$(
        impl<T: Element, B: Backend> Serialize for $array {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                encode(self.backend(), sealed::Readable::raw_input(self), serializer)
            }
        }
    )*};
}
serialize!(NdArray<T, B>, NdView<'_, T, B>, NdViewMut<'_, T, B>, crate::NdGuard<'_, T, B>);

impl<B: Backend> Serialize for AnyArray<B> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        encode(self.backend(), self.owned().input(), serializer)
    }
}

impl<'de, B: Backend + Default> Deserialize<'de> for AnyArray<B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Encoded { shape: EncodedShape(shape), buffer, .. } =
            Encoded::deserialize(deserializer)?;
        decode(&shape, buffer).within("deserialize").map_err(de::Error::custom)
    }
}

/// Checks the version, the element type, and the shape against the number of elements.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let json = serde_json::to_string(&array![[0.1, f64::INFINITY]].t())?;
/// assert_eq!(serde_json::from_str::<Array<f64>>(&json)?, array![[0.1], [f64::INFINITY]]);
/// assert!(serde_json::from_str::<Array<f32>>(&json).is_err());
/// # Ok::<(), serde_json::Error>(())
/// ```
impl<'de, T: Element, B: Backend + Default> Deserialize<'de> for NdArray<T, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed = AnyArray::deserialize(deserializer)?.into_typed();
        typed.within("deserialize").map_err(de::Error::custom)
    }
}
