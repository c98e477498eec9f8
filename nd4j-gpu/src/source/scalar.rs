//! Each step of a program as a C expression.

use nd4j_api::DataType;
use nd4j_api::backend::{MapOp, Step, StepKind};

pub(super) fn c_type(dtype: DataType) -> &'static str {
    if dtype == DataType::Bool { "u8" } else { dtype.name() }
}

/// Statements that define `v0`, `v1` and so on, for steps that are all [`supported`]. Input 0 is
/// `in0_values[k]`, and constant 0 is the word `c0`.
pub(super) fn statements(steps: &[Step]) -> String {
    let statement = |(index, step): (usize, &Step)| {
        let (dtype, value) = (c_type(step.dtype()), expression(steps, step).unwrap_or_default());
        format!("    {dtype} v{index} = ({dtype})({value});\n")
    };
    steps.iter().enumerate().map(statement).collect()
}

/// Whether there is C for each of the steps.
pub(crate) fn supported(steps: &[Step]) -> bool {
    steps.iter().all(|step| match step.kind() {
        StepKind::Apply(op) => step.args().all(|arg| template(op, steps[arg].dtype()).is_some()),
        StepKind::Input(_) | StepKind::Constant(_) | StepKind::Cast | StepKind::Select => true,
        _ => false,
    })
}

fn expression(steps: &[Step], step: &Step) -> Option<String> {
    let args: Vec<String> = step.args().map(|arg| format!("v{arg}")).collect();
    let from = step.args().next().map(|arg| steps[arg].dtype());
    Some(match step.kind() {
        StepKind::Input(k) => format!("in{k}_values[k]"),
        StepKind::Constant(k) => from_word(&format!("c{k}"), step.dtype()),
        StepKind::Cast => cast(&args[0], from?, step.dtype()),
        StepKind::Select => format!("{} ? {} : {}", args[0], args[1], args[2]),
        StepKind::Apply(op) => apply(op, from?, &args[0], args.last()?)?,
        _ => return None,
    })
}

/// The value of type `dtype` whose bits are in a 64-bit word.
pub(super) fn from_word(word: &str, dtype: DataType) -> String {
    match dtype {
        DataType::F32 => format!("f32_from_bits((u32){word})"),
        DataType::F64 => format!("f64_from_bits({word})"),
        _ if dtype.is_complex() => {
            let [re, im] =
                [word, &format!("{word}_imag")].map(|word| from_word(word, dtype.real()));
            format!("{}_of({re}, {im})", c_type(dtype))
        }
        _ => word.to_owned(),
    }
}

/// A real `value` as an expression of type `dtype`.
pub(super) fn number(dtype: DataType, value: &str) -> String {
    let name = c_type(dtype);
    if dtype.is_complex() { format!("{name}_of({value}, 0)") } else { format!("({name})({value})") }
}

/// The functions of a complex type, each under the type's name and the operation's.
pub(super) fn complex_functions(dtype: DataType) -> String {
    let (real, name) = (dtype.real(), c_type(dtype));
    let limits = match real {
        DataType::F32 => {
            [f32::MAX, f32::MIN_POSITIVE, f32::EPSILON].map(|it| u64::from(it.to_bits()))
        }
        _ => [f64::MAX, f64::MIN_POSITIVE, f64::EPSILON].map(f64::to_bits),
    };
    let limits = ["$MAX", "$MIN", "$EPSILON"].into_iter().zip(limits);
    let text = include_str!("complex.h")
        .replace("$PAIR", "make_$T")
        .replace("$T", name)
        .replace("$R", c_type(real));
    limits.fold(text, |text, (mark, bits)| {
        text.replace(mark, &from_word(&format!("((u64){bits:#x})"), real))
    })
}

/// The least and the greatest value.
pub(super) fn limits(dtype: DataType) -> [String; 2] {
    let (name, bits) = (c_type(dtype), 8 * dtype.size());
    match dtype {
        DataType::Bool => ["0".into(), "1".into()],
        _ if dtype.is_float() => ["-", ""].map(|sign| format!("({name}){sign}F32_INFINITY")),
        _ if dtype.is_signed() => {
            ["~", ""].map(|flip| format!("({name}){flip}(I64_MAX >> {})", 64 - bits))
        }
        _ => [format!("({name})0"), format!("({name})~(u64)0")],
    }
}

