//! Averaging many arrays in one message, as data-parallel training does.

#[cfg(feature = "caffe")]
use caffe_blob::{Blob, BlobElement};
#[cfg(feature = "autodiff")]
use nd4j_autodiff::{Gradients, Parameters};
use nd4j_cpu::prelude::*;

use crate::{Communicator, Reduction};

impl Communicator {
    /// Replaces each array by its mean over the ranks, which count equally.
    ///
    /// # Errors
    /// The ranks [disagree](Self). Then no array has changed.
    pub fn average<'a, T: Float, A: CpuArrayMut<T> + 'a>(
        &self,
        arrays: impl IntoIterator<Item = &'a mut A>,
    ) -> Result<()> {
        let mut arrays: Vec<_> = arrays.into_iter().collect();
        let means = self.means("average", Ok(arrays.iter().map(|array| array.view()).collect()))?;
        arrays.iter_mut().zip(means).try_for_each(|(array, mean)| array.assign(mean))
    }

    /// [`average`](Self::average) for the diffs of blobs.
    ///
    /// # Errors
    /// As there, or a blob is a default one or its diff is in use.
    #[cfg(feature = "caffe")]
    pub fn average_diffs<'a, T: BlobElement, B: Backend>(
        &self,
        blobs: impl IntoIterator<Item = &'a mut Blob<T, B>>,
    ) -> Result<()> {
        let blobs: Vec<_> = blobs.into_iter().collect();
        let writable = blobs.iter().try_for_each(|blob| blob.diff_mut().map(drop));
        let diffs = writable.and_then(|()| blobs.iter().map(|blob| blob.diff()).collect());
        let means = self.means("average_diffs", diffs)?;
        blobs.iter().zip(means).try_for_each(|(blob, mean)| blob.diff_mut()?.assign(mean))
    }

    /// [`average`](Self::average) for the gradients of `parameters`, before an optimiser's step.
    ///
    /// A rank that has no gradient for a parameter counts as zeros. If none has one, it stays without.
    ///
    /// # Errors
    /// As there, or the ranks' parameters have different names.
    #[cfg(feature = "autodiff")]
    pub fn average_gradients<T: Float>(
        &self,
        parameters: &Parameters<T>,
        gradients: &mut Gradients,
    ) -> Result<()> {
        const OP: &str = "average_gradients";
        let names: Vec<_> = parameters.iter().map(|(name, _)| name).collect();
        let has = parameters.iter().map(|(_, variable)| Ok(gradients.find(variable)?.is_some()));
        let has = self.agree_on(
            OP,
            has.collect::<Result<Array<bool>>>().map(|has| (has, names.join(", "))),
        )?;
        let any = self.combine(OP, Ok(has), Reduction::Max)?;
        let used: Vec<_> = parameters
            .iter()
            .zip(any.to_vec())
            .filter_map(|((_, variable), any)| any.then_some(variable))
            .collect();
        let means = self.means(OP, used.iter().map(|variable| gradients.of(variable)).collect())?;
        used.into_iter().zip(means).try_for_each(|(variable, mean)| gradients.set(variable, mean))
    }

    fn means<T: Float>(
        &self,
        op: &'static str,
        arrays: Result<Vec<impl CpuArray<T>>>,
    ) -> Result<Vec<Array<T>>> {
        let described = arrays.map(|arrays| {
            let shapes: Vec<_> = arrays.iter().map(INDArray::shape).collect();
            let terms = format!("{} {shapes:?}", T::DTYPE);
            (arrays, terms)
        });
        let arrays = self.agree_on(op, described)?;
        if T::DTYPE.is_half() {
            self.means_in::<T, f32>(op, &arrays)
        } else {
            self.means_in::<T, T>(op, &arrays)
        }
    }

    fn means_in<T: Float, W: Float>(
        &self,
        op: &'static str,
        arrays: &[impl CpuArray<T>],
    ) -> Result<Vec<Array<T>>> {
        let (mut places, mut end) = (Vec::new(), 0);
        for array in arrays {
            places.push(end..end + array.len());
            end += array.len();
        }
        let pack = || {
            let mut all = Array::<W>::zeros(end)?;
            for (array, place) in arrays.iter().zip(&places) {
                let mut place = all.slice_mut(s![place.clone()])?.into_reshaped(array.shape())?;
                // Divided first, so that the sum cannot overflow.
                place.assign(array.expr().cast::<W>() / W::of(self.size() as f64))?;
            }
            Ok(all)
        };
        let all = self.combine(op, pack(), Reduction::Sum)?;
        let all: Array<T> = AnyArray::from(all).cast();
        arrays
            .iter()
            .zip(places)
            .map(|(array, place)| all.clone().into_slice(s![place])?.into_reshaped(array.shape()))
            .collect()
    }
}
