//! The CUDA driver's own logic, on the real NVRTC and stand-ins for the other two libraries.
//!
//! Their memory is the host's. They launch no kernel, and multiply by cuBLAS's documented rules.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr::{with_exposed_provenance_mut, write_bytes};

use nd4j_cpu::prelude::*;

use super::compiler::{Compiler, Target, Version};
use super::library::{Cu, Cublas, Handle};
use crate::{Gpu, GpuError};

#[derive(Default)]
struct Machine {
    driver: Version,
    gpu: Version,
    /// What loading a module and multiplying answer.
    statuses: [c_int; 2],
    blocks: HashMap<u64, Vec<u8>>,
    /// The first bytes of each image.
    loaded: Vec<[u8; 4]>,
    /// Contexts, modules and handles that are held.
    held: isize,
    launches: usize,
    products: usize,
}

thread_local! {
    static MACHINE: RefCell<Machine> = RefCell::default();
}

macro_rules! stand_in {
    ($library:ident |$machine:ident| { $($function:ident($($arg:tt: $type:ty),*) $body:block)* }) => {
        $library {$($function: {
            #[allow(unused_unsafe, unused_variables)]
            unsafe extern "C" fn call($($arg: $type),*) -> c_int {
                // SAFETY: the caller keeps to the real function's contract.
                MACHINE.with_borrow_mut(|$machine| unsafe { Status::code($body) })
            }
            call
        },)*}
    };
}

trait Status {
    fn code(self) -> c_int;
}

impl Status for () {
    fn code(self) -> c_int {
        0
    }
}

impl Status for c_int {
    fn code(self) -> c_int {
        self
    }
}

const CU: Cu = stand_in!(Cu |it| {
    cuInit(_: c_uint) {}
    cuGetErrorName(_: c_int, name: *mut *const c_char) { *name = c"CUDA_ERROR_NO_BINARY_FOR_GPU".as_ptr() }
    cuDriverGetVersion(version: *mut c_int) { *version = 1000 * it.driver.0 + 10 * it.driver.1 }
    cuDeviceGetCount(count: *mut c_int) { *count = 1 }
    cuDeviceGet(_: *mut c_int, _: c_int) {}
    cuDeviceGetName(name: *mut c_char, _: c_int, _: c_int) { write_bytes(name, b'G', 3) }
    cuDeviceGetAttribute(value: *mut c_int, which: c_int, _: c_int) { *value = [it.gpu.0, it.gpu.1][which as usize - 75] }
    cuDeviceTotalMem_v2(bytes: *mut usize, _: c_int) { *bytes = 1 << 30 }
    cuDevicePrimaryCtxRetain(_: *mut Handle, _: c_int) { it.held += 1 }
    cuDevicePrimaryCtxRelease_v2(_: c_int) { it.held -= 1 }
    cuCtxSetCurrent(_: Handle) {}
    cuMemAlloc_v2(block: *mut u64, len: usize) {
        let mut bytes = vec![0xff; len];
        *block = bytes.as_mut_ptr().expose_provenance() as u64;
        it.blocks.insert(*block, bytes);
    }
    cuMemFree_v2(block: u64) { drop(it.blocks.remove(&block).unwrap()) }
    cuMemcpyHtoD_v2(to: u64, from: *const u8, len: usize) { from.copy_to(with_exposed_provenance_mut(to as usize), len) }
    cuMemcpyDtoH_v2(to: *mut u8, from: u64, len: usize) { to.copy_from(with_exposed_provenance_mut(from as usize), len) }
    cuStreamSynchronize(_: Handle) {}
    cuModuleLoadData(_: *mut Handle, image: *const u8) {
        it.loaded.push(*image.cast());
        it.held += isize::from(it.statuses[0] == 0);
        it.statuses[0]
    }
    cuModuleUnload(_: Handle) { it.held -= 1 }
    cuModuleGetFunction(_: *mut Handle, _: Handle, _: *const c_char) {}
    cuLaunchKernel(
        _: Handle, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: c_uint, _: Handle, _: *mut Handle, _: *mut Handle
    ) { it.launches += 1 }
});

