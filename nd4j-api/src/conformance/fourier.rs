//! The suite for Fourier transforms.

use nd4j_buffer::DataType;

use super::sample::Values;
use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::Result;
use crate::ops::fourier::{Form, Transform};
use crate::ops::{FftAxes, FftNorm};

/// A shape, axes and their lengths: powers of two, primes and others; cut, padded and neither.
const CASES: &[(&[usize], &[usize], &[usize])] = &[
    (&[1], &[0], &[1]),
    (&[64], &[0], &[64]),
    (&[211], &[0], &[211]),
    (&[18, 5], &[0], &[10]),
    (&[2, 3, 4], &[1], &[9]),
    (&[6, 2, 7], &[2, 0], &[7, 6]),
];

pub(super) fn transforms(trial: &mut Trial<'_>) -> Result<()> {
    for dtype in trial.types_where(|dtype| matches!(dtype.real(), DataType::F32 | DataType::F64)) {
        let complex =
            if dtype.real() == DataType::F32 { DataType::Complex32 } else { DataType::Complex64 };
        let halved = if dtype.is_complex() { Form::ToReal } else { Form::FromReal };
        for &(shape, axes, lengths) in CASES {
            let over = FftAxes::new(axes).len(lengths).norm(FftNorm::Ortho);
            for (form, inverse) in
                [Form::Whole, halved].into_iter().flat_map(|form| [(form, false), (form, true)])
            {
                let name = format!("the {form:?} transform (inverse: {inverse}) over {over:?}");
                let operands = [trial.operand(dtype, shape, Values::Moderate)?];
                trial.check(&name, &operands, Tolerance::Absolute(128.0), &|engine, inputs| {
                    Transform { engine, complex, form, inverse }.run(&inputs[0], &over)
                })?;
            }
        }
    }
    Ok(())
}
