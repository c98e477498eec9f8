//! `hypot` and the magnitude of complex numbers, as plain square roots wherever that is accurate.

use std::marker::PhantomData;

use nd4j_api::backend::MapOp;
use nd4j_api::backend::kernel::Kernel;
use nd4j_api::{Complex, DataType};
use num_traits::Float;

use super::guarded::{Each, Guarded};
use crate::level::VectorLevel;
use crate::target;

pub(super) fn kernel(op: MapOp, dtype: DataType, level: VectorLevel) -> Option<Kernel> {
    Some(match (op, dtype) {
        (MapOp::Hypot, DataType::F32) => target::kernel::<Each<Hypot<f32>>>(level),
        (MapOp::Hypot, DataType::F64) => target::kernel::<Each<Hypot<f64>>>(level),
        (MapOp::Abs, DataType::Complex32) => target::kernel::<Each<Modulus<f32>>>(level),
        (MapOp::Abs, DataType::Complex64) => target::kernel::<Each<Modulus<f64>>>(level),
        _ => return None,
    })
}

struct Hypot<F>(PhantomData<F>);

impl<F: Float> Guarded for Hypot<F> {
    type A = F;
    type B = F;
    type Out = F;

    /// Neither square overflows, and if one underflows it is negligible.
    #[inline(always)]
    fn is_ordinary(a: F, b: F) -> bool {
        let squares = a * a + b * b;
        let in_range =
            (squares >= F::min_positive_value() / F::epsilon()) & (squares <= F::max_value());
        in_range | (a.abs() + b.abs()).is_zero()
    }

    #[inline(always)]
    unsafe fn quick(a: F, b: F) -> F {
        (a * a + b * b).sqrt()
    }

    #[inline(always)]
    fn general(a: F, b: F) -> F {
        a.hypot(b)
    }
}

struct Modulus<F>(PhantomData<F>);

impl<F: Float> Guarded for Modulus<F> {
    type A = Complex<F>;
    type B = ();
    type Out = F;

    #[inline(always)]
    fn is_ordinary(z: Complex<F>, (): ()) -> bool {
        Hypot::is_ordinary(z.re, z.im)
    }

    #[inline(always)]
    unsafe fn quick(z: Complex<F>, (): ()) -> F {
        // SAFETY: the parts of an ordinary number are ordinary.
        unsafe { Hypot::quick(z.re, z.im) }
    }

    #[inline(always)]
    fn general(z: Complex<F>, (): ()) -> F {
        Hypot::general(z.re, z.im)
    }
}