const CUBLAS: Cublas = stand_in!(Cublas |it| {
    cublasCreate_v2(_: *mut Handle) { it.held += 1 }
    cublasDestroy_v2(_: Handle) { it.held -= 1 }
    cublasGemmStridedBatchedEx(
        _: Handle, turn_a: c_int, turn_b: c_int, m: c_int, n: c_int, k: c_int,
        alpha: *const c_void, a: Handle, a_type: c_int, lda: c_int, a_step: i64, b: Handle, b_type: c_int, ldb: c_int, b_step: i64,
        beta: *const c_void, c: Handle, c_type: c_int, ldc: c_int, c_step: i64, batch: c_int, compute: c_int, _: c_int
    ) {
        assert!(lda >= [m, k][turn_a as usize] && ldb >= [k, n][turn_b as usize] && ldc >= m);
        assert_eq!((a_type, compute), (b_type, if let 1 | 5 = c_type { 70 } else { 68 }));
        assert_eq!([alpha, beta].map(|it| read(it.cast_mut(), c_type, 0)), [1.0.into(), 0.0.into()]);
        let at = |turn, row: c_int, column: c_int, leading| i64::from(if turn == 0 { row + column * leading } else { column + row * leading });
        for index in (0..batch * m * n).filter(|_| it.statuses[1] == 0) {
            let (which, i, j) = (i64::from(index / (m * n)), index / n % m, index % n);
            let term = |l| read(a, a_type, which * a_step + at(turn_a, i, l, lda)) * read(b, b_type, which * b_step + at(turn_b, l, j, ldb));
            let (sum, place): (Complex64, _) = ((0..k).map(term).sum(), (which * c_step + at(0, i, j, ldc)) as usize);
            nd4j_api::with_element!(dtype_of(c_type), T => c.cast::<T>().add(place).write_unaligned(sum.cast()));
        }
        it.products += 1;
        it.statuses[1]
    }
});

fn dtype_of(code: c_int) -> DataType {
    use DataType::*;
    [(0, F32), (1, F64), (2, F16), (4, Complex32), (5, Complex64), (14, BF16)]
        .iter()
        .find(|it| it.0 == code)
        .unwrap()
        .1
}

unsafe fn read(base: Handle, code: c_int, index: i64) -> Complex64 {
    // SAFETY: the caller names an element.
    nd4j_api::with_element!(dtype_of(code), T => unsafe { base.cast::<T>().offset(index as isize).read_unaligned() }.cast())
}

/// The version of the newest NVRTC, if there is one.
fn nvrtc() -> Option<Version> {
    let skip = |_: &_| {
        println!(
            "skipped: the CUDA driver's tests: pip install nvidia-cuda-nvrtc, and put its lib folder on LD_LIBRARY_PATH"
        )
    };
    Some(Compiler::for_checks().inspect_err(skip).ok()?.version)
}

fn open(driver: Version, gpu: Version, statuses: [c_int; 2]) -> Result<Gpu, GpuError> {
    MACHINE.set(Machine { driver, gpu, statuses, ..Machine::default() });
    let (driver, properties) = super::connect(CU, [CUBLAS].into_iter(), 0)?;
    Ok(Gpu::from_driver(driver, properties, 0, None))
}

#[test]
fn opening_loads_machine_code_if_it_can_and_gives_everything_back() -> Result<()> {
    let Some((major, _)) = nvrtc() else { return Ok(()) };
    for (driver, gpu, start) in [((major, 0), (9, 0), b"\x7fELF"), ((99, 0), (99, 0), b"//\n/")] {
        let gpu = open(driver, gpu, [0, 0])?;
        assert_eq!((gpu.name(), gpu.from_vec(2, vec![1, 2])?.to_vec()), ("GGG", vec![1, 2]));
        drop(gpu);
        MACHINE.with_borrow(|it| {
            assert_eq!(
                (&it.loaded[..], it.launches, it.held, it.blocks.len()),
                (&[*start][..], 1, 0, 0)
            )
        });
    }
    Ok(())
}

