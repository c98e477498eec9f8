//! Adding a border to an array.

use super::selection::take;
use super::stored::vector;
use crate::args::PerAxis;
use crate::backend::{Engine, Input, Output, Written};
use crate::untyped::{Graph, Owned};
use crate::{Error, Layout, Result};

/// What [`pad`](super::Rearrange::pad) puts in the border. Each example pads `1 2 3` by two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PadMode<T> {
    /// One value: `0 0 | 1 2 3 | 0 0`.
    Constant(T),
    /// The nearest element: `1 1 | 1 2 3 | 3 3`.
    Edge,
    /// The mirror image in the last element: `3 2 | 1 2 3 | 2 1`.
    Reflect,
    /// The mirror image in the edge: `2 1 | 1 2 3 | 3 2`.
    Symmetric,
    /// The other end: `2 3 | 1 2 3 | 1 2`.
    Wrap,
}

impl<T> PadMode<T> {
    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> PadMode<U> {
        match self {
            Self::Constant(value) => PadMode::Constant(convert(value)),
            Self::Edge => PadMode::Edge,
            Self::Reflect => PadMode::Reflect,
            Self::Symmetric => PadMode::Symmetric,
            Self::Wrap => PadMode::Wrap,
        }
    }

    /// The index, on an axis of length `len`, that shows at `position`, which may lie outside it.
    fn source(&self, position: isize, len: usize) -> usize {
        let (position, len) = (position as i128, len as i128);
        let folded = |period: i128, mirror: i128| {
            let phase = position.rem_euclid(period.max(1));
            phase.min(mirror - phase)
        };
        (match self {
            Self::Constant(_) | Self::Edge => position.clamp(0, len - 1),
            Self::Reflect => folded(2 * len - 2, 2 * len - 2),
            Self::Symmetric => folded(2 * len, 2 * len - 1),
            Self::Wrap => position.rem_euclid(len),
        }) as usize
    }

    /// The widest border that is one evenly spaced run of an axis of length `len`.
    fn reach(&self, len: usize) -> usize {
        match self {
            Self::Constant(_) | Self::Edge => usize::MAX,
            Self::Reflect => len.saturating_sub(1),
            Self::Symmetric | Self::Wrap => len,
        }
    }

    /// The border of `width` that starts at `position` on `axis`, if it is within reach.
    fn border(&self, inner: &Layout, axis: usize, position: isize, width: usize) -> Layout {
        let len = inner.shape()[axis];
        let (first, last) =
            (self.source(position, len), self.source(position + width as isize - 1, len));
        let run = inner.narrowed(axis, first.min(last), first.abs_diff(last) + 1);
        run.flipped(&(0..=axis).map(|a| a == axis && last < first).collect::<PerAxis<_>>())
    }
}

pub(super) fn pad(
    engine: &dyn Engine,
    inner: &Input<'_>,
    widths: &[(usize, usize)],
    mode: &PadMode<Graph<'_>>,
) -> Result<Owned> {
    let refuse = |rule| Err(Error::shape("pad", inner.shape(), rule));
    let mut widths = match (widths, inner.shape().len()) {
        (&[all], rank) => PerAxis::from_elem(all, rank),
        (each, rank) if each.len() == rank => PerAxis::from_slice(each),
        _ => {
            return refuse(format!(
                "takes one pair of widths, or one for each axis, not {widths:?}"
            ));
        }
    };
    let axes = inner.shape().iter().copied().zip(widths.clone());
    let grown =
        axes.clone().map(|(len, (before, after))| len.saturating_add(before).saturating_add(after));
    let layout = Layout::row_major(&grown.collect::<PerAxis<_>>())?;
    let axes =
        axes.enumerate().map(|(axis, (len, (before, after)))| (axis, len, before.max(after)));
    if !matches!(mode, PadMode::Constant(_))
        && let Some((axis, ..)) = axes.clone().find(|&(_, len, width)| len == 0 && width > 0)
    {
        return refuse(format!("axis {axis} is empty, so only a constant can pad it"));
    }
    Owned::build(engine, inner.dtype(), layout, |output| {
        // Borders beyond the mode's reach are gathered.
        let (mut wider, has_elements) = (None, !output.layout().is_empty());
        for (axis, len, _) in
            axes.filter(|&(_, len, width)| has_elements && width > mode.reach(len))
        {
            let (before, _) = std::mem::take(&mut widths[axis]);
            let source = |i| mode.source(i as isize - before as isize, len) as i64;
            let indices = vector(engine, output.shape()[axis], source)?;
            wider = Some(take(
                engine,
                wider.as_ref().map_or(inner, Owned::input),
                axis,
                indices.input(),
            )?);
        }
        fill(engine, wider.as_ref().map_or(inner, Owned::input), &widths, mode, output)
    })
}

/// Writes `inner` and its borders on the last axes, for which there are `widths`.
fn fill(
    engine: &dyn Engine,
    inner: &Input<'_>,
    widths: &[(usize, usize)],
    mode: &PadMode<Graph<'_>>,
    output: Output<'_>,
) -> Result<Written> {
    if output.layout().is_empty() {
        // SAFETY: there are no elements.
        return Ok(unsafe { Written::promise() });
    }
    let [(before, after), rest @ ..] = widths else {
        return Graph::from(inner).eval_into(engine, output);
    };
    let axis = inner.shape().len() - widths.len();
    let len = inner.shape()[axis];
    let part = |start, len| output.with_layout(output.layout().narrowed(axis, start, len));
    fill(engine, inner, rest, mode, part(*before, len))?;
    for (start, width) in
        [(0, *before), (before + len, *after)].into_iter().filter(|side| side.1 > 0)
    {
        match mode {
            PadMode::Constant(value) => value.eval_into(engine, part(start, width))?,
            _ => {
                let border =
                    mode.border(inner.layout(), axis, start as isize - *before as isize, width);
                fill(engine, &inner.with_layout(border), rest, mode, part(start, width))?
            }
        };
    }
    // SAFETY: the middle and both borders were written, and together they cover the axis.
    Ok(unsafe { Written::promise() })
}
