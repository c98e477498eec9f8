//! Composites that pass over their rows several times: each thread finishes a few before it takes more.

use std::sync::{Mutex, PoisonError};

use nd4j_api::Result;
use nd4j_api::backend::{Backend, Op, Outcome};

use crate::machine::Machine;
use crate::threads::for_each_range;

/// The bytes of one operand in a block. Softmax took the same time from a quarter of this to twice it,
/// and `nbody`, which plans more for each block, 15% longer at half. It orders sums.
const BLOCK: usize = 256 << 10;

/// A longer row has left that cache before its pass ends.
const LONGEST: usize = 1 << 20;

/// Threads share fewer blocks than this less evenly than they share each pass.
const FEWEST: usize = 8;

/// Writes the whole of each output, or answers `None` and writes nothing.
pub(crate) fn run(op: &Op<'_>, machine: &Machine) -> Result<Option<()>> {
    let blocks = op.row_blocks(BLOCK).filter(|it| it.count() >= FEWEST && it.bytes() <= LONGEST);
    let Some(blocks) = blocks else { return Ok(None) };
    let (backend, outcome) = (On(*machine), Mutex::new(Ok(Some(()))));
    for_each_range(blocks.count(), blocks.count(), &|mut numbers| {
        // SAFETY: each block falls to one task, and nothing else has the outputs.
        if let Err(error) = numbers.try_for_each(|block| unsafe { blocks.lower(&backend, block) }) {
            *outcome.lock().unwrap_or_else(PoisonError::into_inner) = Err(error);
        }
    });
    outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// The backend of any machine, which arrays on it all share.
#[derive(Clone, Copy)]
pub(crate) struct On(pub Machine);

nd4j_api::use_host_memory!(On);

impl Backend for On {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        crate::cpu::run(op, &self.0)
    }
}

impl PartialEq for On {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl std::fmt::Debug for On {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Cpu with {}", self.0.level)
    }
}
