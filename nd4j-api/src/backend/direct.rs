//! A host backend's consent to being bypassed, where a plan would cost more than the work.

use nd4j_buffer::DataType;

use super::kernel::Kernel;
use super::{Input, MapOp, Program, ReduceOp};

/// A host backend's consent to being bypassed for tiny arrays, with the kernels to call instead.
///
/// Each function that finds a kernel is told how many elements it would be given. It answers `None`
/// where the backend would rather have a plan, to share among threads for example.
#[derive(Clone, Copy, Debug)]
pub struct Direct {
    pub(crate) limit: usize,
    pub(crate) map: fn(MapOp, DataType, usize) -> Option<Kernel>,
    pub(crate) cast: fn(DataType, DataType, usize) -> Option<Kernel>,
    pub(crate) reduce: fn(ReduceOp, DataType, usize) -> Option<Kernel>,
    pub(crate) dot: fn(DataType, usize) -> Option<Kernel>,
    pub(crate) product: Option<ProductKernel>,
    pub(crate) program: Option<ProgramKernel>,
}

/// Writes `len` results of a program to `out`, or answers `false` and writes nothing.
///
/// # Safety
/// The inputs are the program's, on the host. Each has one element, or else `len` that follow each other
/// without gaps. `out` is aligned and writable for `len` results, at least one, and each input is those
/// very elements or is apart from them.
pub type ProgramKernel =
    unsafe fn(len: usize, out: *mut u8, &Program, inputs: &[Input<'_>]) -> bool;

/// Writes the row-major product of an `[m, k]` matrix and a `[k, n]` one to `out`, or answers `false`
/// and writes nothing.
///
/// # Safety
/// The matrices are on the host, are of one type, and are not empty. `out` is aligned and writable for
/// `m * n` elements of that type, and overlaps neither.
pub type ProductKernel = unsafe fn(out: *mut u8, a: &Input<'_>, b: &Input<'_>) -> bool;

impl Direct {
    /// Arrays of up to `limit` elements may be copied and filled without the backend, and have their
    /// expressions run step by step. The shortest sums, differences, products and quotients become loops inlined in the caller.
    #[must_use]
    pub const fn new(limit: usize) -> Self {
        Self {
            limit,
            map: |_, _, _| None,
            cast: |_, _, _| None,
            reduce: |_, _, _| None,
            dot: |_, _| None,
            product: None,
            program: None,
        }
    }

    /// Elementwise operations may call the kernels that `find` gives for an operand type.
    ///
    /// # Safety
    /// Each is a [`Kernel`] for that operation and type, and writes all its results.
    #[must_use]
    pub const unsafe fn with_map(self, find: fn(MapOp, DataType, usize) -> Option<Kernel>) -> Self {
        Self { map: find, ..self }
    }

    /// Casts may call the kernels that `find` gives, from its first type to its second.
    ///
    /// # Safety
    /// Each is a [`Kernel`] for those types, and writes all its results.
    #[must_use]
    pub const unsafe fn with_cast(
        self,
        find: fn(DataType, DataType, usize) -> Option<Kernel>,
    ) -> Self {
        Self { cast: find, ..self }
    }

    /// Reductions may call the kernels that `find` gives for an operand type.
    ///
    /// # Safety
    /// Each reads `len` elements of that type, at least one, from `a`, and writes one result to
    /// `out`: a value of the same type, or an `i64` where the result is a position.
    #[must_use]
    pub const unsafe fn with_reduce(
        self,
        find: fn(ReduceOp, DataType, usize) -> Option<Kernel>,
    ) -> Self {
        Self { reduce: find, ..self }
    }

    /// Dot products of vectors without gaps may call the kernels that `find` gives for their type.
    ///
    /// # Safety
    /// Each reads `len` elements of that type, at least one, from `a` and from `b`, and writes one to `out`.
    #[must_use]
    pub const unsafe fn with_dot(self, find: fn(DataType, usize) -> Option<Kernel>) -> Self {
        Self { dot: find, ..self }
    }

    /// Expressions of up to `limit` elements may call `program`.
    ///
    /// # Safety
    /// It does what a [`ProgramKernel`] says.
    #[must_use]
    pub const unsafe fn with_program(self, program: ProgramKernel) -> Self {
        Self { program: Some(program), ..self }
    }

    /// Products of two matrices with up to `limit` results may call `product`.
    ///
    /// # Safety
    /// It does what a [`ProductKernel`] says.
    #[must_use]
    pub const unsafe fn with_product(self, product: ProductKernel) -> Self {
        Self { product: Some(product), ..self }
    }
}
