//! The short cut's call of a program that has become one compiled loop.

use nd4j_api::backend::{Input, Program};

use super::Entry;
use super::stage::{Constant, constant};
use super::tape::{Call, Origin, Recipe, Routine};
use crate::compile::{Compiler, Cursor, compiled_loops};
use crate::machine::Machine;
use crate::scratch::with_scratch;

/// # Safety
/// As for a [`ProgramKernel`](nd4j_api::backend::kernel::ProgramKernel).
pub(crate) unsafe fn run(
    len: usize,
    out: *mut u8,
    program: &Program,
    inputs: &[Input<'_>],
) -> bool {
    let (machine, steps) = (Machine::host(), program.steps());
    if inputs.len() > 64 || !compiled_loops() || Compiler::new(machine.level).is_none() {
        return false;
    }
    let repeated =
        inputs.iter().rev().fold(0, |bits, it| bits << 1 | u64::from(it.layout().len() < len));
    let Some(entry) = Entry::find(Recipe { steps, results: &[steps.len() - 1], repeated }, machine)
    else {
        return false;
    };
    let tape = entry.tape(len, program.constants(), machine);
    let ([Call { routine: Routine::Compiled(it), operands, .. }], Some(code)) =
        (&tape.calls[..], &tape.code)
    else {
        return false;
    };
    let each = size_of::<Cursor>() + size_of::<Constant>();
    // SAFETY: the scratch has the frame, and then a cursor and a constant for each operand. With no kernel
    // beside it, the loop reads one element of each source that repeats, and writes only the result.
    with_scratch(code.frame + operands.len() * each, |scratch: *mut u8| unsafe {
        let cursors = scratch.add(code.frame).cast::<Cursor>();
        let rooms = cursors.add(operands.len()).cast::<Constant>();
        for (k, value) in operands.iter().map(|&value| &tape.values[value]).enumerate() {
            let ptr = match value.origin {
                Origin::Input(at) => inputs[at].as_ptr().cast_mut(),
                Origin::Constant(at) => {
                    constant(rooms.add(k), program.constants()[at], value.dtype)
                }
                Origin::Call => out,
            };
            cursors.add(k).write(Cursor { ptr, pitch: 0 });
        }
        code.run(*it, cursors, len, 1);
    });
    true
}
