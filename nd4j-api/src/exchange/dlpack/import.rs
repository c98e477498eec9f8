//! Reading a producer's description of its memory.

use std::ffi::c_void;
use std::ptr::NonNull;

use nd4j_buffer::{Access, DataType};

use super::{Abi, ManagedTensor, abi};
use crate::args::PerAxis;
use crate::backend::Engine;
use crate::exchange::foreign::{Elements, Foreign, adopt};
use crate::untyped::{Graph, Owned};
use crate::{Error, MAX_RANK, Result};

pub(super) fn import(engine: &dyn Engine, tensor: ManagedTensor, access: Access) -> Result<Owned> {
    let mut lists = None;
    // SAFETY: the tensor is valid, and keeps its elements until it is dropped.
    let (foreign, forbidden) = unsafe { describe(tensor.pointer, tensor.abi, &mut lists)? };
    let check = |why: Option<&str>| match why.filter(|_| access == Access::ReadWrite) {
        Some(why) => Err(refusal(format!("writes cannot reach the tensor: {why}"))),
        None => Ok(()),
    };
    check(forbidden)?;
    // SAFETY: as above.
    match unsafe { foreign.elements(engine)? } {
        Elements::Copied(copy, why) => check(why).map(|()| copy),
        Elements::InPlace(elements) if elements.layout().may_overlap() => {
            check(Some("its elements may overlap"))?;
            Graph::from(&elements).eval(engine)
        }
        // SAFETY: the tensor allows `access`, and `from_raw` had the other promises made.
        Elements::InPlace(elements) => unsafe { adopt(&elements, access, tensor) },
    }
}

/// A shape, and strides in bytes.
pub(in crate::exchange) type Lists = (PerAxis<usize>, Option<PerAxis<isize>>);

/// The elements of a tensor, and why they may not be written.
///
/// # Safety
/// `pointer` is to a valid structure of this `abi`.
pub(in crate::exchange) unsafe fn describe(
    pointer: NonNull<c_void>,
    abi: Abi,
    lists: &mut Option<Lists>,
) -> Result<(Foreign<'_>, Option<&'static str>)> {
    // SAFETY: the caller vouches for the structure, of which only the version is read until it is known.
    let (tensor, forbidden) = unsafe {
        match abi {
            Abi::Legacy => {
                let why = "the legacy structure does not say that it may be written";
                (&pointer.cast::<abi::Legacy>().as_ref().tensor, Some(why))
            }
            Abi::Versioned => {
                let [major, minor] = pointer.cast::<[u32; 2]>().read();
                if major != abi::VERSION[0] {
                    return Err(refusal(format!("DLPack {major}.{minor} is not version 1")));
                }
                let abi::Versioned { flags, tensor, .. } = pointer.cast().as_ref();
                (tensor, (flags & abi::READ_ONLY != 0).then_some("it is read-only"))
            }
        }
    };
    let abi::Tensor { device_type, rank, code, bits, lanes, byte_offset, .. } = *tensor;
    if !abi::HOST_DEVICES.contains(&device_type) {
        let text = format!("the tensor is on a device of type {device_type}: move it to the CPU");
        return Err(refusal(text));
    }
    let dtype = DataType::ALL.iter().find(|&&it| lanes == 1 && abi::code_of(it) == (code, bits));
    let &dtype = dtype.ok_or_else(|| {
        refusal(format!("no element type has the code {code}, {bits} bits and {lanes} lanes"))
    })?;
    let rank = usize::try_from(rank).ok().filter(|&rank| rank <= MAX_RANK);
    let rank =
        rank.ok_or_else(|| refusal(format!("rank {} is not from 0 to {MAX_RANK}", tensor.rank)))?;
    // SAFETY: a list that is there has a number for each axis.
    let list =
        |it: *mut i64| (!it.is_null()).then(|| unsafe { std::slice::from_raw_parts(it, rank) });
    let lengths = list(tensor.shape).or((rank == 0).then_some(&[]));
    let lengths = lengths.ok_or_else(|| refusal("the address of the shape is null".into()))?;
    let shape: Result<PerAxis<usize>, _> = lengths.iter().map(|&len| len.try_into()).collect();
    let shape = shape.map_err(|_| refusal(format!("{lengths:?} is not a shape")))?;
    // One that saturates is refused with the layout, unless it is never taken.
    let in_bytes = |&stride: &i64| {
        isize::try_from(stride).unwrap_or(isize::MAX).saturating_mul(dtype.size() as isize)
    };
    let strides = list(tensor.strides).map(|strides| strides.iter().map(in_bytes).collect());
    let data = tensor.data.cast::<u8>();
    let first = if data.is_null() { data } else { data.wrapping_add(byte_offset as usize) };
    let (shape, strides) = lists.insert((shape, strides));
    Ok((Foreign { first, dtype, shape, strides: strides.as_deref(), swapped: false }, forbidden))
}

fn refusal(text: String) -> Error {
    Error::argument("from_dlpack", text)
}
