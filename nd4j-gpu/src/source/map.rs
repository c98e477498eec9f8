//! Kernels that compute each element of their output on its own.

use nd4j_api::DataType;
use nd4j_api::backend::Step;

use super::scalar::{c_type, statements};
use super::{Space, Text};

/// A thread reads for all its elements before it writes any, which keeps several loads in flight.
pub(crate) const ELEMENTS_PER_THREAD: usize = 4;

/// The thread's `k`th element. Past the end it is the first again, which spares the loads a branch.
const INDEX: &str = "first + k * GROUP < len ? first + k * GROUP : first";

/// Takes `len`, the space, the output, and the program.
pub(super) fn map(text: &mut Text, steps: &[Step], rank: usize) {
    let (dtype, space) = (steps[steps.len() - 1].dtype(), ("s", rank));
    begin(text, dtype, space);
    let inputs = text.program(steps, &[space]);
    text.load(&inputs, ELEMENTS_PER_THREAD, ("offset", space), INDEX);
    store(text, space, &statements(steps), &format!("v{}", steps.len() - 1));
}

/// Takes `len`, the space, the output, the table, and then each index with the length and stride of its axis.
pub(super) fn gather(text: &mut Text, dtype: DataType, indices: usize, rank: usize) {
    let space = ("s", rank);
    begin(text, dtype, space);
    text.operand("table", dtype, &[space]);
    let (operands, lookup) = text.indices(indices, space);
    text.line(format!("{} found[{ELEMENTS_PER_THREAD}];", c_type(dtype)));
    text.line(format!("UNROLL\nfor (int k = 0; k < {ELEMENTS_PER_THREAD}; k++) {{"));
    text.locate(&operands, ("offset", "at"), space, INDEX);
    text.line(lookup + "found[k] = table[table_at];\n}");
    store(text, space, "", "found[k]");
}

fn begin(text: &mut Text, dtype: DataType, space: Space) {
    text.numbers("i64", &["len"]);
    text.space(space);
    text.operand("out", dtype, &[space]);
    text.line(format!("i64 first = GROUP_ID * (GROUP * {ELEMENTS_PER_THREAD}) + THREAD_ID;"));
    text.line("if (first >= len) return;");
}

/// Runs `compute` for each of the thread's elements, and writes `value` to it.
fn store(text: &mut Text, space: Space, compute: &str, value: &str) {
    text.line(format!("UNROLL\nfor (int k = 0; k < {ELEMENTS_PER_THREAD}; k++) {{\n{compute}"));
    text.locate(&["out".into()], ("offset", "at"), space, INDEX);
    text.line(format!("if (first + k * GROUP < len) out[out_at] = {value};\n}}"));
}
