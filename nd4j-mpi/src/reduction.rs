//! Combining the ranks' arrays, element by element.

use std::ffi::{c_int, c_void};

use mpi::collective::{UnsafeUserFunction, UnsafeUserOperation};
use mpi::ffi;
use mpi::raw::AsRaw;
use nd4j_cpu::prelude::*;
use nd4j_cpu::{Error, Ordered};

use crate::Communicator;
use crate::wire::{self, Room};

/// Below this many bytes, MPI has each rank combine the values itself, in an order of its own, which can pick another
/// NaN. There one rank does it, and tells the rest.
const SHORT: usize = 64 << 10;

/// How the ranks' elements are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// Integers wrap, and halves accumulate in `f32`.
    Sum,
    /// As for `Sum`.
    Product,
    /// NaN if there is one. For bools, whether all hold.
    Min,
    /// NaN if there is one. For bools, whether any holds.
    Max,
}

impl Communicator {
    /// Every rank's `array`, combined element by element. Each gets the same bits.
    ///
    /// # Errors
    /// The ranks [disagree](Self), or `reduction` is arithmetic on bools or an extreme of complex numbers.
    #[doc(alias = "allreduce")]
    pub fn all_reduce<T: Element>(
        &self,
        array: &impl CpuArray<T>,
        reduction: Reduction,
    ) -> Result<Array<T>> {
        self.combine("all_reduce", Ok(array.view()), reduction)
    }

    pub(crate) fn combine<T: Element>(
        &self,
        op: &'static str,
        array: Result<impl CpuArray<T>>,
        reduction: Reduction,
    ) -> Result<Array<T>> {
        if T::DTYPE.is_half() {
            let wide = array.and_then(|array| array.expr().cast::<f32>().eval());
            return self.combine_as(op, wide, reduction, T::DTYPE)?.expr().cast().eval();
        }
        self.combine_as(op, array, reduction, T::DTYPE)
    }

    fn combine_as<T: Element>(
        &self,
        op: &'static str,
        array: Result<impl CpuArray<T>>,
        reduction: Reduction,
        given: DataType,
    ) -> Result<Array<T>> {
        let array = match array {
            Ok(array) => array,
            Err(error) => return self.agree_on(op, Err(error)),
        };
        let prepare = || {
            let parts = (
                Method::of(T::DTYPE, reduction)?,
                wire::packed(&array)?,
                Room::new(array.shape())?,
            );
            Ok((parts, format!("{reduction:?} of {given} {:?}", array.shape())))
        };
        let (method, own, mut room) = self.agree_on(op, prepare())?;
        // SAFETY: every rank has as many elements, of the method's type, and room for them, which is then filled.
        unsafe {
            method.run(self, own.as_ptr().cast(), room.as_mut_ptr(), own.len(), size_of::<T>());
            room.filled()
        }
    }
}

struct Method {
    datatype: ffi::MPI_Datatype,
    operation: ffi::MPI_Op,
    _own: Option<UnsafeUserOperation>,
}

impl Method {
    fn of(dtype: DataType, reduction: Reduction) -> Result<Self> {
        macro_rules! table {
            ($($dtype:ident $datatype:ident $($ordered:ty)?,)*) => {
                match dtype {
                    $(DataType::$dtype => {
                        let extremes: Option<[UnsafeUserFunction; 2]> =
                            None $(.or(Some([extreme::<$ordered, false>, extreme::<$ordered, true>])))?;
                        // SAFETY: MPI's constants never change.
                        (unsafe { ffi::$datatype }, extremes)
                    })*
                    _ => return Err(Error::argument("reduce", format!("MPI has no type for {dtype}"))),
                }
            };
        }
        let (datatype, extremes) = table! {
            Bool RSMPI_UINT8_T u8,
            I8 RSMPI_INT8_T i8, I16 RSMPI_INT16_T i16, I32 RSMPI_INT32_T i32, I64 RSMPI_INT64_T i64,
            U8 RSMPI_UINT8_T u8, U16 RSMPI_UINT16_T u16, U32 RSMPI_UINT32_T u32, U64 RSMPI_UINT64_T u64,
            F32 RSMPI_FLOAT f32, F64 RSMPI_DOUBLE f64,
            Complex32 RSMPI_FLOAT_COMPLEX, Complex64 RSMPI_DOUBLE_COMPLEX,
        };
        // SAFETY: MPI's constants never change. The functions are commutative, and are of the datatype's elements.
        let (operation, own) = unsafe {
            match (reduction, extremes) {
                (Reduction::Sum, _) if dtype != DataType::Bool => (ffi::RSMPI_SUM, None),
                (Reduction::Product, _) if dtype != DataType::Bool => (ffi::RSMPI_PROD, None),
                (Reduction::Min, Some([function, _])) | (Reduction::Max, Some([_, function])) => {
                    let own = UnsafeUserOperation::commutative(function);
                    (own.as_raw(), Some(own))
                }
                _ => {
                    return Err(Error::argument("reduce", format!("{dtype} has no {reduction:?}")));
                }
            }
        };
        Ok(Self { datatype, operation, _own: own })
    }

    /// # Safety
    /// On every rank, `own` has `len` elements of `size` bytes and of this datatype, and `result` room for them.
    unsafe fn run(
        &self,
        ranks: &Communicator,
        own: *const u8,
        result: *mut u8,
        len: usize,
        size: usize,
    ) {
        let Self { datatype, operation, .. } = *self;
        for (start, bytes) in wire::messages(0..len * size) {
            let (count, raw) = (bytes / size as i32, ranks.mpi().as_raw());
            // SAFETY: the message is of whole elements, within both arrays.
            unsafe {
                let (own, result) = (own.add(start).cast(), result.add(start).cast());
                if (bytes as usize) < SHORT {
                    ffi::MPI_Reduce(own, result, count, datatype, operation, 0, raw);
                    ffi::MPI_Bcast(result, count, datatype, 0, raw);
                } else {
                    ffi::MPI_Allreduce(own, result, count, datatype, operation, raw);
                }
            }
        }
    }
}

/// MPI's own extremes lose a NaN or keep it, by the order of the ranks.
///
/// # Safety
/// Both are `len` elements of `T`.
unsafe extern "C" fn extreme<T: Ordered, const IS_MAX: bool>(
    other: *mut c_void,
    own: *mut c_void,
    len: *mut c_int,
    _: *mut ffi::MPI_Datatype,
) {
    // SAFETY: the caller vouches for both runs, which MPI need not have aligned.
    unsafe {
        for index in 0..*len as usize {
            let (a, place) =
                (other.cast::<T>().add(index).read_unaligned(), own.cast::<T>().add(index));
            let b = place.read_unaligned();
            place.write_unaligned(if IS_MAX { a.larger(b) } else { a.smaller(b) });
        }
    }
}
