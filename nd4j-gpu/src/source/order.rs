//! The kernels that put things in order, and those that are built on that.
//!
//! A thread handles one element. What is sorted is pairs of words, a key and a payload, in dense lanes. Values
//! are read only as bits, so one kernel serves every type of a size.

use nd4j_api::DataType;
use nd4j_api::backend::MapOp;

use super::scalar::{apply, c_type};
use super::{Space, Text};

/// Declares `len`, and gives the thread its index `i`.
fn each(text: &mut Text) {
    text.numbers("i64", &["len"]);
    text.line("i64 i = GROUP_ID * GROUP + THREAD_ID;\nif (i >= len) return;");
}

/// Declares a space and an operand over it, which is then at `i`.
fn walk(text: &mut Text, name: &str, dtype: DataType, space: Space) {
    text.space(space);
    text.operand(name, dtype, &[space]);
    text.locate(&[name.into()], ("offset", "at"), space, "i");
}

/// Declares the words that make `KEY` a number that ascends as the values do: the sign bit, if there is one;
/// infinity's bits, for a float; and whether the order is reversed.
fn key(text: &mut Text) {
    text.numbers("u64", &["sign_bit", "infinity", "descending"]);
    text.functions += "#define KEY(bits) key_of(bits, sign_bit, infinity, descending != 0)
FUNCTION u64 key_of(u64 bits, u64 sign_bit, u64 infinity, bool descending) {
    u64 size = bits & ~sign_bit, middle = (u64)1 << 63;
    if (infinity == 0) return descending ? ~(bits ^ sign_bit) : bits ^ sign_bit;
    return size > infinity ? ~(u64)0 : (size != bits) != descending ? middle - size : middle + size;
}\n";
}

/// Takes `len`, the [`key`], the lanes' length if the payload is to be the position or else 0, the space, the
/// values and the pairs.
pub(super) fn pairs(text: &mut Text, bits: DataType, rank: usize) {
    each(text);
    key(text);
    text.numbers("i64", &["lane"]);
    walk(text, "in", bits, ("s", rank));
    text.operand("pairs", DataType::U64, &[]);
    text.line("u64 bits = in[in_at];\npairs[2 * i] = KEY(bits), pairs[2 * i + 1] = lane ? (u64)(i % lane) : bits;");
}

/// Merges each `ways` sorted runs. An element's place is its count of those before it, in its own run and, by
/// bisection, in the others. Takes `len`, the lengths of a lane and of a run, `ways`, the pairs and their destination.
pub(super) fn merge(text: &mut Text) {
    each(text);
    text.numbers("i64", &["lane", "length", "ways"]);
    ["from", "to"].iter().for_each(|name| text.operand(name, DataType::U64, &[]));
    text.line(
        "i64 rest = i, within = split(&rest, lane), block = i - within % (length * ways);
i64 end = min(block + length * ways, i - within + lane), place = block;
u64 key = from[2 * i];
for (i64 start = block; start < end; start += length) {
    i64 low = start, high = min(start + length, end);
    if (low <= i && i < high) low = high = i;
    while (low < high) {
        i64 middle = low + (high - low) / 2;
        u64 other = from[2 * middle];
        if (other < key || (other == key && middle < i)) low = middle + 1; else high = middle;
    }
    place += low - start;
}
to[2 * place] = key, to[2 * place + 1] = from[2 * i + 1];",
    );
}

/// Writes the first payloads of each lane. Takes `len`, the lengths of a lane and of what is kept, the space, the
/// output and the pairs.
pub(super) fn payloads(text: &mut Text, bits: DataType, rank: usize) {
    each(text);
    text.numbers("i64", &["lane", "kept"]);
    walk(text, "out", bits, ("s", rank));
    text.operand("pairs", DataType::U64, &[]);
    text.line(format!("i64 rest = i, j = split(&rest, kept);\nout[out_at] = ({bits})pairs[2 * (rest * lane + j) + 1];"));
}

/// Takes `len`, the [`key`], the sorted vector's length, `right`, the space, the output, the values and that vector.
pub(super) fn search(text: &mut Text, bits: DataType, rank: usize) {
    let space = ("s", rank);
    each(text);
    key(text);
    text.numbers("i64", &["count", "right"]);
    walk(text, "out", DataType::I64, space);
    text.operand("in", bits, &[space]);
    text.operand("sorted", bits, &[("step", 1)]);
    text.locate(&["in".into()], ("offset", "at"), space, "i");
    text.line(
        "u64 key = KEY(in[in_at]);
i64 low = 0, high = count;
while (low < high) {
    i64 middle = low + (high - low) / 2;
    u64 other = KEY(sorted[sorted_offset + middle * sorted_step0]);
    if (other < key || (right && other == key)) low = middle + 1; else high = middle;
}
out[out_at] = low;",
    );
}

/// Pairs where each value of a scatter goes with where it lies. Takes `len`, the space, the values, the table, each
/// index with the length and stride of its axis, and the pairs.
pub(super) fn places(text: &mut Text, indices: usize, rank: usize) {
    let space = ("s", rank);
    each(text);
    text.space(space);
    // Neither is read.
    ["in", "table"].iter().for_each(|name| text.operand(name, DataType::U8, &[space]));
    let (mut operands, lookup) = text.indices(indices, space);
    operands.push("in".into());
    text.operand("pairs", DataType::U64, &[]);
    text.locate(&operands, ("offset", "at"), space, "i");
    text.line(lookup + "pairs[2 * i] = (u64)table_at, pairs[2 * i + 1] = (u64)in_at;");
}

/// Writes the values of sorted [`places`]. One thread has each element of the table, so no atomics are needed, and
/// sums keep their order. Takes `len`, the values, the table and the pairs.
pub(super) fn scatter(text: &mut Text, dtype: DataType, add: bool) {
    each(text);
    ["in", "table"].iter().for_each(|name| text.operand(name, dtype, &[]));
    text.operand("pairs", DataType::U64, &[]);
    text.line("u64 place = pairs[2 * i];");
    if !add {
        return text.line(
            "if (i + 1 == len || pairs[2 * i + 2] != place) table[place] = in[pairs[2 * i + 1]];",
        );
    }
    let (name, sum) =
        (c_type(dtype), apply(MapOp::Add, dtype, "sum", "value").expect("these are numbers"));
    text.line(format!(
        "if (i > 0 && pairs[2 * i - 2] == place) return;
{name} sum = table[place];
for (; i < len && pairs[2 * i] == place; i++) {{ {name} value = in[pairs[2 * i + 1]]; sum = ({name})({sum}); }}
table[place] = sum;"
    ));
}

/// Finds the `i`th `true` by bisecting a mask's running count. Takes `len`, the mask's size and space, the output,
/// and that count.
pub(super) fn nonzero(text: &mut Text, rank: usize) {
    each(text);
    text.numbers("i64", &["size"]);
    text.space(("s", rank));
    ["out", "counts"].iter().for_each(|name| text.operand(name, DataType::I64, &[]));
    text.line(
        "i64 low = 0, high = size - 1;
while (low < high) {
    i64 middle = low + (high - low) / 2;
    if (counts[middle] <= i) low = middle + 1; else high = middle;
}",
    );
    for axis in (1..rank).rev() {
        text.line(format!("out[out_offset + {axis} * len + i] = split(&low, s_len{axis});"));
    }
    text.line("out[out_offset + i] = low;");
}
