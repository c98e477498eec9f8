//! Writing numbers so that they line up in columns.

use nd4j_buffer::{Complex64, DataType, Element, Scalar, with_element};

/// How many digits follow the point.
#[derive(Clone, Copy)]
pub(super) enum Digits {
    /// As few as identify the value, up to this many.
    AtMost(usize),
    Exactly(usize),
}

/// Each value as a word, all of one width.
pub(super) fn words(values: &[Scalar], dtype: DataType, digits: Digits) -> Vec<String> {
    let column = |part: fn(Complex64) -> f64, plus, suffix| {
        let parts: Vec<_> = values.iter().map(|&z| part(Complex64::from_scalar(z))).collect();
        floats(&parts, dtype.real(), digits, plus, suffix)
    };
    if dtype.is_complex() {
        let parts = column(|z| z.re, "", "").into_iter().zip(column(|z| z.im, "+", "i"));
        parts.map(|(re, im)| re + &im).collect()
    } else if dtype.real().is_float() {
        column(|z| z.re, "", "")
    } else {
        right_aligned(values.iter().map(Scalar::to_string).collect())
    }
}

fn right_aligned(words: Vec<String>) -> Vec<String> {
    let width = words.iter().map(String::len).max().unwrap_or(0);
    words.iter().map(|word| format!("{word:>width$}")).collect()
}

/// Floats with their points in one column. `plus` marks those that are not negative.
fn floats(
    values: &[f64],
    dtype: DataType,
    digits: Digits,
    plus: &str,
    suffix: &str,
) -> Vec<String> {
    let scientific = needs_exponents(values, digits);
    let split = |&x: &f64| x.is_finite().then(|| Decimal::new(x.abs(), dtype, digits, scientific));
    let decimals: Vec<_> = values.iter().map(split).collect();
    let widest = |len: fn(&Decimal) -> usize| decimals.iter().flatten().map(len).max().unwrap_or(0);
    let places = widest(|decimal| decimal.fraction.len());
    let exponent_width = widest(|decimal| format!("{:+03}", decimal.exponent).len());
    let word = |(x, decimal): (&f64, &Option<Decimal>)| {
        let sign = if x.is_sign_negative() && !x.is_nan() { "-" } else { plus };
        match decimal {
            None => format!("{sign}{}{suffix}", if x.is_nan() { "nan" } else { "inf" }),
            Some(Decimal { whole, fraction, exponent }) if scientific => {
                format!("{sign}{whole}.{fraction:0<places$}e{exponent:+0exponent_width$}{suffix}")
            }
            Some(Decimal { whole, fraction, .. }) => {
                format!("{sign}{whole}.{fraction}{suffix}{}", " ".repeat(places - fraction.len()))
            }
        }
    };
    right_aligned(values.iter().zip(&decimals).map(word).collect())
}

/// Whether the magnitudes are huge or, unless the digits are fixed, tiny or far apart.
fn needs_exponents(values: &[f64], digits: Digits) -> bool {
    let sizes = values.iter().map(|x| x.abs()).filter(|&x| x.is_finite() && x != 0.0);
    let (least, most) = sizes.fold((f64::INFINITY, 0.0_f64), |(a, b), x| (a.min(x), b.max(x)));
    most >= 1e8 || matches!(digits, Digits::AtMost(_)) && (least < 1e-4 || most / least > 1e3)
}

/// The digits of a finite magnitude.
struct Decimal {
    whole: String,
    fraction: String,
    exponent: i32,
}

impl Decimal {
    fn new(x: f64, dtype: DataType, digits: Digits, scientific: bool) -> Self {
        let rounded = |places: usize| {
            Self::parse(&if scientific {
                format!("{x:.places$e}")
            } else {
                format!("{x:.places$}")
            })
        };
        let limit = match digits {
            Digits::Exactly(places) => return rounded(places),
            Digits::AtMost(limit) => limit,
        };
        let short = shortest(x, dtype);
        let all = Self::parse(&if scientific { format!("{short:e}") } else { short.to_string() });
        let mut decimal = if all.fraction.len() > limit { rounded(limit) } else { all };
        decimal.fraction.truncate(decimal.fraction.trim_end_matches('0').len());
        decimal
    }

    fn parse(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let exponent = exponent.parse().expect("Rust wrote the exponent");
        Self { whole: whole.into(), fraction: fraction.into(), exponent }
    }
}

/// The number with the fewest decimal digits that `dtype` rounds to `x`.
fn shortest(x: f64, dtype: DataType) -> f64 {
    if dtype == DataType::F64 {
        return x;
    }
    let mut candidates = (0..9).filter_map(|places| format!("{x:.places$e}").parse::<f64>().ok());
    candidates.find(|y| with_element!(dtype, T => y.cast::<T>().cast::<f64>()) == x).unwrap_or(x)
}
