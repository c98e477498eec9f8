//! Real elements as text. An element travels as its bits, so that nothing here is generic and a NaN
//! keeps its payload.

use std::io::{self, Write};

use nd4j_buffer::{DataBuffer, DataType, Element, Endian, Scalar, with_element};

use super::error::{reserve, unsupported};
use crate::Result;

/// Why some text is not an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Misfit {
    NotANumber,
    /// It is a number, but a fraction or out of range.
    NotOfType,
}

/// Elements that are collected one by one, and complex ones part by part.
pub(super) struct Collected {
    dtype: DataType,
    bytes: Vec<u8>,
}

impl Collected {
    pub(super) fn new(dtype: DataType) -> Self {
        Self { dtype, bytes: Vec::new() }
    }

    #[inline]
    pub(super) fn push(&mut self, bits: u64) -> Result<()> {
        let len = self.bytes.len() + self.dtype.real().size();
        reserve(&mut self.bytes, size_of::<u64>())?;
        self.bytes.extend_from_slice(&bits.to_le_bytes());
        self.bytes.truncate(len);
        Ok(())
    }

    pub(super) fn finish(self) -> Result<DataBuffer> {
        Ok(DataBuffer::from_bytes(&self.bytes, self.dtype, Endian::Little)?)
    }
}

pub(super) fn check_real(dtype: DataType) -> Result<()> {
    if dtype.is_complex() {
        let text = format!("the format has no {dtype}: take the real and imaginary parts apart");
        return Err(unsupported(text));
    }
    Ok(())
}

/// Reads a number whose decimal mark is a point. Integers never pass through a float.
#[inline]
pub(super) fn parse(text: &str, dtype: DataType) -> Result<u64, Misfit> {
    let plain = match dtype {
        DataType::F64 => text.parse().ok().filter(|x: &f64| x.is_finite()).map(f64::to_bits),
        DataType::F32 => {
            text.parse().ok().filter(|x: &f32| x.is_finite()).map(|x| x.to_bits().into())
        }
        _ => None,
    };
    plain.map_or_else(|| parse_any(text, dtype), Ok)
}

fn parse_any(text: &str, dtype: DataType) -> Result<u64, Misfit> {
    if !dtype.is_float() {
        if let Ok(integer) = text.parse() {
            return from_integer(integer, dtype);
        }
        let truth = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word));
        if let (Some(truth), DataType::Bool) = (truth, dtype) {
            return Ok(truth as u64);
        }
    }
    let text = text.replace('−', "-").to_ascii_lowercase();
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    if let Some(mantissa) = non_finite(unsigned, dtype) {
        let (width, fraction) = (dtype.size() * 8, mantissa_bits(dtype).ok_or(Misfit::NotOfType)?);
        let exponent = (1 << (width - 1)) - (1 << fraction);
        return Ok(u64::from(text.starts_with('-')) << (width - 1) | exponent | mantissa);
    }
    // Fortran writes the exponent of a double after a D.
    let text = text.replace('d', "e");
    let value: f64 = text.parse().map_err(|_| Misfit::NotANumber)?;
    let value = match dtype {
        DataType::F32 => text.parse::<f32>().map_or(value, f64::from),
        _ if dtype.is_float() => value,
        _ => return from_integer(exact_integer(&text).ok_or(Misfit::NotOfType)?, dtype),
    };
    let (bits, rounded) = convert(Scalar::Float(value), dtype);
    if f64::from_scalar(rounded).is_finite() { Ok(bits) } else { Err(Misfit::NotOfType) }
}

/// The mantissa that a spelling of infinity or NaN, in lower case and without its sign, stands for.
fn non_finite(word: &str, dtype: DataType) -> Option<u64> {
    let quiet = 1 << (mantissa_bits(dtype).unwrap_or(1) - 1);
    // Microsoft's C library wrote 1.#INF00 and 1.#QNAN0, and YAML has .inf and .nan.
    let word = match word.strip_prefix("1.#") {
        Some(word) => word.trim_end_matches("e+000").trim_end_matches('0'),
        None if word == "ind" => return None,
        None => word.strip_prefix('.').unwrap_or(word),
    };
    match word {
        "inf" | "infinity" | "∞" => Some(0),
        "nan" | "qnan" | "snan" | "nanq" | "nans" | "ind" => Some(quiet),
        _ => {
            let note = word.strip_prefix("nan(")?.strip_suffix(')')?;
            let payload = note.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
            Some(payload.filter(|payload| (1..2 * quiet).contains(payload)).unwrap_or(quiet))
        }
    }
}

/// The value of a decimal such as `12.0` or `1.5e3`, if it is whole.
fn exact_integer(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if !significant.ends_with(|c: char| c.is_ascii_digit()) {
        return Some(0);
    }
    let zeros = (digits.len() - significant.len()) as i128 - fraction.len() as i128;
    let power = u32::try_from(zeros + i128::from(exponent.parse::<i64>().ok()?)).ok()?;
    significant.parse::<i128>().ok()?.checked_mul(10_i128.checked_pow(power)?)
}

fn from_integer(value: i128, dtype: DataType) -> Result<u64, Misfit> {
    match convert(Scalar::UInt(value as u64), dtype) {
        (bits, Scalar::Int(kept)) if i128::from(kept) == value => Ok(bits),
        (bits, Scalar::UInt(kept)) if i128::from(kept) == value => Ok(bits),
        (bits, Scalar::Bool(kept)) if i128::from(kept) == value => Ok(bits),
        _ => Err(Misfit::NotOfType),
    }
}

/// The bits of `value` cast to `dtype`, and what they are worth.
fn convert(value: Scalar, dtype: DataType) -> (u64, Scalar) {
    with_element!(dtype, T => {
        let element = T::from_scalar(value);
        (bits_of(element), element.to_scalar())
    })
}

fn bits_of<T: Element>(element: T) -> u64 {
    let bytes = bytemuck::bytes_of(&element).iter();
    let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    match Endian::NATIVE {
        Endian::Little => bytes.rfold(0, append),
        Endian::Big => bytes.fold(0, append),
    }
}

fn mantissa_bits(dtype: DataType) -> Option<u32> {
    match dtype {
        DataType::BF16 => Some(7),
        DataType::F16 => Some(10),
        DataType::F32 => Some(23),
        DataType::F64 => Some(52),
        _ => None,
    }
}

/// Writes the shortest text that [`parse`] turns into the same bits.
pub(super) fn write_exact<T: Element>(out: &mut dyn Write, element: T) -> io::Result<()> {
    match (element.to_scalar(), mantissa_bits(T::DTYPE)) {
        (Scalar::Float(value), Some(fraction)) if value.is_nan() => {
            let bits = bits_of(element);
            let sign = if bits >> (size_of::<T>() * 8 - 1) == 1 { "-" } else { "" };
            match bits & ((1 << fraction) - 1) {
                payload if payload == 1 << (fraction - 1) => write!(out, "{sign}nan"),
                payload => write!(out, "{sign}nan({payload:#x})"),
            }
        }
        (Scalar::Float(value), _) if T::DTYPE == DataType::F64 => write!(out, "{value:?}"),
        (Scalar::Float(value), _) => write!(out, "{:?}", value as f32),
        (Scalar::Bool(value), _) => write!(out, "{}", u8::from(value)),
        (integer, _) => write!(out, "{integer}"),
    }
}
