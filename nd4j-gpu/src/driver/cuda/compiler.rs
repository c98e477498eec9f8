//! NVRTC, and the choice of a version and a target that a GPU and its driver can load.

use std::ffi::{CString, c_int};
use std::ptr::{null, null_mut};

use super::failure;
use super::library::{Handle, Nvrtc};
use crate::Api;
use crate::error::{GpuError, GpuResult};

/// A major and a minor number: of CUDA, or of a compute capability.
pub(super) type Version = (c_int, c_int);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Target {
    /// Machine code, for the GPUs of one generation from this one on.
    Cubin(c_int),
    /// Text that the driver compiles, for any GPU from this one on.
    Ptx(c_int),
}

#[derive(Clone, Copy)]
pub(crate) struct Compiler {
    nvrtc: Nvrtc,
    pub(super) version: Version,
    pub(super) target: Target,
}

/// The best of the `listed` architectures, such as 86, or why none will do.
fn target(
    nvrtc: Version,
    listed: &[c_int],
    driver: Version,
    gpu: Version,
) -> Result<Target, &'static str> {
    let usable = listed.iter().copied().filter(|arch| (arch / 10, arch % 10) <= gpu);
    match usable.max().ok_or("no longer compiles for so old a GPU")? {
        // A driver loads the machine code of any NVRTC of its own major version, but never a later one's PTX.
        arch if arch / 10 == gpu.0 && nvrtc.0 <= driver.0 => Ok(Target::Cubin(arch)),
        arch if nvrtc <= driver => Ok(Target::Ptx(arch)),
        _ => Err("is newer than the driver"),
    }
}

impl Compiler {
    /// The installed NVRTC that suits a driver and a GPU best.
    pub(super) fn find(driver: Version, gpu: Version) -> GpuResult<Self> {
        let (mut suitable, mut reasons) = (Vec::new(), Vec::new());
        for nvrtc in Nvrtc::installed() {
            let (mut version, mut count) = ((0, 0), 0);
            // SAFETY: each call fills the room that it is given. One that fails leaves zeros, which suit nothing.
            let listed = unsafe {
                (nvrtc.nvrtcVersion)(&mut version.0, &mut version.1);
                (nvrtc.nvrtcGetNumSupportedArchs)(&mut count);
                let mut listed = vec![0; count as usize];
                (nvrtc.nvrtcGetSupportedArchs)(listed.as_mut_ptr());
                listed
            };
            match target(version, &listed, driver, gpu) {
                Ok(target) => suitable.push(Self { nvrtc, version, target }),
                Err(why) => reasons.push(format!("NVRTC {}.{} {why}", version.0, version.1)),
            }
        }
        let best = suitable.into_iter().min_by_key(|it| matches!(it.target, Target::Ptx(_)));
        best.ok_or_else(|| match reasons.is_empty() {
            true => GpuError::NoDriver { api: Api::Cuda, library: "NVRTC 12 or 13 (libnvrtc)" },
            false => incompatible(driver, gpu, reasons.join(", and ")),
        })
    }

    /// One for an H100, which needs no GPU.
    pub(crate) fn for_checks() -> GpuResult<Self> {
        Self::find((c_int::MAX, 0), (9, 0))
    }

    /// What `cuModuleLoadData` takes. PTX ends with a zero.
    pub(crate) fn compile(&self, source: &str) -> GpuResult<Vec<u8>> {
        let nvrtc = &self.nvrtc;
        let (arch, size, copy) = match self.target {
            Target::Cubin(arch) => {
                (format!("sm_{arch}"), nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
            }
            Target::Ptx(arch) => {
                (format!("compute_{arch}"), nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX)
            }
        };
        let [source, arch] = [source.into(), format!("--gpu-architecture={arch}")]
            .map(|text| CString::new(text).expect("generated text has no zero"));
        // A fused multiply-add would round otherwise than the same steps on the host.
        let (options, mut program) = ([arch.as_ptr(), c"--fmad=false".as_ptr()], null_mut());
        // SAFETY: the texts outlive the calls, each output gets the room that NVRTC asks for, and the program is
        // destroyed once. NVRTC refuses the null program that a failed creation leaves.
        unsafe {
            (nvrtc.nvrtcCreateProgram)(&mut program, source.as_ptr(), null(), 0, null(), null());
            let read =
                |size: unsafe extern "C" fn(Handle, *mut usize) -> c_int,
                 copy: unsafe extern "C" fn(Handle, *mut u8) -> c_int| {
                    let mut len = 0;
                    size(program, &mut len);
                    let mut bytes = vec![0; len];
                    (len > 0 && copy(program, bytes.as_mut_ptr()) == 0).then_some(bytes)
                };
            let status =
                (nvrtc.nvrtcCompileProgram)(program, options.len() as c_int, options.as_ptr());
            let image = (status == 0).then(|| read(size, copy)).flatten().ok_or_else(|| {
                let log = read(nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog)
                    .unwrap_or_default();
                failure(
                    "to compile a kernel",
                    format!(
                        "status {status}: {}",
                        String::from_utf8_lossy(&log).trim_end_matches('\0')
                    ),
                )
            });
            (nvrtc.nvrtcDestroyProgram)(&mut program);
            image
        }
    }
}

pub(super) fn incompatible(driver: Version, gpu: Version, reason: String) -> GpuError {
    let [driver, capability] = [driver, gpu].map(|(major, minor)| format!("{major}.{minor}"));
    GpuError::Incompatible { driver, capability, reason }
}

#[cfg(test)]
mod tests {
    use super::Target::{Cubin, Ptx};
    use super::*;

    #[test]
    fn the_target_follows_nvidias_rules_of_compatibility() {
        let listed = [75, 80, 86, 90, 100];
        let cases = [
            ((12, 8), (9, 0), Ok(Cubin(90))),
            ((12, 2), (9, 0), Ok(Cubin(90))),
            ((13, 0), (8, 9), Ok(Cubin(86))),
            ((13, 0), (12, 0), Ok(Ptx(100))),
            ((12, 4), (12, 0), Err("is newer than the driver")),
            ((11, 8), (8, 0), Err("is newer than the driver")),
            ((12, 8), (7, 0), Err("no longer compiles for so old a GPU")),
        ];
        for (driver, gpu, expected) in cases {
            assert_eq!(target((12, 8), &listed, driver, gpu), expected, "{driver:?} {gpu:?}");
        }
    }
}
