//! The blob itself: making, reshaping, sharing and copying it.

mod arithmetic;
mod convert;
mod dims;
#[cfg(feature = "serde")]
mod encoding;
mod values;

use std::fmt;
use std::sync::OnceLock;

use nd4j_cpu::{Backend, Cpu, Error, NdArray, Result, Shape};

use crate::error::operation;
use crate::memory::{Reader, Writer};
use crate::shape::checked_count;
use crate::{BlobElement, BlobError, SyncedMemory};

/// A shape and two runs of values in row-major order: the data, and its gradient, the diff.
///
/// Each is a [`SyncedMemory`], allocated and zeroed when first used, whose device is `B`.
///
/// | Access | Data | Diff |
/// | --- | --- | --- |
/// | Array on the host | [`data`](Self::data), [`data_mut`](Self::data_mut) | [`diff`](Self::diff), [`diff_mut`](Self::diff_mut) |
/// | Slice on the host | [`cpu_data`](Self::cpu_data), [`mutable_cpu_data`](Self::mutable_cpu_data) | [`cpu_diff`](Self::cpu_diff), [`mutable_cpu_diff`](Self::mutable_cpu_diff) |
/// | Array on the device | [`gpu_data`](Self::gpu_data), [`mutable_gpu_data`](Self::mutable_gpu_data) | [`gpu_diff`](Self::gpu_diff), [`mutable_gpu_diff`](Self::mutable_gpu_diff) |
///
/// All of these take `&self`, so one part can be read while the other is written. Since blobs may
/// share memory, conflicts are found at run time, as a `RefCell` finds them, and are errors.
///
/// ```
/// use caffe_blob::prelude::*;
///
/// let mut blob = FloatBlob::from_array(array![[2.0, 4.0], [6.0, 8.0]])?;
/// blob.diff_mut()?.assign(blob.data()? * 0.5)?;
/// blob.update()?;
/// assert_eq!(*blob.cpu_data()?, [1.0, 2.0, 3.0, 4.0]);
/// assert_eq!((blob.shape_string(), blob.asum_data()?), ("2 2 (4)".into(), 10.0));
/// # Ok::<(), caffe_blob::Error>(())
/// ```
pub struct Blob<T, B = Cpu> {
    shape: Vec<usize>,
    /// The product of `shape`, but 0 for a default blob.
    count: usize,
    /// At least `count`, and at most the length of either memory.
    capacity: usize,
    data: SyncedMemory<T, B>,
    diff: SyncedMemory<T, B>,
    gpu_shape: OnceLock<NdArray<i32, B>>,
}

/// A [`Blob`] of `f32` on the CPU.
pub type FloatBlob = Blob<f32>;

/// A [`Blob`] of `f64` on the CPU.
pub type DoubleBlob = Blob<f64>;

/// One of a blob's two runs of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// The values themselves.
    Data,
    /// Their gradient.
    Diff,
}

impl Part {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Diff => "diff",
        }
    }
}

/// Whether a blob takes the shape of what is copied into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reshape {
    /// It is reshaped first.
    Yes,
    /// Another shape is an error.
    No,
}

impl<T: BlobElement> Blob<T> {
    /// A blob of zeros on the CPU. Nothing is allocated yet.
    ///
    /// # Errors
    /// The shape exceeds [`MAX_AXES`](crate::MAX_AXES) or [`MAX_COUNT`](crate::MAX_COUNT).
    pub fn new(shape: impl Shape) -> Result<Self> {
        Self::on(&Cpu, shape)
    }
}

/// A blob with no axes and no values, which must be reshaped before it is used.
impl<T: BlobElement, B: Backend + Default> Default for Blob<T, B> {
    fn default() -> Self {
        Self::untouched(&B::default(), &[], 0)
    }
}

impl<T: BlobElement, B: Backend> Blob<T, B> {
    /// A blob of zeros with `backend` as its device. Nothing is allocated yet.
    ///
    /// # Errors
    /// As for [`new`](Blob::new).
    pub fn on(backend: &B, shape: impl Shape) -> Result<Self> {
        let shape = shape.as_shape();
        operation("Blob::new", || Ok(Self::untouched(backend, shape, checked_count(shape)?)))
    }

    fn untouched(backend: &B, shape: &[usize], count: usize) -> Self {
        let [data, diff] = [(); 2].map(|()| SyncedMemory::on(backend, count));
        let gpu_shape = OnceLock::new();
        Self { shape: shape.to_vec(), count, capacity: count, data, diff, gpu_shape }
    }

    /// The device.
    pub fn backend(&self) -> &B {
        self.data.backend()
    }

    /// The greatest count that [`reshape`](Self::reshape) can reach without dropping the values.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Changes the shape. Within [`capacity`](Self::capacity), every value stays where it is in
    /// memory, even past the new count, and so does any sharing. Beyond it, data and diff become
    /// untouched zeros of this blob's own.
    ///
    /// ```
    /// use caffe_blob::prelude::*;
    ///
    /// let mut blob = FloatBlob::from_array(array![1.0, 2.0, 3.0, 4.0])?;
    /// blob.reshape([1, 3])?;
    /// assert_eq!((blob.data()?.sum(), blob.capacity()), (6.0, 4));
    /// blob.reshape([5])?;
    /// assert_eq!((blob.data()?.sum(), blob.capacity()), (0.0, 5));
    /// # Ok::<(), caffe_blob::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`new`](Blob::new).
    #[doc(alias = "Reshape")]
    pub fn reshape(&mut self, shape: impl Shape) -> Result<()> {
        // Layers reshape their outputs on every pass, and mostly to the shape that they have.
        if self.is_unshaped() || self.shape != shape.as_shape() {
            *self = operation("reshape", || self.reshaped(shape.as_shape()))?;
        }
        Ok(())
    }

