//! One pass of a scan.
//!
//! `width` threads of a group share each part of a lane. Each scans a few neighbours, and then they scan their
//! totals. A lane of several parts takes two passes: one for the parts' totals, which are scanned in turn, and one
//! that starts each part from the total before it.

use nd4j_api::DataType;
use nd4j_api::backend::MapOp;

use super::Text;
use super::scalar::{apply, c_type, cast, number};

pub(crate) const ITEMS_PER_THREAD: usize = 8;

/// Takes the [seating](Text::seat), `is_last`, the lanes' space, the input, the output, and the dense totals of
/// each lane's parts but the last. Unless it `is_last`, it writes only those, and `parts` leaves out the last.
pub(super) fn scan(text: &mut Text, op: MapOp, [from, to]: [DataType; 2], rank: usize) {
    let (space, name, operands) = (("s", rank), c_type(to), ["in", "out"].map(String::from));
    text.seat();
    text.numbers("i64", &["is_last"]);
    text.space(space);
    text.operand("in", from, &[space, ("step", 1)]);
    text.operand("out", to, &[space, ("step", 1)]);
    text.operand("totals", to, &[]);
    let combine = apply(op, to, "a", "b").expect("a scan's step has been checked");
    text.functions = format!(
        "typedef {name} element;\n#define ITEMS {ITEMS_PER_THREAD}\n#define ZERO {}\n\
         FUNCTION element combine(element a, element b) {{ return (element)({combine}); }}\n\
         FUNCTION element convert({} a) {{ return (element)({}); }}\n",
        number(to, "0"),
        c_type(from),
        cast("a", from, to),
    );
    text.locate(&operands, ("offset", "at"), space, "result < results ? result : 0");
    text.line(include_str!("scan.h"));
}
