//! Describing our memory to a consumer.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use super::{Abi, ManagedTensor, abi};
use crate::backend::Engine;
use crate::untyped::{Graph, Owned};
use crate::{Error, Result};

/// What the library that gets a tensor can take. Anything else is copied for it.
///
/// ```
/// use nd4j_api::exchange::dlpack::{Abi, Consumer};
///
/// // It ignores the read-only flag, and aborts on negative strides.
/// let pytorch = Consumer::new(Abi::Versioned).require_writable().require_compact();
/// let jax = Consumer::new(Abi::Legacy).require_compact();
/// # assert_ne!(pytorch, jax);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Consumer {
    abi: Abi,
    writes: bool,
    is_compact: bool,
    /// Whether a copy is demanded or forbidden.
    pub(in crate::exchange) copy: Option<bool>,
}

impl Consumer {
    /// One that takes any strides, and heeds the read-only flag if `abi` has it.
    pub fn new(abi: Abi) -> Self {
        Self { abi, writes: abi == Abi::Legacy, is_compact: false, copy: None }
    }

    /// It may write, whatever the flag says.
    pub fn require_writable(self) -> Self {
        Self { writes: true, ..self }
    }

    /// It takes axes in any order, but no gaps and no negative strides.
    pub fn require_compact(self) -> Self {
        Self { is_compact: true, ..self }
    }

    /// It would rather have an error than a copy.
    pub fn forbid_copies(self) -> Self {
        Self { copy: Some(false), ..self }
    }
}

/// What a tensor's deleter frees.
#[repr(C)]
struct Exported<H> {
    /// First, so that its address is the allocation's.
    head: H,
    _shape_and_strides: Vec<i64>,
    _elements: Owned,
}

/// # Safety
/// `owned` is on the host. If `is_writable`, no array reads its memory but under the rules for foreign memory.
pub(in crate::exchange) unsafe fn export(
    engine: &dyn Engine,
    mut owned: Owned,
    is_writable: bool,
    consumer: Consumer,
) -> Result<ManagedTensor> {
    let layout = owned.layout();
    let descends = layout.axes().any(|(len, stride)| len > 1 && stride < 0);
    let obstacle = match () {
        _ if layout.is_empty() => None,
        _ if consumer.writes && !is_writable => {
            Some("the memory is read-only or shared with a clone, and the consumer may write")
        }
        _ if consumer.is_compact && (descends || layout.span().len() > layout.len()) => {
            Some("the strides are negative or leave gaps, which the consumer may not take")
        }
        _ => None,
    };
    let mut flags = if is_writable { 0 } else { abi::READ_ONLY };
    match (obstacle, consumer.copy) {
        (Some(why), Some(false)) => {
            return Err(Error::argument("export", format!("a copy is needed: {why}")));
        }
        (Some(_), _) | (_, Some(true)) => {
            (owned, flags) = (Graph::from(owned.input()).eval_row_major(engine)?, abi::IS_COPIED);
        }
        _ => {}
    }

    let (dtype, layout) = (owned.input().dtype(), owned.layout());
    // A stride that is never taken could still be refused for its sign.
    let stride = |(len, stride): (usize, isize)| match len > 1 && !layout.is_empty() {
        true => stride as i64,
        false => stride.abs() as i64,
    };
    let lengths = layout.shape().iter().map(|&len| len as i64);
    let mut numbers: Vec<_> = lengths.chain(layout.axes().map(stride)).collect();
    let first = owned.input().host_base().wrapping_add(layout.offset().wrapping_mul(dtype.size()));
    let ((code, bits), shape) = (abi::code_of(dtype), numbers.as_mut_ptr());
    let tensor = abi::Tensor {
        data: if layout.is_empty() { ptr::null_mut() } else { first.cast() },
        device_type: abi::CPU,
        device_id: 0,
        rank: layout.rank() as i32,
        code,
        bits,
        lanes: 1,
        shape,
        strides: shape.wrapping_add(layout.rank()),
        byte_offset: 0,
    };
    let (context, version) = (ptr::null_mut(), abi::VERSION);
    let pointer = match consumer.abi {
        Abi::Versioned => {
            let head = abi::Versioned { version, context, deleter: Some(delete), flags, tensor };
            leak(head, numbers, owned)
        }
        Abi::Legacy => leak(abi::Legacy { tensor, context, deleter: Some(delete) }, numbers, owned),
    };
    Ok(ManagedTensor { pointer, abi: consumer.abi })
}

fn leak<H>(head: H, numbers: Vec<i64>, elements: Owned) -> NonNull<c_void> {
    let exported = Exported { head, _shape_and_strides: numbers, _elements: elements };
    NonNull::from(Box::leak(Box::new(exported))).cast()
}

/// # Safety
/// `head` came from [`leak`], and is not used again.
unsafe extern "C" fn delete<H>(head: *mut H) {
    // SAFETY: it is the address of the box.
    drop(unsafe { Box::from_raw(head.cast::<Exported<H>>()) });
}
