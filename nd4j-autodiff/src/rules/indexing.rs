//! Copies of some elements. An element that is named twice gets both gradients.

use nd4j_cpu::SignedIndex;
use nd4j_cpu::prelude::*;

use super::like;
use crate::Var;

macro_rules! along_an_axis {
    ($($name:ident $add:ident;)*) => {$(
        #[doc = like!(Indexing $name)]
        ///
        /// # Errors
        /// As for that.
        pub fn $name(&self, axis: impl SignedIndex, indices: impl IndexArray<B>) -> Result<Self> {
            let indices = indices.into_index_array(self.backend())?;
            Ok(Self::computed(self.value.$name(axis, &indices)?, [self], move |g, sink| {
                sink.add_with(0, g.backend(), |total| total.$add(axis, &indices, &g))
            }))
        }
    )*};
}

macro_rules! triangles {
    ($($name:ident)*) => {$(
        #[doc = like!(Rearrange $name)]
        ///
        /// # Errors
        /// As for that.
        pub fn $name(&self, offset: isize) -> Result<Self> {
            Ok(self.then(self.value.$name(offset)?, move |g| g.$name(offset)))
        }
    )*};
}

impl<T: Float, B: Backend> Var<T, B> {
    along_an_axis! {
        take put_add;
        take_along_axis put_add_along_axis;
    }

    triangles!(tril triu);

    #[doc = like!(Indexing gather)]
    ///
    /// # Errors
    /// As for that.
    pub fn gather(&self, indices: impl IntoIterator<Item: IndexArray<B>>) -> Result<Self> {
        let indices = indices.into_iter().map(|each| each.into_index_array(self.backend()));
        let indices = indices.collect::<Result<Vec<_>>>()?;
        Ok(Self::computed(self.value.gather(&indices)?, [self], move |g, sink| {
            sink.add_with(0, g.backend(), |total| total.scatter_add(&indices, &g))
        }))
    }

    #[doc = like!(Indexing masked_select)]
    ///
    /// # Errors
    /// As for that.
    pub fn masked_select(&self, mask: &NdArray<bool, B>) -> Result<Self> {
        let (mask, shape) = (mask.clone(), self.shape().to_vec());
        Ok(self.then(self.value.masked_select(&mask)?, move |g| {
            let mut all = g.backend().zeros(shape)?;
            all.masked_put(mask, g)?;
            Ok(all)
        }))
    }

    #[doc = like!(Layers embedding)]
    ///
    /// # Errors
    /// As for that.
    pub fn embedding(&self, ids: impl IndexArray<B>) -> Result<Self> {
        let ids = ids.into_index_array(self.backend())?;
        Ok(Self::computed(self.value.embedding(&ids)?, [self], move |g, sink| {
            sink.add_with(0, g.backend(), |total| total.put_add(0, &ids, &g))
        }))
    }
}
