//! The one description of the processor, from which kernels, cut-offs and block sizes follow.
//!
//! What fixes the order of a sum is no part of it, since that would change a result's bits from one
//! machine to the next. Those sizes are constants, beside the sums that they order.

pub(crate) mod cost;
mod kernels;
mod sizes;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub(crate) use kernels::{Kernels, Step};

use crate::level::VectorLevel;

/// What the processor has.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub level: VectorLevel,
    pub kernels: &'static Kernels,
    /// The bytes in each level of the data cache.
    pub caches: [usize; 3],
    pub cores: usize,
    /// The least [`cost`] that is worth a task of its own.
    pub grain: usize,
    /// The [`cost`] of compiling a step.
    pub compiling: usize,
}

impl Machine {
    /// This machine, as [`Cpu`](crate::Cpu) uses it.
    #[inline]
    pub(crate) fn host() -> &'static Self {
        static HOST: LazyLock<Machine> = LazyLock::new(|| {
            let (level, grain, compiling) = (VectorLevel::best(), cost::WAKING, cost::COMPILING);
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            Machine {
                level,
                kernels: Kernels::at(level),
                caches: caches(),
                cores,
                grain,
                compiling,
            }
        });
        &HOST
    }

    /// The same machine, with no instructions beyond `level`.
    pub(crate) fn at(&self, level: VectorLevel) -> Self {
        Self { level, kernels: Kernels::at(level), ..*self }
    }
}

/// The instructions that add several narrow products at once, where they are worth using.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(crate) struct DotProducts {
    /// Of bytes, in the vectors of AVX2 and of AVX-512.
    pub bytes: bool,
    pub wide_bytes: bool,
    /// Of `bf16`, in those of AVX-512.
    pub halves: bool,
}

#[cfg(target_arch = "x86_64")]
pub(crate) fn dot_products() -> DotProducts {
    use std::arch::is_x86_feature_detected as has;
    static HOST: LazyLock<DotProducts> = LazyLock::new(|| {
        // Only AMD's cores issue these as often as multiply-adds of `f32`.
        let is_amd = raw_cpuid::CpuId::new()
            .get_vendor_info()
            .is_some_and(|it| it.as_str() == "AuthenticAMD");
        DotProducts {
            bytes: has!("avxvnni"),
            wide_bytes: has!("avx512vnni"),
            halves: has!("avx512bf16") && is_amd,
        }
    });
    *HOST
}

/// A level that the processor does not describe is taken to be a usual one.
fn caches() -> [usize; 3] {
    #[allow(unused_mut)]
    let mut caches = [32 << 10, 1 << 20, 32 << 20];
    #[cfg(target_arch = "x86_64")]
    for cache in raw_cpuid::CpuId::new().get_cache_parameters().into_iter().flatten() {
        let line = cache.physical_line_partitions() * cache.coherency_line_size();
        let bytes = cache.associativity() * cache.sets() * line;
        if cache.cache_type() != raw_cpuid::CacheType::Instruction
            && bytes >= 8 << 10
            && let level @ 1..=3 = usize::from(cache.level())
        {
            caches[level - 1] = bytes;
        }
    }
    caches
}
