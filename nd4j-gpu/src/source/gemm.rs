//! Batched matrix products on any strides, through tiles in a group's shared memory.

use nd4j_api::DataType;

use super::Text;
use super::scalar::{c_type, number};

/// The side of the square of results that a group makes. Its threads are a square too, each with 4 × 4.
pub(crate) fn tile(group: usize) -> usize {
    4 * group.isqrt()
}

/// Takes `m`, `n` and `k`, the batch space, and then `a`, `b` and `out`, with the strides of their
/// rows and columns as a second space.
pub(super) fn gemm(text: &mut Text, dtype: DataType, rank: usize, group: usize) {
    let batch = ("s", rank);
    let operands = ["a", "b", "out"].map(String::from);
    text.numbers("i64", &["m", "n", "k"]);
    text.space(batch);
    operands.iter().for_each(|name| text.operand(name, dtype, &[batch, ("step", 2)]));
    let (sum, multiply_add) = match dtype.size() {
        _ if dtype.is_complex() => (dtype, format!("{0}_add({0}_mul(x, y), sum)", c_type(dtype))),
        _ if dtype.is_float() => (dtype, "fma(x, y, sum)".into()),
        8 => (DataType::U64, "x * y + sum".into()),
        _ => (DataType::U32, "x * y + sum".into()),
    };
    // Both tiles fit in the 32 KiB that OpenCL guarantees.
    let depth = if dtype.size() > 8 { 8 } else { 16 };
    text.functions = format!(
        "#define TILE {}\n#define DEPTH {depth}\n#define ZERO {}\n#define MULTIPLY_ADD(x, y, sum) ({multiply_add})\n\
         typedef {} element;\ntypedef {} total;\n",
        tile(group),
        number(sum, "0"),
        c_type(dtype),
        c_type(sum),
    );
    text.line("i64 block = GROUP_ID, left = split(&block, (n + TILE - 1) / TILE) * TILE;");
    text.line("i64 top = split(&block, (m + TILE - 1) / TILE) * TILE;");
    text.locate(&operands, ("offset", "at"), batch, "block");
    text.line(include_str!("gemm.h"));
}
