//! The text form: an ordering, a shape and nested brackets. It looks like JSON, but need not be.

use std::io::{Read, Write};

use nd4j_buffer::{BufferRead, DataType, Scalar};

use crate::io::check_downloaded;
use crate::io::error::{excerpt, invalid};
use crate::io::number::{self, Collected, check_real};
use crate::io::stored::{Elements, Stored};
use crate::{Layout, Order, Result};

/// The columns that each value is aligned in, and the decimals that a float has.
const WIDTH: usize = 25;
const DECIMALS: usize = 18;

pub(in crate::io) fn read(reader: &mut dyn Read, dtype: DataType) -> Result<Stored> {
    check_real(dtype)?;
    let mut elements = Collected::new(dtype);
    let text = std::io::read_to_string(reader)?;
    check_downloaded(text.as_bytes())?;
    let (shape, rest) = after_key(&text, "shape")?
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .ok_or_else(|| invalid("the shape is not in brackets"))?;
    let bad_shape = |_| invalid(format!("{} is not a shape", excerpt(shape)));
    let lengths = shape.trim().split_terminator(',').map(|len| len.trim().parse::<usize>());
    let shape: Vec<_> = lengths.collect::<Result<_, _>>().map_err(bad_shape)?;
    let layout = Layout::dense(shape, Order::RowMajor)?;
    let (data, _) = after_key(rest, "data")?
        .split_once('}')
        .ok_or_else(|| invalid("truncated: the closing brace is missing"))?;

    if layout.is_empty() && data.contains(|c: char| !c.is_whitespace() && !"[],".contains(c)) {
        return Err(invalid(format!("shape {:?} is empty, but there is data", layout.shape())));
    }
    let mut rest = data;
    let misplaced = |rest: &str, what: &str| {
        let offset = rest.trim_start().as_ptr().addr() - text.as_ptr().addr();
        let (line, shape) = (1 + text[..offset].matches('\n').count(), layout.shape());
        invalid(format!("line {line}: shape {shape:?} needs {what} at {}", excerpt(rest.trim())))
    };
    let skip = |rest: &mut &str, mark: char, count: usize| -> Result<()> {
        for _ in 0..count {
            let after = rest.trim_start().strip_prefix(mark);
            *rest = after.ok_or_else(|| misplaced(rest, &format!("{mark:?}")))?;
        }
        Ok(())
    };
    for index in 0..layout.len() {
        skip(&mut rest, ',', usize::from(index > 0))?;
        skip(&mut rest, '[', boundaries(layout.shape(), index))?;
        let (value, after) = rest.split_at(rest.find([',', ']']).unwrap_or(rest.len()));
        // Up to version 8, Java's symbol for NaN was the replacement character.
        let value = if value.trim() == "\u{fffd}" { "nan" } else { value.trim() };
        let bits = match value {
            "false" => number::parse("0", dtype),
            "true" => number::parse("1", dtype),
            _ => number::parse(value, dtype),
        };
        elements.push(bits.map_err(|_| misplaced(rest, &format!("a value of {dtype}")))?)?;
        rest = after;
        skip(&mut rest, ']', boundaries(layout.shape(), index + 1))?;
    }
    if !layout.is_empty() && !rest.trim().is_empty() {
        return Err(misplaced(rest, "the data to end"));
    }
    Ok(Stored { buffer: elements.finish()?, layout })
}

fn after_key<'a>(text: &'a str, key: &str) -> Result<&'a str> {
    let found = text.split_once(&format!("\"{key}\":")).map(|(_, rest)| rest.trim_start());
    found.ok_or_else(|| invalid(format!("this is not ND4J's text form: it has no {key:?}")))
}

/// How many axes start afresh at the element `index`, in row-major order.
fn boundaries(shape: &[usize], index: usize) -> usize {
    let mut block = 1;
    let starts = |len: &&usize| {
        block *= **len;
        index.is_multiple_of(block)
    };
    shape.iter().rev().take_while(starts).count()
}

pub(in crate::io) fn write(array: Elements<'_>, out: &mut dyn Write) -> Result<()> {
    check_real(array.dtype())?;
    let shape = array.layout().shape();
    let order = if array.order() == Order::RowMajor { 'c' } else { 'f' };
    writeln!(out, "{{\n\"filefrom\": \"dl4j\",\n\"ordering\": \"{order}\",")?;
    writeln!(out, "\"shape\":\t{shape:?},\n\"data\":")?;
    array.in_order(Order::RowMajor, &mut |elements| {
        let width = if elements.len() == 1 { 0 } else { WIDTH };
        for index in 0..elements.len() {
            let (opened, closed) = (boundaries(shape, index), boundaries(shape, index + 1));
            match (index, opened) {
                (0, _) => {}
                (_, 0) => write!(out, ",")?,
                _ => write!(out, ", {}{}", "\n".repeat(opened), " ".repeat(shape.len() - opened))?,
            }
            let value = spell(elements.get_number(index)?);
            write!(out, "{}{value:>width$}{}", "[".repeat(opened), "]".repeat(closed))?;
        }
        Ok(())
    })?;
    Ok(writeln!(out, "{}\n}}", if shape.contains(&0) { "[]" } else { "" })?)
}

/// A value as Java's `DecimalFormat` gives it to ND4J.
fn spell(value: Scalar) -> String {
    let Scalar::Float(value) = value else { return value.to_string() };
    let shortest = format!("{value:e}");
    match shortest.split_once('e') {
        None => shortest.replace("inf", "∞"),
        Some((zero, _)) if value == 0.0 => zero.into(),
        Some((mantissa, exponent)) => {
            let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
            format!("{whole}.{fraction:0<DECIMALS$}E{exponent}")
        }
    }
}
