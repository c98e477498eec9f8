//! The functions of NVIDIA's three libraries that we call, found at run time.
//!
//! They are the same in CUDA 12 and 13. Declaring them here leaves a program free to link `cudarc`, or any other
//! binding, in its own way.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

pub(super) type Handle = *mut c_void;

macro_rules! libraries {
    ($($name:ident [$($unix:literal),*] [$($windows:literal),*] { $($function:ident($($type:ty),*);)* })*) => {$(
        /// Each function returns a status, which is 0 for success.
        #[derive(Clone, Copy)]
        #[allow(non_snake_case, clippy::type_complexity)]
        pub(super) struct $name {
            $(pub(super) $function: unsafe extern "C" fn($($type),*) -> c_int,)*
        }

        impl $name {
            /// Each version that is installed and has every function, newest first. They stay loaded.
            pub(super) fn installed() -> impl Iterator<Item = Self> {
                let files: &[&str] = if cfg!(windows) { &[$($windows),*] } else { &[$($unix),*] };
                // SAFETY: these are NVIDIA's own libraries, and the types are those of their headers.
                files.iter().filter_map(|&file| unsafe {
                    let library = Box::leak(Box::new(Library::new(file).ok()?));
                    Some(Self { $($function: *library.get(stringify!($function)).ok()?,)* })
                })
            }
        }
    )*};
}

libraries! {
    Cu ["libcuda.so.1"] ["nvcuda.dll"] {
        cuInit(c_uint);
        cuGetErrorName(c_int, *mut *const c_char);
        cuDriverGetVersion(*mut c_int);
        cuDeviceGetCount(*mut c_int);
        cuDeviceGet(*mut c_int, c_int);
        cuDeviceGetName(*mut c_char, c_int, c_int);
        cuDeviceGetAttribute(*mut c_int, c_int, c_int);
        cuDeviceTotalMem_v2(*mut usize, c_int);
        cuDevicePrimaryCtxRetain(*mut Handle, c_int);
        cuDevicePrimaryCtxRelease_v2(c_int);
        cuCtxSetCurrent(Handle);
        cuMemAlloc_v2(*mut u64, usize);
        cuMemFree_v2(u64);
        cuMemcpyHtoD_v2(u64, *const u8, usize);
        cuMemcpyDtoH_v2(*mut u8, u64, usize);
        cuStreamSynchronize(Handle);
        cuModuleLoadData(*mut Handle, *const u8);
        cuModuleUnload(Handle);
        cuModuleGetFunction(*mut Handle, Handle, *const c_char);
        cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut Handle, *mut Handle);
    }
    Nvrtc ["libnvrtc.so.13", "libnvrtc.so.12"] ["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"] {
        nvrtcVersion(*mut c_int, *mut c_int);
        nvrtcGetNumSupportedArchs(*mut c_int);
        nvrtcGetSupportedArchs(*mut c_int);
        nvrtcCreateProgram(*mut Handle, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char);
        nvrtcCompileProgram(Handle, c_int, *const *const c_char);
        nvrtcGetProgramLogSize(Handle, *mut usize);
        nvrtcGetProgramLog(Handle, *mut u8);
        nvrtcGetCUBINSize(Handle, *mut usize);
        nvrtcGetCUBIN(Handle, *mut u8);
        nvrtcGetPTXSize(Handle, *mut usize);
        nvrtcGetPTX(Handle, *mut u8);
        nvrtcDestroyProgram(*mut Handle);
    }
    Cublas ["libcublas.so.13", "libcublas.so.12"] ["cublas64_13.dll", "cublas64_12.dll"] {
        cublasCreate_v2(*mut Handle);
        cublasDestroy_v2(Handle);
        cublasGemmStridedBatchedEx(
            Handle, c_int, c_int, c_int, c_int, c_int,
            *const c_void, Handle, c_int, c_int, i64, Handle, c_int, c_int, i64,
            *const c_void, Handle, c_int, c_int, i64, c_int, c_int, c_int
        );
    }
}