#[test]
fn what_cannot_work_fails_at_once_with_the_versions() {
    let Some((major, minor)) = nvrtc() else { return };
    for (driver, gpu, status, why) in [
        ((11, 4), (8, 0), 0, "newer than the driver"),
        ((99, 1), (3, 5), 0, "so old a GPU"),
        ((99, 1), (9, 0), 209, "NO_BINARY"),
    ] {
        let text = open(driver, gpu, [status, 0]).unwrap_err().to_string();
        let versions = [
            format!("CUDA {}.{}", driver.0, driver.1),
            format!("capability {}.{}", gpu.0, gpu.1),
            format!("NVRTC {major}.{minor}"),
        ];
        assert!(text.contains(why) && versions.iter().all(|it| text.contains(it)), "{text}");
        assert_eq!(MACHINE.with_borrow(|it| it.held), 0);
    }
}

#[test]
fn products_reach_cublas_with_any_batch_axes() -> Result<()> {
    fn check<T: Number>(gpu: &Gpu) -> Result<()> {
        let numbers = |shape: &[usize]| {
            Array::from_fn(shape, |at| {
                Complex64::new(at.iter().fold(1, |sum, it| (3 * sum + it) % 7) as f64, at[1] as f64)
                    .cast::<T>()
            })
        };
        let (a, b) = (numbers(&[2, 4, 3, 5])?, numbers(&[2, 6, 3, 5])?);
        // Heads that are split by views, as in attention.
        fn scores<T: Number, B: Backend>(a: NdArray<T, B>, b: NdArray<T, B>) -> Result<Vec<T>> {
            Ok(a.permute([0, 2, 1, 3])?.matmul(&b.permute([0, 2, 3, 1])?)?.to_vec())
        }
        let before = MACHINE.with_borrow(|it| it.products);
        assert_eq!(scores(a.to_backend(gpu)?, b.to_backend(gpu)?)?, scores(a, b)?);
        assert_eq!(MACHINE.with_borrow(|it| it.products), before + 2);
        Ok(())
    }
    let Some(version) = nvrtc() else { return Ok(()) };
    let gpu = open(version, (9, 0), [0, 0])?;
    [check::<f32>, check::<f64>, check::<Complex32>, check::<Complex64>]
        .iter()
        .try_for_each(|check| check(&gpu))?;
    let a = array![[1.0, 2.0], [3.0, 300.0]];
    let (halves, brains) = (a.cast::<f16>().to_backend(&gpu)?, a.cast::<bf16>().to_backend(&gpu)?);
    let expected = a.matmul(&a.t())?.cast::<f32>().to_vec();
    assert_eq!(halves.matmul_widening::<f32>(&halves.t())?.to_vec(), expected);
    assert_eq!(brains.matmul_widening::<f32>(&brains.t())?.to_vec(), expected);
    assert_eq!(gpu.stats().compilations, 0);
    Ok(())
}

#[test]
fn a_product_that_cublas_does_not_support_goes_to_our_kernel() -> Result<()> {
    let Some(version) = nvrtc() else { return Ok(()) };
    for (status, launches) in [(15, Some(2)), (13, None)] {
        let a = open(version, (9, 0), [0, status])?.from_vec([2, 2], vec![1.0_f32; 4])?;
        assert_eq!(a.matmul(&a).ok().map(|_| MACHINE.with_borrow(|it| it.launches)), launches);
    }
    Ok(())
}

#[test]
fn a_map_loads_all_its_elements_before_it_uses_any() -> Result<()> {
    let Some(version) = nvrtc() else { return Ok(()) };
    let gpu = open(version, (9, 0), [0, 0])?;
    drop(gpu.from_vec([2, 3], vec![1.0_f32; 6])? + gpu.from_vec(3, vec![1.0; 3])?);
    let mut compiler = Compiler::for_checks()?;
    compiler.target = Target::Ptx(90);
    let kernel = gpu.device().kernels.keys().next().unwrap().clone();
    assert!(matches!(kernel, crate::source::Kernel::Map { rank: 2, .. }));
    let ptx =
        String::from_utf8(compiler.compile(&kernel.source(crate::driver::Dialect::CUDA).text)?)
            .unwrap();
    let (before, after) = ptx.split_once("add.rn.f32").unwrap();
    assert!(before.matches("ld.global").count() >= 8 && !after.contains("ld.global"), "{ptx}");
    Ok(())
}
