//! Arithmetic on a blob's values, on the side where they are.

use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

use super::{Blob, Part};
use crate::error::operation;
use crate::{BlobElement, BlobError, Head};

/// Runs `$body` with each reader or writer as a vector of `$len`, on the side that `$head` names.
macro_rules! where_the_values_are {
    ($head:expr, $len:expr, |$($values:ident),*| $body:expr) => {
        if $head.is_on_device() {
            $(#[allow(unused_mut)] let mut $values = $values.into_device_view(&[$len])?;)*
            $body
        } else {
            // A view that owned its lock would cost an allocation, which tiny blobs would feel.
            $(
                #[allow(unused_mut)] let mut $values = $values.into_slice()?;
                #[allow(unused_mut)] let mut $values = $values.as_vector()?;
            )*
            $body
        }
    };
}

#[derive(Clone, Copy)]
enum Term {
    Magnitude,
    Square,
}

impl Term {
    fn sum<T: BlobElement, C: Backend>(self, values: Expr<'_, T, C>) -> Result<T> {
        match self {
            Self::Magnitude => values.abs().sum(),
            Self::Square => values.square().sum(),
        }
    }
}

/// # Arithmetic
///
/// It covers [`count`](Self::count) values. It runs on the host while only the host has them, and
/// otherwise on the device. Sums are pairwise. Untouched memory sums to 0, and stays untouched.
///
/// ```
/// use caffe_blob::prelude::*;
///
/// let mut blob = DoubleBlob::from_array(array![3.0, -4.0])?;
/// assert_eq!((blob.asum_data()?, blob.sumsq_data()?, blob.asum_diff()?), (7.0, 25.0, 0.0));
/// blob.diff_mut()?.fill(10.0);
/// blob.scale_diff(0.1)?;
/// blob.update()?;
/// assert_eq!(blob.data()?, array![2.0, -5.0]);
/// # Ok::<(), caffe_blob::Error>(())
/// ```
impl<T: BlobElement, B: Backend> Blob<T, B> {
    /// Subtracts the diff from the data. The diff is brought to the data's side.
    ///
    /// # Errors
    /// The data has never been read or written, the blob is a default one, a memory is in use, or
    /// the device failed.
    #[doc(alias = "Update")]
    pub fn update(&mut self) -> Result<()> {
        operation("update", || {
            let (data, diff) = (self.writer(Part::Data)?, self.reader(Part::Diff)?);
            let head = data.head();
            if head == Head::Uninitialized && self.count > 0 {
                return Err(BlobError::Untouched.into());
            }
            where_the_values_are!(head, self.count, |diff, data| data.sub_in_place(&diff))
        })
    }

    fn sum(&self, part: Part, term: Term) -> Result<T> {
        if self.count == 0 {
            return Ok(T::ZERO);
        }
        let values = self.reader(part)?;
        match values.head() {
            Head::Uninitialized => Ok(T::ZERO),
            head => where_the_values_are!(head, self.count, |values| term.sum(values.expr())),
        }
    }

    fn scale(&mut self, part: Part, factor: T) -> Result<()> {
        if self.count == 0 {
            return Ok(());
        }
        let values = self.writer(part)?;
        match values.head() {
            Head::Uninitialized => Ok(()),
            head => where_the_values_are!(head, self.count, |values| values.mul_in_place(factor)),
        }
    }
}

macro_rules! for_each_part {
    ($($part:ident $what:literal: fn $asum:ident, fn $sumsq:ident, fn $scale:ident;)*) => {
        impl<T: BlobElement, B: Backend> Blob<T, B> {$(
            #[doc = concat!("The sum of the magnitudes of the ", $what, ": its L1 norm.")]
            ///
            /// # Errors
            /// The memory is being written, or the device failed.
            pub fn $asum(&self) -> Result<T> {
                operation(stringify!($asum), || self.sum(Part::$part, Term::Magnitude))
            }

            #[doc = concat!("The sum of the squares of the ", $what, ".")]
            ///
            /// # Errors
            /// The memory is being written, or the device failed.
            pub fn $sumsq(&self) -> Result<T> {
                operation(stringify!($sumsq), || self.sum(Part::$part, Term::Square))
            }

            #[doc = concat!("Multiplies the ", $what, " by `factor`. NaN stays NaN, even times 0.")]
            ///
            /// # Errors
            /// The memory is being read or written, or the device failed.
            pub fn $scale(&mut self, factor: T) -> Result<()> {
                operation(stringify!($scale), || self.scale(Part::$part, factor))
            }
        )*}
    };
}
for_each_part! {
    Data "data": fn asum_data, fn sumsq_data, fn scale_data;
    Diff "diff": fn asum_diff, fn sumsq_diff, fn scale_diff;
}