/// Rust's `as`, where C's would be undefined or would round twice.
pub(super) fn cast(value: &str, from: DataType, to: DataType) -> String {
    match from {
        _ if from == to => value.to_owned(),
        _ if from.is_complex() && to.is_complex() => {
            format!("{}_of({value}.x, {value}.y)", c_type(to))
        }
        _ if from.is_complex() && to == DataType::Bool => {
            format!("{value}.x != 0 || {value}.y != 0")
        }
        _ if from.is_complex() => cast(&format!("{value}.x"), from.real(), to),
        _ if to.is_complex() => number(to, &cast(value, from, to.real())),
        _ if from.is_half() => cast(&format!("{from}_to_f32({value})"), DataType::F32, to),
        _ if to == DataType::Bool => format!("{value} != 0"),
        DataType::F32 if to.is_half() => format!("{to}_from_f32({value})"),
        DataType::F64 if to.is_half() => format!("{to}_from_f32(odd_from_widest({value}))"),
        DataType::U64 if to.is_half() => format!("{to}_from_f32(odd_from_u64({value}))"),
        _ if to.is_half() => format!("{to}_from_f32(odd_from_i64({value}))"),
        _ if from.is_float() && to.is_integer() => {
            let [low, high] = limits(to);
            format!(
                "{value} != {value} ? ({to})0 : {value} <= ({from}){low} ? {low} \
                 : {value} >= ({from}){high} ? {high} : ({to}){value}"
            )
        }
        _ => value.to_owned(),
    }
}

/// `op` on the variables `a` and `b`; an operation of one operand ignores `b`.
pub(super) fn apply(op: MapOp, dtype: DataType, a: &str, b: &str) -> Option<String> {
    // Signed overflow is undefined in C, and types narrower than `int` become signed.
    let unsigned = if dtype.size() == 8 { "u64" } else { "u32" };
    let text = template(op, dtype)?
        .replace("$f", op.name())
        .replace("$T", c_type(dtype))
        .replace("$U", unsigned);
    let text = text.replace("$N", &(8 * dtype.size()).to_string());
    Some(text.replace("$a", a).replace("$b", b))
}

/// `$a` and `$b` are the operands, `$T` their type, `$N` its bits, `$U` an unsigned type that holds it,
/// and `$f` the operation's name.
fn template(op: MapOp, dtype: DataType) -> Option<&'static str> {
    use MapOp::*;
    let shared = match op {
        _ if dtype.is_half() => {
            return (op == NextAfter)
                .then_some("half_nextafter($a, $b, $T_to_f32($a), $T_to_f32($b))");
        }
        _ if dtype.is_complex() => return complex_template(op),
        Equal => "$a == $b",
        NotEqual => "$a != $b",
        Less => "$a < $b",
        LessEqual => "$a <= $b",
        Greater => "$a > $b",
        GreaterEqual => "$a >= $b",
        _ if dtype.is_float() => return float_template(op),
        _ => return integer_template(op, dtype),
    };
    Some(shared)
}

