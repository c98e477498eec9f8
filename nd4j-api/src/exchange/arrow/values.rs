//! A run of elements as Arrow's primitive or boolean array.

use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, PrimitiveArray, types};
use arrow_buffer::{BooleanBuffer, ScalarBuffer};
use nd4j_buffer::{Buffer, DataBuffer, DataType, Element};

use crate::backend::Storage;
use crate::untyped::{Owned, transfer};
use crate::{Error, Result};

macro_rules! primitives {
    ($($ours:ident $theirs:ident,)*) => {
        /// The values, whatever lies under the nulls included.
        pub(super) fn read(array: &dyn Array) -> Result<DataBuffer> {
            $(if let Some(array) = array.as_primitive_opt::<types::$theirs>() {
                return Ok(Buffer::from_owner(array.values().clone()).into());
            })*
            let bits = array.as_boolean_opt().ok_or_else(|| {
                Error::argument("arrow", format!("no array holds Arrow's {}", array.data_type()))
            })?;
            unpack(bits.values())
        }

        /// The elements of a row-major array on the host.
        pub(super) fn write(run: &Owned) -> Result<ArrayRef> {
            Ok(match run.input().dtype() {
                $(DataType::$ours => Arc::new(PrimitiveArray::<types::$theirs>::new(share(run), None)),)*
                DataType::Bool => Arc::new(BooleanArray::new(elements::<bool>(run).into(), None)),
                other => return Err(Error::argument("arrow", format!("Arrow has no type for {other}"))),
            })
        }
    };
}

primitives! {
    I8 Int8Type, I16 Int16Type, I32 Int32Type, I64 Int64Type,
    U8 UInt8Type, U16 UInt16Type, U32 UInt32Type, U64 UInt64Type,
    F16 Float16Type, F32 Float32Type, F64 Float64Type,
}

pub(super) fn unpack(bits: &BooleanBuffer) -> Result<DataBuffer> {
    Ok(Buffer::from_fn(bits.len(), |index| bits.value(index))?.into())
}

fn elements<T: Element>(run: &Owned) -> &[T] {
    transfer::host_slice(run.input()).expect("the elements are packed on the host")
}

fn share<T: Element + arrow_buffer::ArrowNativeType>(run: &Owned) -> ScalarBuffer<T> {
    let Storage::Host(block) = run.storage() else { unreachable!("the backend is a host's") };
    let elements = elements::<T>(run);
    let (first, owner) = (NonNull::from(elements).cast(), Arc::new(block.clone()));
    // SAFETY: the block keeps the elements, and while it is shared no array writes them.
    unsafe { arrow_buffer::Buffer::from_custom_allocation(first, size_of_val(elements), owner) }
        .into()
}
