//! The values of the constructors that compute each element from its position.

use nd4j_buffer::{Buffer, Element};

use crate::{Error, Float, Layout, RealNumber, Result};

/// `element` of each index of `layout`, in row-major order.
#[inline]
pub(super) fn tabulate<T: Element>(
    layout: &Layout,
    mut element: impl FnMut(&[usize]) -> T,
) -> Result<Buffer<T>> {
    let (shape, mut index) = (layout.shape(), [0; crate::MAX_RANK]);
    let index = &mut index[..shape.len()];
    Ok(Buffer::from_fn(layout.len(), |_| {
        let value = element(index);
        for (i, &len) in index.iter_mut().zip(shape).rev() {
            *i += 1;
            if *i < len {
                break;
            }
            *i = 0;
        }
        value
    })?)
}

/// The way from one number to another, in a unit in which its width does not overflow.
struct Line {
    unit: f64,
    start: f64,
    width: f64,
}

impl Line {
    fn new(from: f64, to: f64) -> Self {
        let unit = if (to - from).is_finite() { 1.0 } else { 2.0 };
        Self { unit, start: from / unit, width: to / unit - from / unit }
    }

    /// The number that lies so many units along.
    fn at(&self, distance: f64) -> f64 {
        (self.start + distance) * self.unit
    }
}

/// `f` of evenly spaced values, computed in `f64`.
pub(super) fn spaced<T: Float>(
    start: T,
    end: T,
    len: usize,
    f: impl Fn(f64) -> f64,
) -> Result<Buffer<T>> {
    let (from, to, gaps) = (start.cast::<f64>(), end.cast::<f64>(), len.saturating_sub(1));
    let line = Line::new(from, to);
    let step = line.width / gaps as f64;
    let value = |i| match i {
        0 => from,
        _ if i == gaps => to,
        _ if step.is_normal() => line.at(step * i as f64),
        // A subnormal step has lost digits, which its multiples would show.
        _ => line.at(line.width * (i as f64 / gaps as f64)),
    };
    Ok(Buffer::from_fn(len, |i| f(value(i)).cast())?)
}

/// The first `count` frequencies of `len` samples, negative from index `negative` on.
pub(super) fn frequencies<T: Float>(
    len: usize,
    spacing: f64,
    count: usize,
    negative: usize,
) -> Result<Buffer<T>> {
    if len == 0 || spacing == 0.0 {
        return Err(Error::argument(
            "fftfreq",
            format!("length {len} and spacing {spacing}: neither may be 0"),
        ));
    }
    let cycles = |k: usize| if k < negative { k as f64 } else { -((len - k) as f64) };
    Ok(Buffer::from_fn(count, |k| (cycles(k) / (len as f64 * spacing)).cast())?)
}

/// From `start` by `step`, short of `end`. Integers are counted exactly.
pub(super) fn steps<T: RealNumber>(start: T, end: T, step: T) -> Result<Buffer<T>> {
    let [from, to, by] = [start, end, step].map(T::cast::<f64>);
    if by == 0.0 || ![from, to, by].iter().all(|value| value.is_finite()) {
        let text =
            format!("from {start} to {end} by {step}: all must be finite, and the step not 0");
        return Err(Error::argument("arange", text));
    }
    if T::DTYPE.is_float() {
        let line = Line::new(from, to);
        let value = |i: usize| line.at(by / line.unit * i as f64).cast::<T>();
        let is_short = |i| if by > 0.0 { value(i) < end } else { value(i) > end };
        // The quotient may underflow to 0, and any number of the last values may round to the end.
        let most = ((line.width / by * line.unit).ceil() as usize).max(1);
        return Ok(Buffer::from_fn(leading(most, is_short), value)?);
    }
    let wide =
        |x: T| if x < T::ZERO { i128::from(x.cast::<i64>()) } else { x.cast::<u64>().into() };
    let distance = ((wide(end) - wide(start)) * wide(step).signum()).max(0).unsigned_abs();
    let len = usize::try_from(distance.div_ceil(wide(step).unsigned_abs())).unwrap_or(usize::MAX);
    Ok(Buffer::from_fn(len, |i| start.plus(step.times((i as u64).cast())))?)
}

/// How many of `0..len` pass `test`, given that those come first.
fn leading(mut len: usize, test: impl Fn(usize) -> bool) -> usize {
    let mut passed = 0;
    while passed < len {
        let middle = passed + (len - passed) / 2;
        (passed, len) = if test(middle) { (middle + 1, len) } else { (passed, middle) };
    }
    passed
}
