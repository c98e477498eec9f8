//! DLPack's structures and codes.

use std::ffi::c_void;

use nd4j_buffer::DataType;

/// The major and the minor version. Only the first changes the structures.
pub(in crate::exchange) const VERSION: [u32; 2] = [1, 3];

pub(in crate::exchange) const CPU: i32 = 1;
/// The CPU, and the pinned host memory of CUDA and ROCm.
pub(super) const HOST_DEVICES: [i32; 3] = [CPU, 3, 11];

pub(super) const READ_ONLY: u64 = 1;
pub(super) const IS_COPIED: u64 = 2;

#[repr(C)]
pub(super) struct Tensor {
    pub(super) data: *mut c_void,
    pub(super) device_type: i32,
    pub(super) device_id: i32,
    pub(super) rank: i32,
    pub(super) code: u8,
    pub(super) bits: u8,
    pub(super) lanes: u16,
    pub(super) shape: *mut i64,
    /// In elements. Before version 1.2, null means row-major.
    pub(super) strides: *mut i64,
    pub(super) byte_offset: u64,
}

#[repr(C)]
pub(super) struct Legacy {
    pub(super) tensor: Tensor,
    pub(super) context: *mut c_void,
    pub(super) deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

#[repr(C)]
pub(super) struct Versioned {
    pub(super) version: [u32; 2],
    pub(super) context: *mut c_void,
    pub(super) deleter: Option<unsafe extern "C" fn(*mut Self)>,
    pub(super) flags: u64,
    pub(super) tensor: Tensor,
}

/// The type's code and its size in bits.
pub(super) fn code_of(dtype: DataType) -> (u8, u8) {
    let code = match dtype {
        DataType::Bool => 6,
        DataType::BF16 => 4,
        _ if dtype.is_complex() => 5,
        _ if dtype.is_float() => 2,
        _ if dtype.is_signed() => 0,
        _ => 1,
    };
    (code, (8 * dtype.size()) as u8)
}
