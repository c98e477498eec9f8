//! Decoding the names, types and blobs of a `NetParameter`, in each of its three forms.

use prost::DecodeError;
use prost::encoding::WireType::{LengthDelimited, Varint};
use prost::encoding::{DecodeContext, bytes, decode_varint};

use super::wire::{Decoded, each_field, each_nested_field, skip};
use super::{BlobProto, Layer, ModelForm};

/// The most layers and blobs, together, that a model may have. An empty one takes two bytes in a file
/// and about a hundred times that in memory.
pub const MAX_MODEL_PARTS: usize = 100_000;

/// The current name of each V1 type, by its number, and its V0 name if it had one.
#[rustfmt::skip]
const TYPES: [(&str, &str); 40] = [
    ("", ""), ("Accuracy", "accuracy"), ("BNLL", "bnll"), ("Concat", "concat"),
    ("Convolution", "conv"), ("Data", "data"), ("Dropout", "dropout"),
    ("EuclideanLoss", "euclidean_loss"), ("Flatten", "flatten"), ("HDF5Data", "hdf5_data"),
    ("HDF5Output", "hdf5_output"), ("Im2col", "im2col"), ("ImageData", "images"),
    ("InfogainLoss", "infogain_loss"), ("InnerProduct", "innerproduct"), ("LRN", "lrn"),
    ("MultinomialLogisticLoss", "multinomial_logistic_loss"), ("Pooling", "pool"), ("ReLU", "relu"),
    ("Sigmoid", "sigmoid"), ("Softmax", "softmax"), ("SoftmaxWithLoss", "softmax_loss"),
    ("Split", "split"), ("TanH", "tanh"), ("WindowData", "window_data"), ("Eltwise", ""),
    ("Power", ""), ("SigmoidCrossEntropyLoss", ""), ("HingeLoss", ""), ("MemoryData", ""),
    ("ArgMax", ""), ("Threshold", ""), ("DummyData", ""), ("Slice", ""), ("MVN", ""),
    ("AbsVal", ""), ("Silence", ""), ("ContrastiveLoss", ""), ("Exp", ""), ("Deconvolution", ""),
];

/// A net's name, and its layers with the form of each.
#[derive(Default)]
pub(super) struct Net {
    pub(super) name: String,
    pub(super) layers: Vec<(ModelForm, Layer)>,
    pub(super) parts: Parts,
}

/// How many layers and blobs have been met. Those past the limit are not kept.
#[derive(Default)]
pub(super) struct Parts(pub(super) usize);

impl Parts {
    fn keep<T>(&mut self, part: T, all: &mut Vec<T>) {
        self.0 += 1;
        all.extend((self.0 <= MAX_MODEL_PARTS).then_some(part));
    }
}

impl Net {
    pub(super) fn from_wire(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut net = Self::default();
        each_field(bytes, |key, buf| match key {
            (1, LengthDelimited) => text(&mut net.name, buf),
            (2, LengthDelimited) => {
                old_layer(&mut net.parts, buf).map(|layer| net.parts.keep(layer, &mut net.layers))
            }
            (100, LengthDelimited) => {
                let mut layer = Layer::default();
                named_layer(&mut layer, 7, &mut net.parts, buf)?;
                net.parts.keep((ModelForm::Current, layer), &mut net.layers);
                Ok(())
            }
            other => skip(other, buf),
        })?;
        Ok(net)
    }
}

/// A layer of the current form or of V0, which differ in the number of the field for `blobs`.
fn named_layer(layer: &mut Layer, blobs: u32, parts: &mut Parts, buf: &mut &[u8]) -> Decoded {
    each_nested_field(buf, |key, buf| match key {
        (1, LengthDelimited) => text(&mut layer.name, buf),
        (2, LengthDelimited) => text(&mut layer.layer_type, buf),
        (tag, LengthDelimited) if tag == blobs => blob(&mut layer.blobs, parts, buf),
        other => skip(other, buf),
    })
}

/// A V1 layer, or the V0 layer that it wraps.
fn old_layer(parts: &mut Parts, buf: &mut &[u8]) -> Result<(ModelForm, Layer), DecodeError> {
    let (mut v1, mut v0) = (Layer::default(), None);
    each_nested_field(buf, |key, buf| match key {
        (1, LengthDelimited) => named_layer(v0.get_or_insert_default(), 50, parts, buf),
        (4, LengthDelimited) => text(&mut v1.name, buf),
        (5, Varint) => decode_varint(buf).map(|number| {
            if let Some((name, _)) = usize::try_from(number).ok().and_then(|at| TYPES.get(at)) {
                v1.layer_type = (*name).into();
            }
        }),
        (6, LengthDelimited) => blob(&mut v1.blobs, parts, buf),
        other => skip(other, buf),
    })?;
    let Some(mut v0) = v0 else { return Ok((ModelForm::V1, v1)) };
    if let Some((name, _)) = TYPES.iter().find(|(_, old)| *old == v0.layer_type) {
        v0.layer_type = (*name).into();
    }
    Ok((ModelForm::V0, v0))
}

/// Caffe does not require its strings to be UTF-8.
fn text(into: &mut String, buf: &mut &[u8]) -> Decoded {
    let mut raw = Vec::new();
    bytes::merge(LengthDelimited, &mut raw, buf, DecodeContext::default())?;
    *into = String::from_utf8_lossy(&raw).into();
    Ok(())
}

fn blob(into: &mut Vec<BlobProto>, parts: &mut Parts, buf: &mut &[u8]) -> Decoded {
    let mut proto = BlobProto::default();
    each_nested_field(buf, |key, buf| proto.read_field(key, buf))?;
    parts.keep(proto, into);
    Ok(())
}
