//! Running one case on the backend and on the reference, and comparing the results.

use fastrand::Rng;
use nd4j_buffer::{DataType, Element, Scalar, with_element};

use super::sample::{Arrangement, Sample, Values};
use super::tolerance::Tolerance;
use crate::backend::{Engine, Input, Output, Reference, Written};
use crate::untyped::{Owned, transfer};
use crate::{Error, Result};

type Compute<'f> = &'f dyn Fn(&dyn Engine, &[Input<'_>]) -> Result<Owned>;
type Run<'f> = &'f dyn Fn(&dyn Engine, Vec<Sample>) -> Result<Owned>;
type Overwrite<'f> = &'f dyn Fn(&dyn Engine, &[Input<'_>], Output<'_>) -> Result<Written>;

/// One run of a suite.
pub(super) struct Trial<'a> {
    pub(super) subject: &'a dyn Engine,
    pub(super) types: &'a [DataType],
    pub(super) rng: Rng,
    cases: usize,
}

impl<'a> Trial<'a> {
    pub(super) fn new(subject: &'a dyn Engine, types: &'a [DataType], seed: u64) -> Self {
        Self { subject, types, rng: Rng::with_seed(seed), cases: 0 }
    }

    pub(super) fn cases(&self) -> usize {
        self.cases
    }

    /// The types under test that pass `test`.
    pub(super) fn types_where(&self, test: impl Fn(DataType) -> bool) -> Vec<DataType> {
        self.types.iter().copied().filter(|&dtype| test(dtype)).collect()
    }

    /// An operand in any arrangement.
    pub(super) fn operand(
        &mut self,
        dtype: DataType,
        shape: &[usize],
        values: Values,
    ) -> Result<Sample> {
        let arrangement = Arrangement::any(&mut self.rng);
        Sample::new(&mut self.rng, dtype, shape, arrangement, values)
    }

    /// An operand in any arrangement that can be written.
    pub(super) fn destination(&mut self, dtype: DataType, shape: &[usize]) -> Result<Sample> {
        let arrangement = Arrangement::any_writable(&mut self.rng);
        Sample::new(&mut self.rng, dtype, shape, arrangement, Values::Moderate)
    }

    /// Checks the new array that `compute` makes from `operands`.
    pub(super) fn check(
        &mut self,
        name: &str,
        operands: &[Sample],
        tolerance: Tolerance,
        compute: Compute<'_>,
    ) -> Result<()> {
        self.compare(name, operands, tolerance, &|engine, placed| {
            compute(engine, &placed.iter().map(Sample::input).collect::<Vec<_>>())
        })
    }

    /// Checks all the memory of the first operand, gaps included, once `overwrite` has written to it.
    pub(super) fn check_in_place(
        &mut self,
        name: &str,
        operands: &[Sample],
        tolerance: Tolerance,
        overwrite: Overwrite<'_>,
    ) -> Result<()> {
        self.compare(name, operands, tolerance, &|engine, mut placed| {
            let inputs: Vec<_> = placed.iter().map(Sample::input).collect();
            // SAFETY: this copy of the operand is ours alone, and its arrangement is a writable one.
            overwrite(engine, &inputs, unsafe { Output::new(inputs[0].clone(), true) })?;
            Ok(placed.swap_remove(0).into_memory())
        })
    }

    fn compare(
        &mut self,
        name: &str,
        operands: &[Sample],
        tolerance: Tolerance,
        run: Run<'_>,
    ) -> Result<()> {
        self.cases += 1;
        let outcome = |engine: &dyn Engine| {
            let result = run(
                engine,
                operands.iter().map(|sample| sample.on(engine)).collect::<Result<_>>()?,
            )?;
            Ok::<_, Error>((result.input().dtype(), elements(engine, &result)?))
        };
        let fail = |how: String| {
            let operands: Vec<_> =
                operands.iter().map(|sample| format!("({:?})", sample.input())).collect();
            let text =
                format!("{:?} fails {name} of {}: {how}", self.subject, operands.join(" and "));
            Err(Error::other("conformance", text))
        };
        let (dtype, want) = outcome(&Reference)?;
        let got = match outcome(self.subject) {
            Ok((_, got)) => got,
            Err(error) => return fail(error.to_string()),
        };
        match got.iter().zip(&want).position(|(&got, &want)| !tolerance.admits(dtype, got, want)) {
            Some(i) => {
                fail(format!("element {i} is {:?}, not {:?} ({tolerance:?})", got[i], want[i]))
            }
            None => Ok(()),
        }
    }
}

/// The elements in row-major order, read without running any operation on the backend.
fn elements(engine: &dyn Engine, array: &Owned) -> Result<Vec<Scalar>> {
    let on_host = match array.input().is_on_host() {
        true => array.clone(),
        false => transfer::download_span(engine, array.input())?,
    };
    with_element!(on_host.input().dtype(), T => {
        Ok(on_host.input().read::<T>()?.into_iter().map(T::to_scalar).collect())
    })
}
