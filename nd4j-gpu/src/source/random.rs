//! Random fills, bit for bit as [`Law`](nd4j_api::backend::Law) defines them.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use nd4j_api::DataType;

use super::Text;
use super::scalar::{c_type, from_word};

/// A law without its parameters, which are the words `p0`, `p1` and `p2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Distribution {
    /// From `low`, `width` and `top`.
    Uniform,
    /// From `mean` and `std`.
    Normal,
    /// From the least 52-bit number that gives `false`.
    Bernoulli,
    /// From `low` and `most`.
    Integer,
}

/// Takes the words below and the output. Each thread turns one block into `per_block` elements.
pub(super) fn random(text: &mut Text, dtype: DataType, distribution: Distribution) {
    text.numbers("u64", &["len", "per_block", "seed", "stream", "position", "p0", "p1", "p2"]);
    text.operand("out", dtype, &[]);
    if dtype.is_float() {
        text.functions = float_definitions(dtype);
    }
    text.functions += include_str!("random.h");
    let [p0, p1, p2] = ["p0", "p1", "p2"].map(|word| from_word(word, dtype));
    let element = match distribution {
        Distribution::Uniform => format!("fmin({p0} + {p1} * UNIT(WORD(k)), {p2})"),
        Distribution::Normal => format!("{p0} + {p1} * normal(WORD(k & ~1), WORD(k | 1), k & 1)"),
        Distribution::Bernoulli => "words[k] >> 12 < p0".into(),
        Distribution::Integer => {
            "p0 + (per_block == 1 ? scale(words[1], words[0], p1) : scale(words[k], 0, p1))".into()
        }
    };
    text.line("u64 block = (u64)(GROUP_ID * GROUP + THREAD_ID), words[2];");
    text.line("philox(seed, position + block, stream, words);");
    text.line("for (int k = 0; k < (int)per_block && block * per_block + k < len; k++) {");
    text.line(format!(
        "out[out_offset + block * per_block + k] = ({})({element});\n}}",
        c_type(dtype)
    ));
}

/// The macros with which `random.h` makes floats. Constants are given by their bits, so no compiler
/// can round them another way.
fn float_definitions(dtype: DataType) -> String {
    let single = dtype == DataType::F32;
    let constant = |value: f64| {
        let bits = if single { (value as f32).to_bits().into() } else { value.to_bits() };
        from_word(&format!("((u64){bits:#x})"), dtype)
    };
    let (terms, word, unit) = match single {
        true => (
            5,
            "(words[(k) / 2] >> (k) % 2 * 32 & 0xffffffffu)",
            format!("(real)((w) >> 8) * {}", constant(2_f64.powi(-24))),
        ),
        false => (10, "words[k]", format!("(real)((w) >> 12) * {}", constant(2_f64.powi(-52)))),
    };
    let horner = |denominator: fn(u64) -> u64| {
        let coefficient = |k| constant(1.0 / denominator(k) as f64);
        (0..terms - 1)
            .rev()
            .fold(coefficient(terms - 1), |sum, k| format!("({sum} * (x) + {})", coefficient(k)))
    };
    let macros = [
        ("WORD(k)", word.to_owned()),
        ("UNIT(w)", unit),
        ("ATANH_SERIES(x)", horner(|k| 2 * k + 1)),
        ("COSINE_SERIES(x)", horner(|k| (1..=2 * k).product())),
        ("SINE_SERIES(x)", horner(|k| (1..=2 * k + 1).product())),
        ("ROOT_HALF", constant(FRAC_1_SQRT_2)),
        ("HALF_PI", constant(FRAC_PI_2)),
        ("LN_2", constant(LN_2)),
    ];
    macros.iter().fold(format!("typedef {dtype} real;\n"), |text, (name, value)| {
        format!("{text}#define {name} ({value})\n")
    })
}