fn float_template(op: MapOp) -> Option<&'static str> {
    use MapOp::*;
    Some(match op {
        Add => "$a + $b",
        Subtract => "$a - $b",
        Multiply => "$a * $b",
        Divide => "$a / $b",
        Rem => "fmod($a, $b)",
        Remainder => {
            "fmod($a, $b) == 0 ? copysign(($T)0, $b) : fmod($a, $b) + ((fmod($a, $b) < 0) != ($b < 0) ? $b : ($T)0)"
        }
        FloorDivide => {
            "$b == 0 ? $a / $b : copysign(round(($a - fmod($a, $b)) / $b) \
             - ($T)(fmod($a, $b) != 0 && (fmod($a, $b) < 0) != ($b < 0)), $a / $b)"
        }
        Maximum => "$a > $b || $a != $a || ($a == $b && signbit($b)) ? $a : $b",
        Minimum => "$a < $b || $a != $a || ($a == $b && signbit($a)) ? $a : $b",
        LogAddExp => "fmax($a, $b) + log1p(exp($a == $b ? ($T)0 : -fabs($a - $b)))",
        Pow | Atan2 | Hypot | CopySign | NextAfter => "$f($a, $b)",
        IsNan => "$a != $a",
        IsInfinite => "isinf($a) != 0",
        IsFinite => "isfinite($a) != 0",
        SignBit => "signbit($a) != 0",
        Negative => "-$a",
        Abs => "fabs($a)",
        Relu => "$a <= 0 ? ($T)0 : $a",
        Sign => "$a > 0 ? ($T)1 : $a < 0 ? ($T)-1 : $a",
        Square => "$a * $a",
        Reciprocal => "($T)1 / $a",
        Conj => "$a",
        Arg => "atan2(($T)0, $a)",
        Round => "rint($a)",
        RoundAway => "round($a)",
        Sigmoid => "($a < 0 ? exp($a) : ($T)1) / (($T)1 + exp(-fabs($a)))",
        Sqrt | Cbrt | Floor | Ceil | Trunc | Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p
        | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh
        | Erf | Erfc => "$f($a)",
        Lgamma | Digamma | Trigamma => "$f((widest)$a)",
        _ => return None,
    })
}

fn complex_template(op: MapOp) -> Option<&'static str> {
    use MapOp::*;
    Some(match op {
        Add | Subtract | Multiply | Divide | Pow | Equal | NotEqual => "$T_$f($a, $b)",
        IsNan | IsInfinite | IsFinite | Negative | Abs | Sign | Square | Reciprocal | Sqrt
        | Conj | Arg | Round | Exp | Expm1 | Log | Log2 | Log10 | Log1p | Sin | Cos | Tan
        | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => "$T_$f($a)",
        _ => return None,
    })
}

fn integer_template(op: MapOp, dtype: DataType) -> Option<&'static str> {
    use MapOp::*;
    // Dividing the least value by -1 would trap.
    let signed = dtype.is_signed();
    Some(match op {
        Add => "($U)$a + ($U)$b",
        Subtract => "($U)$a - ($U)$b",
        Multiply => "($U)$a * ($U)$b",
        Square => "($U)$a * ($U)$a",
        Negative => "($U)0 - ($U)$a",
        Abs => "$a < 0 ? ($U)0 - ($U)$a : ($U)$a",
        // The forms that floats have for these two crash rusticl's compiler on `i8`.
        Relu => "$a * ($a > 0)",
        Sign => "($a > 0) - ($a < 0)",
        Divide if signed => "$b == 0 ? ($T)0 : $b == -1 ? ($T)(($U)0 - ($U)$a) : $a / $b",
        FloorDivide if signed => {
            "$b == 0 ? ($T)0 : $b == -1 ? ($T)(($U)0 - ($U)$a) : $a / $b - ($T)($a % $b != 0 && ($a < 0) != ($b < 0))"
        }
        Rem if signed => "$b == 0 || $b == -1 ? ($T)0 : $a % $b",
        Remainder if signed => {
            "$b == 0 || $b == -1 || $a % $b == 0 ? ($T)0 : $a % $b + (($a < 0) != ($b < 0) ? $b : ($T)0)"
        }
        Divide | FloorDivide => "$b == 0 ? ($T)0 : $a / $b",
        Rem | Remainder => "$b == 0 ? ($T)0 : $a % $b",
        Pow if signed => "$b >= 0 || $a == 1 || $a == -1 ? wrapping_pow((u64)$a, (u64)$b) : 0",
        Pow => "wrapping_pow($a, $b)",
        Maximum => "$a > $b ? $a : $b",
        Minimum => "$a < $b ? $a : $b",
        BitAnd => "$a & $b",
        BitOr => "$a | $b",
        BitXor => "$a ^ $b",
        BitNot if dtype == DataType::Bool => "!$a",
        BitNot => "~$a",
        ShiftLeft => "(u64)$b < $N ? ($U)$a << $b : 0",
        ShiftRight => "(u64)$b < $N ? $a >> $b : $a < 0 ? ($T)-1 : ($T)0",
        _ => return None,
    })
}
