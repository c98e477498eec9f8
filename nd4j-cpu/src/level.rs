//! The vector instruction sets that kernels are compiled for, and the choice among them.

use std::fmt;
use std::sync::OnceLock;

/// A set of vector instructions that this machine is known to have.
///
/// Values come only from [`VectorLevel::available`] and [`VectorLevel::best`], so holding one
/// proves that its instructions can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorLevel(Isa);

/// The instruction sets, from narrowest to widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Isa {
    /// What the target guarantees: SSE2 on x86-64, NEON on AArch64.
    Baseline,
    /// AVX2, FMA, F16C and POPCNT.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// The above, and AVX-512 F, BW, DQ and VL.
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// The one of two or three expressions that suits a level. The wider ones exist only on x86-64.
macro_rules! by_level {
    ($level:expr; $baseline:expr, $avx2:expr $(, $avx512:expr)?) => {
        match $level.isa() {
            $crate::level::Isa::Baseline => $baseline,
            $(#[cfg(target_arch = "x86_64")]
            $crate::level::Isa::Avx512 => $avx512,)?
            #[cfg(target_arch = "x86_64")]
            _ => $avx2,
        }
    };
}
pub(crate) use by_level;

impl VectorLevel {
    /// Every level that this machine has, narrowest first.
    pub fn available() -> Vec<Self> {
        let mut levels = vec![Self(Isa::Baseline)];
        levels.extend(extensions().map(Self));
        levels
    }

    /// The level that [`Cpu`](crate::Cpu) uses: the widest that this machine has, unless the
    /// environment variable `ND4J_VECTOR_LEVEL` names another, such as `AVX2`.
    ///
    /// # Panics
    /// The variable names no level of this machine.
    #[inline]
    pub fn best() -> Self {
        static BEST: OnceLock<VectorLevel> = OnceLock::new();
        *BEST.get_or_init(Self::choose)
    }

    #[cold]
    fn choose() -> Self {
        let levels = Self::available();
        let Some(name) = std::env::var_os("ND4J_VECTOR_LEVEL") else {
            return levels[levels.len() - 1];
        };
        let names: Vec<_> = levels.iter().map(Self::to_string).collect();
        match names.iter().position(|known| name.eq_ignore_ascii_case(known)) {
            Some(position) => levels[position],
            None => panic!("ND4J_VECTOR_LEVEL is {name:?}, but this machine has only {names:?}"),
        }
    }

    #[inline]
    pub(crate) fn isa(self) -> Isa {
        self.0
    }
}

#[cfg(target_arch = "x86_64")]
fn extensions() -> impl Iterator<Item = Isa> {
    use std::arch::is_x86_feature_detected as has;
    let avx2 = has!("avx2") && has!("fma") && has!("f16c") && has!("popcnt");
    let avx512 =
        avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
    [avx2.then_some(Isa::Avx2), avx512.then_some(Isa::Avx512)].into_iter().flatten()
}

#[cfg(not(target_arch = "x86_64"))]
fn extensions() -> impl Iterator<Item = Isa> {
    std::iter::empty()
}

impl fmt::Display for VectorLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Isa::Baseline if cfg!(target_arch = "x86_64") => "SSE2",
            Isa::Baseline if cfg!(target_arch = "aarch64") => "NEON",
            Isa::Baseline => "portable",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => "AVX-512",
        })
    }
}