    /// [`reshape`](Self::reshape) to the shape of `other`. That of a default blob gives a scalar.
    #[doc(alias = "ReshapeLike")]
    pub fn reshape_like<U: BlobElement, C: Backend>(&mut self, other: &Blob<U, C>) {
        self.reshape(other.shape()).expect("a blob's shape is within the limits");
    }

    /// What `reshape` would make of this blob. An operation that can still fail works on this, and
    /// keeps it only on success.
    fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        let count = checked_count(shape)?;
        if count > self.capacity {
            return Ok(Self::untouched(self.backend(), shape, count));
        }
        let (data, diff) = (self.data.clone(), self.diff.clone());
        let gpu_shape = if shape == self.shape { self.gpu_shape.clone() } else { OnceLock::new() };
        Ok(Self { shape: shape.to_vec(), count, capacity: self.capacity, data, diff, gpu_shape })
    }

    /// The memory that holds the data or the diff, with its state and its count of transfers.
    ///
    /// # Errors
    /// The blob is a default one.
    #[doc(alias("data", "diff"))]
    pub fn memory(&self, part: Part) -> Result<&SyncedMemory<T, B>> {
        match part {
            _ if self.is_unshaped() => Err(Error::other("memory", BlobError::Unshaped)),
            Part::Data => Ok(&self.data),
            Part::Diff => Ok(&self.diff),
        }
    }

    fn is_unshaped(&self) -> bool {
        self.shape.is_empty() && self.count == 0
    }

    fn reader(&self, part: Part) -> Result<Reader<T, B>> {
        self.memory(part)?.reader(self.count)
    }

    fn writer(&self, part: Part) -> Result<Writer<T, B>> {
        self.memory(part)?.writer(self.count)
    }

    /// Drops this blob's data for that of `other`. From then on a write by either shows in both,
    /// until one grows beyond its capacity.
    ///
    /// ```
    /// use caffe_blob::prelude::*;
    ///
    /// let (matrix, mut flat) = (FloatBlob::new([2, 2])?, FloatBlob::new([4])?);
    /// flat.share_data(&matrix)?;
    /// matrix.data_mut()?.row_mut(1)?.fill(7.0);
    /// assert_eq!(flat.data()?, array![0.0, 0.0, 7.0, 7.0]);
    /// # Ok::<(), caffe_blob::Error>(())
    /// ```
    ///
    /// # Errors
    /// The counts or the devices differ, or `other` is a default blob.
    #[doc(alias = "ShareData")]
    pub fn share_data(&mut self, other: &Self) -> Result<()> {
        self.data = operation("share_data", || self.share(other, Part::Data))?;
        Ok(())
    }

    /// [`share_data`](Self::share_data), for the diff.
    ///
    /// # Errors
    /// As for `share_data`.
    #[doc(alias = "ShareDiff")]
    pub fn share_diff(&mut self, other: &Self) -> Result<()> {
        self.diff = operation("share_diff", || self.share(other, Part::Diff))?;
        Ok(())
    }

    fn share(&mut self, other: &Self, part: Part) -> Result<SyncedMemory<T, B>> {
        let memory = other.memory(part)?;
        memory.check_device(self.backend())?;
        if self.count != other.count {
            let rule = format!("the counts {} and {} differ", self.count, other.count);
            return Err(Error::mismatch("share", &self.shape, &other.shape, rule));
        }
        self.capacity = self.capacity.min(memory.len());
        Ok(memory.clone())
    }

    /// Overwrites the data or the diff with that of `source`, and so that of any sharer too.
    ///
    /// Values that are on the device stay there. Where they replace a whole memory, the copying
    /// itself is put off until one of the two blobs is written.
    ///
    /// # Errors
    /// The shapes differ under [`Reshape::No`], `source` is a default blob, or a memory is in use.
    #[doc(alias = "CopyFrom")]
    pub fn copy_from(&mut self, source: &Self, part: Part, reshape: Reshape) -> Result<()> {
        operation("copy_from", || {
            let values = source.reader(part)?;
            if reshape == Reshape::No {
                self.memory(part)?;
                self.check_same_shape(self.shape == source.shape, &source.shape)?;
            }
            let next = self.reshaped(&source.shape)?;
            if !next.memory(part)?.ptr_eq(source.memory(part)?) {
                next.writer(part)?.copy_from(&values)?;
            }
            *self = next;
            Ok(())
        })
    }

    fn check_same_shape(&self, same: bool, other: &[usize]) -> Result<()> {
        let rule = "they differ, and reshaping was not asked for";
        if same { Ok(()) } else { Err(Error::mismatch("copy", &self.shape, other, rule)) }
    }
}

/// Shows no values, so that printing never allocates or transfers them.
impl<T: BlobElement, B: Backend> fmt::Debug for Blob<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blob")
            .field("dtype", &T::DTYPE)
            .field("shape", &self.shape)
            .field("data", &self.data)
            .field("diff", &self.diff)
            .finish_non_exhaustive()
    }
}
