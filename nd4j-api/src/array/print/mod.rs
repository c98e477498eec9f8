//! Printing arrays as NumPy does.

mod numbers;

use std::fmt::{self, Formatter};

use nd4j_buffer::{Scalar, with_element};

use super::sealed::Readable;
use super::{AnyArray, INDArray, NdArray, NdView, NdViewMut};
use crate::args::PerAxis;
use crate::backend::{Engine, Input};
use crate::layout::advance;
use crate::untyped::transfer;
use crate::{Backend, Element, Result};
use numbers::Digits;

/// Arrays with more elements than this are abridged.
const THRESHOLD: usize = 1000;
/// How many indices are shown at each end of an abridged axis.
const EDGE: usize = 3;
/// The most elements that an abridged array shows, however high its rank.
const MOST_SHOWN: usize = 1 << 16;
const LINE_WIDTH: usize = 75;

/// The indices of one axis that are shown: the first `head` and the last `tail`.
#[derive(Clone, Copy)]
struct Shown {
    len: usize,
    head: usize,
    tail: usize,
}

impl Shown {
    fn of(shape: &[usize], abridge: bool) -> PerAxis<Self> {
        let mut count = 1;
        let show = |&len: &usize| {
            let (head, tail) = match abridge {
                true if count * len.min(2 * EDGE) > MOST_SHOWN => (1, 0),
                true if len > 2 * EDGE => (EDGE, EDGE),
                _ => (len, 0),
            };
            count *= head + tail;
            Self { len, head, tail }
        };
        let mut axes: PerAxis<_> = shape.iter().rev().map(show).collect();
        axes.reverse();
        axes
    }

    /// The indices in order, with `None` for those left out.
    fn entries(self) -> impl Iterator<Item = Option<usize>> {
        let gap = (self.head + self.tail < self.len).then_some(None);
        (0..self.head).map(Some).chain(gap).chain((self.len - self.tail..self.len).map(Some))
    }
}

/// The elements that are shown, which are the only ones read.
fn read(engine: &dyn Engine, input: &Input<'_>, axes: &[Shown]) -> Result<Vec<Scalar>> {
    let mut positions = vec![input.layout().offset()];
    for (axis, &stride) in axes.iter().zip(input.layout().strides()) {
        let along = |start| axis.entries().flatten().map(move |i| advance(start, i, stride));
        positions = positions.into_iter().flat_map(along).collect();
    }
    let element = |position| {
        with_element!(input.dtype(), T => {
            transfer::element::<T>(engine, input, position).map(T::to_scalar)
        })
    };
    positions.into_iter().map(element).collect()
}

/// Lays words out in nested brackets.
struct Brackets<'a> {
    axes: &'a [Shown],
    comma: &'a str,
    words: std::vec::IntoIter<String>,
    text: String,
}

impl Brackets<'_> {
    fn nest(&mut self, depth: usize) {
        let rank = self.axes.len();
        let Some(axis) = self.axes.get(depth) else {
            return self.text.extend(self.words.next());
        };
        self.text.push('[');
        for (position, entry) in axis.entries().enumerate() {
            if position > 0 {
                self.text.push_str(self.comma);
                let column = self.text.bytes().rev().take_while(|&byte| byte != b'\n').count();
                let next = entry.and(self.words.as_slice().first()).map_or(3, String::len);
                match rank - 1 - depth {
                    0 if column + 1 + next + rank <= LINE_WIDTH => self.text.push(' '),
                    inner => self.break_line(inner.max(1), depth + 1),
                }
            }
            match entry {
                Some(_) => self.nest(depth + 1),
                None => self.text.push_str("..."),
            }
        }
        self.text.push(']');
    }

    fn break_line(&mut self, lines: usize, indent: usize) {
        self.text.truncate(self.text.trim_end().len());
        self.text.extend(std::iter::repeat_n('\n', lines).chain(std::iter::repeat_n(' ', indent)));
    }
}

fn print(
    engine: &dyn Engine,
    input: &Input<'_>,
    exact: bool,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let layout = input.layout();
    if layout.is_empty() {
        return f.write_str("[]");
    }
    // `dbg!` sets the alternate flag, and must not flood the terminal.
    let whole = layout.len() <= THRESHOLD || f.alternate() && !exact;
    let axes = Shown::of(layout.shape(), !whole);
    let values = match read(engine, input, &axes) {
        Ok(values) => values,
        Err(error) => return write!(f, "<{error}>"),
    };
    let digits = match f.precision() {
        Some(digits) => Digits::Exactly(digits),
        None => Digits::AtMost(if exact { usize::MAX } else { 8 }),
    };
    let mut words = numbers::words(&values, input.dtype(), digits);
    for word in &mut words {
        word.insert_str(0, &" ".repeat(f.width().unwrap_or(0).saturating_sub(word.len())));
    }
    let comma = if exact { "," } else { "" };
    let mut brackets =
        Brackets { axes: &axes, comma, words: words.into_iter(), text: String::new() };
    brackets.nest(0);
    f.write_str(&brackets.text)
}

fn debug(engine: &dyn Engine, input: &Input<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    print(engine, input, true, f)?;
    write!(f, ", shape {:?}, {}", input.shape(), input.dtype())
}

macro_rules! printing {
    ($([$($generics:tt)*] $array:ty;)*) => {$(
        /// Prints as NumPy does, with up to 8 decimals. `{:.3}` gives exactly 3, and `{:8}` a least
        /// width for each element. Above 1000 elements, only the ends of each axis are read and
        /// shown, unless `{:#}` asks for all.
        impl<$($generics)*> fmt::Display for $array {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                print(self.backend(), self.raw_input(), false, f)
            }
        }

        /// Prints every digit that tells values apart, then the shape and the element type. Long
        /// arrays are abridged.
        impl<$($generics)*> fmt::Debug for $array {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                debug(self.backend(), self.raw_input(), f)
            }
        }
    )*};
}
printing! {
    [T: Element, B: Backend] NdArray<T, B>;
    [T: Element, B: Backend] NdView<'_, T, B>;
    [T: Element, B: Backend] NdViewMut<'_, T, B>;
    [T: Element, B: Backend] crate::NdGuard<'_, T, B>;
    [B: Backend] AnyArray<B>;
}
