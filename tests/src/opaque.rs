//! A whole backend whose memory the arrays cannot see, written with public items only.
//!
//! It runs simple `f32` maps and sums itself and declines the rest. If a change to `nd4j-api` forces
//! an edit here, that change breaks other people's backends too.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};

use nd4j_api::backend::{
    Backend, Input, MapOp, MemoryStrategy, Op, OpKind, Outcome, Program, ReduceOp, StepKind,
};
use nd4j_api::{DataType, Element, Result, buffer};

/// A pretend device. Each `default()` is another one, and its clones are the same.
#[derive(Clone, Debug, Default)]
pub struct Opaque(Arc<Transfers>);

#[derive(Debug, Default)]
struct Transfers {
    uploads: AtomicUsize,
    downloads: AtomicUsize,
}

impl Opaque {
    /// How many copies have gone to the device, and how many have come back.
    pub fn transfers(&self) -> (usize, usize) {
        (self.0.uploads.load(Relaxed), self.0.downloads.load(Relaxed))
    }
}

impl PartialEq for Opaque {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A block of the device's memory. Disjoint views may write it from several threads.
#[derive(Debug)]
pub struct Memory(Mutex<Vec<u8>>);

impl Memory {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().expect("no copy panics")
    }
}

impl MemoryStrategy for Opaque {
    type Memory = Memory;

    fn alloc(&self, len: usize) -> buffer::Result<Memory> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).map_err(|_| buffer::Error::out_of_memory(len))?;
        // A real device hands out whatever was there before.
        bytes.resize(len, 0xAB);
        Ok(Memory(Mutex::new(bytes)))
    }

    fn copy_from_host(&self, to: &Memory, offset: usize, bytes: &[u8]) -> buffer::Result<()> {
        self.0.uploads.fetch_add(1, Relaxed);
        to.bytes()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn copy_to_host(&self, from: &Memory, offset: usize, bytes: &mut [u8]) -> buffer::Result<()> {
        self.0.downloads.fetch_add(1, Relaxed);
        bytes.copy_from_slice(&from.bytes()[offset..][..bytes.len()]);
        Ok(())
    }
}

impl Backend for Opaque {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        let (Some(results), Some(memory)) = (compute(op), op.output().memory::<Memory>()) else {
            return Ok(Outcome::Unsupported);
        };
        let mut bytes = memory.bytes();
        for (position, result) in op.output().layout().offsets().zip(results) {
            bytes[4 * position..][..4].copy_from_slice(&result.to_ne_bytes());
        }
        Ok(Outcome::Done)
    }
}

/// The results in row-major order, or `None` to decline.
fn compute(op: &Op<'_>) -> Option<Vec<f32>> {
    let results = op.output().layout().len();
    match op.kind() {
        OpKind::Map { program, .. } => evaluate(program, op.inputs(), results),
        OpKind::Reduce { op: ReduceOp::Sum, program, .. } => {
            let terms = evaluate(program, op.inputs(), op.inputs()[0].layout().len())?;
            let sum = |lane: &[f32]| lane.iter().map(|&term| f64::from(term)).sum::<f64>() as f32;
            Some(terms.chunks(terms.len() / results).map(sum).collect())
        }
        _ => None,
    }
}

fn evaluate(program: &Program, inputs: &[Input<'_>], len: usize) -> Option<Vec<f32>> {
    let mut values: Vec<Vec<f32>> = Vec::new();
    for step in program.steps() {
        let args: Vec<_> = step.args().map(|arg| &values[arg]).collect();
        let each = |f: fn(f32, f32) -> f32| {
            args[0].iter().zip(args[args.len() - 1]).map(|(&a, &b)| f(a, b)).collect()
        };
        values.push(match step.kind() {
            _ if step.dtype() != DataType::F32 => return None,
            StepKind::Input(i) => read(&inputs[i as usize])?,
            StepKind::Constant(i) => vec![f32::from_scalar(program.constants()[i as usize]); len],
            StepKind::Apply(MapOp::Add) => each(|a, b| a + b),
            StepKind::Apply(MapOp::Subtract) => each(|a, b| a - b),
            StepKind::Apply(MapOp::Multiply | MapOp::Square) => each(|a, b| a * b),
            StepKind::Apply(MapOp::Abs) => each(|a, _| a.abs()),
            _ => return None,
        });
    }
    values.pop()
}

fn read(input: &Input<'_>) -> Option<Vec<f32>> {
    let bytes = input.memory::<Memory>()?.bytes();
    let (words, _) = bytes.as_chunks();
    Some(input.layout().offsets().map(|position| f32::from_ne_bytes(words[position])).collect())
}
