//! Deliberately wrong backends: the kit must catch them, and none may cause undefined behaviour.

use nd4j_api::backend::{
    Backend, MapOp, MemoryStrategy, Op, OpKind, Outcome, ReduceOp, Reference, StepKind,
};
use nd4j_api::conformance::{Kit, Suite};
use nd4j_api::prelude::*;
use nd4j_api::{ErrorKind, Result, buffer};
use nd4j_tests::Opaque;

/// The reference backend, but for one fault in its `f32` work.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Wrong {
    Nothing,
    SkipsTheTail,
    FlushesSubnormals,
    SaturatesCastsToZero,
    MaxIgnoresNan,
    ArgMaxTakesTheLastTie,
    SumsInSequence,
    MultipliesOnlyTheFirstBatch,
    WritesNothing,
}

nd4j_api::use_host_memory!(Wrong);

impl Backend for Wrong {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        if *self == Self::WritesNothing {
            return Ok(Outcome::Done);
        }
        let outcome = Reference.run(op)?;
        let output = op.output();
        let edit = |change: &dyn Fn(&mut [f32])| {
            let mut values = output.read()?;
            change(&mut values);
            output.write(&values)
        };
        match (self, op.kind()) {
            (Self::SkipsTheTail, OpKind::Map { .. }) if output.dtype() == DataType::F32 => {
                edit(&|values| {
                    values
                        .chunks_mut(64)
                        .skip(1)
                        .filter(|tail| tail.len() < 64)
                        .for_each(|tail| tail.fill(0.0))
                })?;
            }
            (Self::FlushesSubnormals, OpKind::Map { program, .. })
                if program
                    .steps()
                    .iter()
                    .any(|step| step.kind() == StepKind::Apply(MapOp::Exp)) =>
            {
                edit(&|values| {
                    values.iter_mut().filter(|x| x.is_subnormal()).for_each(|x| *x = 0.0)
                })?;
            }
            (Self::SaturatesCastsToZero, OpKind::Map { .. }) if output.dtype() == DataType::I32 => {
                let values =
                    output.read::<i32>()?.into_iter().map(|x| if x == i32::MAX { 0 } else { x });
                output.write(&values.collect::<Vec<_>>())?;
            }
            (Self::MultipliesOnlyTheFirstBatch, OpKind::Gemm { .. }) => {
                edit(&|values| values[output.layout().len() / output.shape()[0]..].fill(0.0))?;
            }
            (_, OpKind::Reduce { op: reduce, program, .. }) if program.steps().len() == 1 => {
                let values = op.inputs()[0].read::<f32>()?;
                let lanes = values
                    .chunks(values.len() / output.layout().len())
                    .map(|lane| lane.iter().copied());
                match (self, reduce) {
                    (Self::MaxIgnoresNan, ReduceOp::Max) => {
                        output.write(
                            &lanes.map(|lane| lane.fold(f32::MIN, f32::max)).collect::<Vec<_>>(),
                        )?;
                    }
                    (Self::SumsInSequence, ReduceOp::Sum) => {
                        output.write(&lanes.map(Iterator::sum).collect::<Vec<f32>>())?
                    }
                    (Self::ArgMaxTakesTheLastTie, ReduceOp::ArgMax) => {
                        let last = lanes
                            .filter_map(|lane| lane.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)));
                        output.write(&last.map(|(_, position)| position).collect::<Vec<i64>>())?;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(outcome)
    }
}

#[test]
fn the_kit_catches_each_wrong_kernel() {
    for (wrong, suite, named) in [
        (Wrong::SkipsTheTail, Suite::Programs, "a fused program"),
        (Wrong::FlushesSubnormals, Suite::Functions, "exp"),
        (Wrong::SaturatesCastsToZero, Suite::Casts, "a cast to i32"),
        (Wrong::MaxIgnoresNan, Suite::Reductions, "Max over"),
        (Wrong::ArgMaxTakesTheLastTie, Suite::Reductions, "ArgMax over"),
        (Wrong::SumsInSequence, Suite::LongSums, "a long sum"),
        (Wrong::MultipliesOnlyTheFirstBatch, Suite::Products, "matmul"),
        (Wrong::WritesNothing, Suite::Copies, "a copy"),
    ] {
        let types: &[_] =
            if suite == Suite::Casts { &[DataType::F32, DataType::I32] } else { &[DataType::F32] };
        let failure = Kit::new(wrong).types(types).run(suite).unwrap_err().to_string();
        assert!(failure.contains(&format!("{wrong:?} fails {named}")), "{failure}");
    }
    assert!(Kit::new(Wrong::Nothing).types(&[DataType::F32]).run(Suite::Products).unwrap() > 0);
}

#[test]
fn answering_done_without_writing_exposes_no_memory() {
    let error = Wrong::WritesNothing.zeros::<f64>(100).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::FaultyBackend(_)), "{error}");
}

/// The opaque backend, but after each operation it fills the whole span of the output with a byte.
#[derive(Clone, Debug, Default, PartialEq)]
struct Smears(Opaque);

impl MemoryStrategy for Smears {
    type Memory = <Opaque as MemoryStrategy>::Memory;

    fn alloc(&self, bytes: usize) -> buffer::Result<Self::Memory> {
        self.0.alloc(bytes)
    }
    fn copy_from_host(&self, to: &Self::Memory, offset: usize, bytes: &[u8]) -> buffer::Result<()> {
        self.0.copy_from_host(to, offset, bytes)
    }
    fn copy_to_host(
        &self,
        from: &Self::Memory,
        offset: usize,
        bytes: &mut [u8],
    ) -> buffer::Result<()> {
        self.0.copy_to_host(from, offset, bytes)
    }
}

impl Backend for Smears {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        let (span, size) = (op.output().layout().span(), op.output().dtype().size());
        let memory = op.output().memory().expect("the output is on this device");
        self.copy_from_host(memory, span.start * size, &vec![2; span.len() * size])?;
        match op.output().dtype() {
            DataType::Bool => Ok(Outcome::Done),
            // This puts the right values in the output's own elements, and leaves the gaps smeared.
            _ => self.0.run(op),
        }
    }
}

#[test]
fn the_kit_catches_a_write_to_the_gaps() {
    let failure =
        Kit::new(Smears::default()).types(&[DataType::F32]).run(Suite::Copies).unwrap_err();
    assert!(failure.to_string().contains("fails a copy"), "{failure}");
}

#[test]
fn a_byte_that_is_no_bool_never_becomes_one() -> Result<()> {
    let mask = Smears::default().full(3, true)?;
    let error = mask.to_backend(&Reference).unwrap_err();
    assert_eq!(
        error.to_string(),
        "to_backend: faulty backend: the device holds the byte 2 as a bool"
    );
    assert!(mask.get(0).is_err());
    Ok(())
}
