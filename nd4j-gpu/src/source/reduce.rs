//! One pass of a reduction.
//!
//! `width` threads of a group share each result. Each combines a few terms in turn, and then they
//! combine with each other as a tree. A reduction longer than that is cut into `parts`, whose results
//! a later pass reduces again, so the order of operations depends only on the shape.

use nd4j_api::DataType;
use nd4j_api::backend::{ReduceOp, Step};

use super::Text;
use super::scalar::{apply, c_type, limits, number, statements};

/// Few enough that adding them one after another keeps the error of a pairwise sum.
pub(crate) const TERMS_PER_THREAD: usize = 32;
/// How many of them are loaded together.
const BATCH: usize = 4;

/// Takes the [seating](Text::seat), the two spaces, the values' destination, for an
/// arg-reduction the positions' destination, and then the program or the earlier pass's results.
pub(super) fn reduce(
    text: &mut Text,
    (op, dtype): (ReduceOp, DataType),
    steps: &[Step],
    [kept, reduced]: [usize; 2],
) {
    let (kept, reduced, name) = (("k", kept), ("r", reduced), c_type(dtype));
    let is_arg = op.combiner().is_none();
    text.seat();
    text.space(kept);
    text.space(reduced);
    let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
    let pair = [("values", dtype), ("positions", DataType::I64)];
    for (what, dtype) in &pair[..1 + usize::from(is_arg)] {
        outputs.push(format!("out_{what}"));
        text.operand(&format!("out_{what}"), *dtype, &[kept]);
    }
    let term = if steps.is_empty() {
        for (what, dtype) in &pair[..1 + usize::from(is_arg)] {
            inputs.push((format!("in_{what}"), *dtype));
            text.operand(&format!("in_{what}"), *dtype, &[kept, reduced]);
        }
        let position = if is_arg { "in_positions_values[k]" } else { "j" };
        format!("{name} other = in_values_values[k]; i64 other_position = {position};")
    } else {
        inputs = text.program(steps, &[kept, reduced]);
        format!("{}{name} other = v{}; i64 other_position = j;", statements(steps), steps.len() - 1)
    };

    let [least, greatest] = limits(dtype);
    let (identity, order) = match op {
        ReduceOp::Sum => (number(dtype, "0"), ""),
        ReduceOp::Product => (number(dtype, "1"), ""),
        ReduceOp::Min | ReduceOp::ArgMin => (greatest, "<"),
        _ => (least, ">"),
    };
    let combine = match op.combiner().and_then(|combiner| apply(combiner, dtype, "value", "other"))
    {
        Some(combined) => format!("value = ({name})({combined});"),
        None => format!(
            "if (other == value || (other != other && value != value) ? other_position < position \
             : other != other || other {order} value) {{ value = other; position = other_position; }}"
        ),
    };
    // Only an arg-reduction carries positions through the tree.
    let if_arg = |code: &'static str| if is_arg { code } else { "" };

    text.line(format!("SHARED {name} values[GROUP]; {}", if_arg("SHARED i64 positions[GROUP];")));
    text.line(format!("{name} value = {identity}; i64 position = I64_MAX;"));
    text.line("if (result < results) {");
    let names: Vec<_> = inputs.iter().map(|(name, _)| name.clone()).collect();
    text.locate(&names, ("offset", "start"), kept, "result");
    text.line(format!("for (int n = 0; n < {TERMS_PER_THREAD}; n += {BATCH}) {{"));
    text.line(format!(
        "i64 first = (part * {TERMS_PER_THREAD} + n) * lanes + lane;\nif (first < terms) {{"
    ));
    text.load(
        &inputs,
        BATCH,
        ("start", reduced),
        "first + k * lanes < terms ? first + k * lanes : first",
    );
    text.line(format!("UNROLL\nfor (int k = 0; k < {BATCH}; k++) {{\ni64 j = first + k * lanes;"));
    text.line(format!("{term}\nif (j < terms) {{ {combine} }}\n}} }} }} }}"));
    text.line(format!("values[t] = value; {}", if_arg("positions[t] = position;")));
    text.line("for (int gap = lanes / 2; gap > 0; gap /= 2) {\nBARRIER;\nif (lane < gap) {");
    text.line(format!("{name} value = values[t], other = values[t + gap * step];"));
    text.line(if_arg("i64 position = positions[t], other_position = positions[t + gap * step];"));
    text.line(format!(
        "{combine}\nvalues[t] = value; {}\n}} }}",
        if_arg("positions[t] = position;")
    ));
    text.line("BARRIER;\nif (lane == 0 && result < results) {");
    text.locate(&outputs, ("offset", "at"), kept, "result");
    text.line("out_values[out_values_at + part] = values[t];");
    text.line(if_arg("out_positions[out_positions_at + part] = positions[t];"));
    text.line("}");
}
