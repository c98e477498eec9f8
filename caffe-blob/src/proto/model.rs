//! The weights in a `.caffemodel`.

use std::path::Path;

use nd4j_api::Result;

use super::net::{MAX_MODEL_PARTS, Net, Parts};
use super::{BlobProto, file};
use crate::error::operation;
use crate::{Blob, BlobElement, BlobError};

/// The layers of a `.caffemodel` file, with their names, types and blobs. Their other parameters
/// are not read.
///
/// ```
/// use caffe_blob::prelude::*;
///
/// // A layer "ip" with one blob, the scalar 1. For a file, call `CaffeModel::read(path)`.
/// let model = CaffeModel::from_bytes(b"\xa2\x06\x0c\x0a\x02ip\x3a\x06\x2a\x04\x00\x00\x80\x3f")?;
/// assert_eq!(model.layers[0].name, "ip");
/// let weights: FloatBlob = model.blob("ip", 0)?;
/// assert_eq!(weights.asum_data()?, 1.0);
/// # Ok::<(), caffe_blob::Error>(())
/// ```
#[doc(alias = "NetParameter")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CaffeModel {
    /// The net's name, which may be empty.
    pub name: String,
    /// The oldest form that any layer has.
    pub form: ModelForm,
    /// Every layer, in the file's order. Many have no blobs.
    pub layers: Vec<Layer>,
}

/// One layer of a [`CaffeModel`].
#[doc(alias = "LayerParameter")]
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Layer {
    /// Its name.
    pub name: String,
    /// Its type, under the current name whatever the file's form: `Convolution`, say. An unknown V0
    /// name is kept as it is, and an unknown V1 number leaves this empty.
    pub layer_type: String,
    /// Its learnt values, usually the weights and then the bias.
    pub blobs: Vec<BlobProto>,
}

/// A generation of Caffe's format for layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ModelForm {
    /// The oldest, nested within V1 layers.
    V0,
    /// The field `layers`, with numbered types.
    V1,
    /// The field `layer`, with named types.
    Current,
}

impl CaffeModel {
    /// Reads a `.caffemodel` file.
    ///
    /// # Errors
    /// The file cannot be read, or as for [`from_bytes`](Self::from_bytes).
    #[doc(alias = "ReadNetParamsFromBinaryFileOrDie")]
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        operation("CaffeModel::read", || file::read(path.as_ref(), Self::from_bytes))
    }

    /// Decodes a model of any form.
    ///
    /// # Errors
    /// The bytes are truncated, malformed or more than [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES),
    /// there are none, they hold more than [`MAX_MODEL_PARTS`], they mix the current
    /// form with an older one, or a blob is not [valid](BlobProto::validate).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        operation("CaffeModel::from_bytes", || {
            let Net { name, layers, parts: Parts(count) } =
                file::decode("Caffe model", bytes, Net::from_wire)?;
            if count > MAX_MODEL_PARTS {
                return Err(BlobError::TooManyParts { count }.into());
            } else if bytes.is_empty() {
                return Err(BlobError::EmptyModel.into());
            }
            let (forms, layers): (Vec<_>, Vec<_>) = layers.into_iter().unzip();
            let form = forms.iter().copied().min().unwrap_or(ModelForm::Current);
            if form != ModelForm::Current && forms.contains(&ModelForm::Current) {
                return Err(BlobError::MixedForms.into());
            }
            let model = Self { name, form, layers };
            for (layer, index, blob) in model.blobs() {
                let place = || format!("layer {:?}, blob {index}", layer.name);
                blob.validate().map_err(|error| error.at(place()))?;
            }
            Ok(model)
        })
    }

    /// Every blob, in the file's order, after its layer and its position there.
    pub fn blobs(&self) -> impl Iterator<Item = (&Layer, usize, &BlobProto)> {
        self.layers.iter().flat_map(|layer| {
            layer.blobs.iter().enumerate().map(move |(index, blob)| (layer, index, blob))
        })
    }

    /// Blob `index` of the layer named `layer`. Of layers with one name the last counts, as it does
    /// when Caffe loads a net.
    ///
    /// # Errors
    /// There is no such blob, or as for [`Blob::from_proto`].
    pub fn blob<T: BlobElement>(&self, layer: &str, index: usize) -> Result<Blob<T>> {
        operation("CaffeModel::blob", || {
            let named = self.layers.iter().rev().filter(|it| it.name == layer);
            match named.filter_map(|it| it.blobs.get(index)).next() {
                Some(proto) => Blob::from_proto(proto),
                None => Err(BlobError::NotFound { layer: layer.into(), index }.into()),
            }
        })
    }
}
