//! Products through cuBLAS.

use std::ffi::c_int;
use std::ptr::{self, null_mut};

use nd4j_api::DataType;

use super::failure;
use super::library::{Cublas, Handle};
use crate::driver::{Matrices, Product};
use crate::error::GpuResult;

const PLAIN: c_int = 0;
const TRANSPOSED: c_int = 1;
const DEFAULT_ALGORITHM: c_int = -1;
/// An invalid value, an architecture that lacks a feature, and "not supported". Nothing has then been enqueued.
const REFUSALS: [c_int; 3] = [7, 8, 15];

pub(super) struct Blas {
    library: Cublas,
    handle: Handle,
}

/// The codes of the inputs' type, the output's and the sums'. With sums in `f32`, halves take the tensor cores.
fn codes(types: [DataType; 3]) -> Option<[c_int; 3]> {
    use DataType::*;
    Some(match types {
        [F32, F32, F32] => [0, 0, 68],
        [F64, F64, F64] => [1, 1, 70],
        [F16, F16, F32] => [2, 0, 68],
        [BF16, BF16, F32] => [14, 0, 68],
        [Complex32, Complex32, Complex32] => [4, 4, 68],
        [Complex64, Complex64, Complex64] => [5, 5, 70],
        _ => return None,
    })
}

impl Blas {
    /// Needs the context to be current, as do the other methods and the drop.
    pub(super) fn start(library: Cublas) -> Option<Self> {
        let mut handle = null_mut();
        // SAFETY: the call fills `handle`.
        (unsafe { (library.cublasCreate_v2)(&mut handle) } == 0).then(|| Self { library, handle })
    }

    /// # Safety
    /// As for [`Driver::multiply`](crate::driver::Driver::multiply).
    pub(super) unsafe fn multiply(&self, product: &Product) -> GpuResult<bool> {
        let types = [product.a, product.b, product.out].map(|it| it.dtype);
        let (Some([from, to, sums]), Some(call)) = (codes(types), BlasCall::new(product)) else {
            return Ok(false);
        };
        let BlasCall { sizes: [batch, m, n, k], operands: [a, b, c] } = call;
        // One and zero in the output's type, which may be complex and is then aligned as a whole.
        #[repr(align(16))]
        struct Factor<R>([R; 2]);
        let (single, double, zero) =
            (Factor([1_f32, 0.0]), Factor([1_f64, 0.0]), Factor([0_f64; 2]));
        let one = if types[2].real() == DataType::F64 {
            double.0.as_ptr().cast()
        } else {
            single.0.as_ptr().cast()
        };
        let at = |operand: BlasOperand| ptr::with_exposed_provenance_mut(operand.address as usize);
        // SAFETY: the caller vouches for the matrices, and these are the same ones in cuBLAS's terms.
        #[rustfmt::skip]
        let status = unsafe {
            (self.library.cublasGemmStridedBatchedEx)(
                self.handle, a.transpose, b.transpose, m, n, k,
                one, at(a), from, a.leading, a.batch_stride, at(b), from, b.leading, b.batch_stride,
                zero.0.as_ptr().cast(), at(c), to, c.leading, c.batch_stride, batch, sums, DEFAULT_ALGORITHM,
            )
        };
        match status {
            0 => Ok(true),
            _ if REFUSALS.contains(&status) => Ok(false),
            _ => Err(failure("to multiply", format!("cuBLAS gave status {status}"))),
        }
    }
}

impl Drop for Blas {
    fn drop(&mut self) {
        // SAFETY: the handle is not used again.
        unsafe { (self.library.cublasDestroy_v2)(self.handle) };
    }
}

