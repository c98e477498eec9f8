//! The two precisions of a blob.

use nd4j_api::Float;

mod sealed {
    pub trait Sealed {}
}

/// What a blob can hold: `f32` or `f64`. The trait is sealed.
#[doc(alias = "Dtype")]
#[diagnostic::on_unimplemented(note = "a blob holds `f32` or `f64`: call `.cast::<f32>()` first")]
pub trait BlobElement: Float + sealed::Sealed {}

impl sealed::Sealed for f32 {}
impl sealed::Sealed for f64 {}
impl BlobElement for f32 {}
impl BlobElement for f64 {}
