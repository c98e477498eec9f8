//! Batched matrix products on any strides, through tiles in a group's shared memory.

use nd4j_api::DataType;

use super::Text;
use super::scalar::c_type;

/// A group makes a square of results this wide: 16 × 16 threads, each with 4 × 4.
pub(crate) const TILE: usize = 64;

/// Takes `m`, `n` and `k`, the batch space, and then `a`, `b` and `out`, with the strides of their
/// rows and columns as a second space.
pub(super) fn gemm(text: &mut Text, dtype: DataType, rank: usize) {
    let batch = ("s", rank);
    let operands = ["a", "b", "out"].map(String::from);
    text.numbers("i64", &["m", "n", "k"]);
    text.space(batch);
    operands.iter().for_each(|name| text.operand(name, dtype, &[batch, ("step", 2)]));
    let (sum, multiply_add) = match dtype.size() {
        _ if dtype.is_float() => (c_type(dtype), "fma(x, y, sum)"),
        8 => ("u64", "x * y + sum"),
        _ => ("u32", "x * y + sum"),
    };
    text.functions = format!(
        "#define TILE {TILE}\n#define MULTIPLY_ADD(x, y, sum) ({multiply_add})\ntypedef {} element;\ntypedef {sum} total;\n",
        c_type(dtype)
    );
    text.line("i64 block = GROUP_ID, left = split(&block, (n + TILE - 1) / TILE) * TILE;");
    text.line("i64 top = split(&block, (m + TILE - 1) / TILE) * TILE;");
    text.locate(&operands, ("offset", "at"), batch, "block");
    text.line(include_str!("gemm.h"));
}