/// A product in cuBLAS's column-major terms.
#[derive(Debug, PartialEq)]
struct BlasCall {
    sizes: [c_int; 4],
    operands: [BlasOperand; 3],
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct BlasOperand {
    address: u64,
    transpose: c_int,
    leading: c_int,
    batch_stride: i64,
}

impl BlasCall {
    /// `None` if cuBLAS cannot address an operand.
    fn new(product: &Product) -> Option<Self> {
        let &Product { sizes: [batch, m, n, k], a, b, out } = product;
        let attempt = |[m, n]: [usize; 2], [a, b, out]: [Matrices; 3]| {
            let [a, b, out] = [(a, m, k), (b, k, n), (out, m, n)]
                .map(|(matrices, rows, columns)| BlasOperand::new(matrices, rows, columns));
            let [batch, m, n, k] = [batch, m, n, k].map(|size| c_int::try_from(size).ok());
            let out = out.filter(|out| out.transpose == PLAIN);
            Some(Self { sizes: [batch?, m?, n?, k?], operands: [a?, b?, out?] })
        };
        let transposed =
            |x: Matrices| Matrices { strides: [x.strides[0], x.strides[2], x.strides[1]], ..x };
        // A row-major result is the column-major outᵀ = bᵀ · aᵀ.
        attempt([n, m], [b, a, out].map(transposed)).or_else(|| attempt([m, n], [a, b, out]))
    }
}

impl BlasOperand {
    fn new(matrices: Matrices, rows: usize, columns: usize) -> Option<Self> {
        let [batch, down, across] = matrices.strides;
        // The leading dimension, if `inner` can be the axis of unit stride. An axis of length 1 has any stride.
        let leading = |(inner_len, inner): (usize, isize), (outer_len, outer): (usize, isize)| {
            let leading = if outer_len == 1 { inner_len as isize } else { outer };
            let fits = (inner_len == 1 || inner == 1) && leading >= inner_len as isize;
            fits.then(|| c_int::try_from(leading).ok()).flatten()
        };
        let plain = leading((rows, down), (columns, across)).map(|leading| (PLAIN, leading));
        let (transpose, leading) =
            plain.or_else(|| Some((TRANSPOSED, leading((columns, across), (rows, down))?)))?;
        let address = matrices.memory + (matrices.offset * matrices.dtype.size()) as u64;
        (batch >= 0).then_some(Self { address, transpose, leading, batch_stride: batch as i64 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product(a: [isize; 3], b: [isize; 3], out: [isize; 3]) -> Product {
        let at = |memory, strides| Matrices { dtype: DataType::F32, memory, offset: 2, strides };
        Product { sizes: [7, 2, 3, 5], a: at(100, a), b: at(200, b), out: at(300, out) }
    }

    #[test]
    fn a_row_major_result_swaps_the_operands() {
        let operand = |address, transpose, leading, batch_stride| BlasOperand {
            address,
            transpose,
            leading,
            batch_stride,
        };
        let operands =
            [operand(208, TRANSPOSED, 6, 0), operand(108, PLAIN, 5, 10), operand(308, PLAIN, 3, 6)];
        let call = BlasCall::new(&product([10, 5, 1], [0, 1, 6], [6, 3, 1]));
        assert_eq!(call, Some(BlasCall { sizes: [7, 3, 2, 5], operands }));
    }

    #[test]
    fn a_column_major_result_keeps_them() {
        let call = BlasCall::new(&product([10, 5, 1], [15, 3, 1], [6, 1, 2])).unwrap();
        assert_eq!(call.sizes, [7, 2, 3, 5]);
        assert_eq!(
            call.operands.map(|x| (x.transpose, x.leading)),
            [(TRANSPOSED, 5), (TRANSPOSED, 3), (PLAIN, 2)]
        );
    }

    #[test]
    fn reversed_gapped_and_broadcast_matrices_are_left_to_our_kernel() {
        for a in [[10, -5, 1], [20, 10, 2], [5, 0, 1], [-10, 5, 1]] {
            assert_eq!(BlasCall::new(&product(a, [15, 3, 1], [6, 3, 1])), None);
        }
    }
}
