//! Kernels that compute each element of their output on its own.

use nd4j_api::DataType;
use nd4j_api::backend::Step;

use super::scalar::{c_type, statements};
use super::{Space, Text};

/// A thread reads for all its elements before it writes any, which keeps several loads in flight.
pub(crate) const ELEMENTS_PER_THREAD: usize = 4;

/// Takes `len`, the space, the output, and the program.
pub(super) fn map(text: &mut Text, steps: &[Step], rank: usize) {
    let (dtype, space) = (steps[steps.len() - 1].dtype(), ("s", rank));
    declare_output(text, dtype, space);
    let inputs = text.program(steps, &[space]);
    each_element(
        text,
        dtype,
        space,
        inputs,
        &format!("{}results[k] = v{};", statements(steps), steps.len() - 1),
    );
}

/// Takes `len`, the space, the output, the table, and then each index with the length and stride of its axis.
pub(super) fn gather(text: &mut Text, dtype: DataType, indices: usize, rank: usize) {
    let (space, mut operands, mut code) = (("s", rank), vec!["table".to_owned()], String::new());
    declare_output(text, dtype, space);
    text.operand("table", dtype, &[space]);
    for name in (0..indices).map(|k| format!("index{k}")) {
        text.operand(&name, DataType::I64, &[space]);
        text.numbers("i64", &[&format!("{name}_len"), &format!("{name}_stride")]);
        // Whatever the index holds, the element is within the table.
        code += &format!(
            "{{ i64 j = {name}[{name}_at]; if (j < 0) j += {name}_len;\n\
             if (j >= 0 && j < {name}_len) table_at += j * {name}_stride; }}\n"
        );
        operands.push(name);
    }
    each_element(text, dtype, space, operands, &(code + "results[k] = table[table_at];"));
}

fn declare_output(text: &mut Text, dtype: DataType, space: Space) {
    text.numbers("i64", &["len"]);
    text.space(space);
    text.operand("out", dtype, &[space]);
}

/// Runs `compute`, which sets `results[k]`, with each operand at the current element.
fn each_element(
    text: &mut Text,
    dtype: DataType,
    space: Space,
    mut operands: Vec<String>,
    compute: &str,
) {
    let each =
        format!("for (int k = 0; k < {ELEMENTS_PER_THREAD}; k++) if (first + k * GROUP < len) {{");
    operands.push("out".into());
    text.line(format!("i64 first = GROUP_ID * (GROUP * {ELEMENTS_PER_THREAD}) + THREAD_ID;"));
    text.line(format!(
        "{} results[{ELEMENTS_PER_THREAD}]; i64 places[{ELEMENTS_PER_THREAD}];",
        c_type(dtype)
    ));
    text.line(format!("UNROLL\n{each}"));
    text.locate(&operands, ("offset", "at"), space, "first + k * GROUP");
    text.line(format!("{compute}\nplaces[k] = out_at;\n}}"));
    text.line(format!("UNROLL\n{each} out[places[k]] = results[k]; }}"));
}
