//! Convolutions as products with a matrix of patches, and pooling as a fold of shifted views.

use std::ops::Range;

use crate::backend::MapOp::{BitAnd, BitOr, Equal, IsNan};
use crate::backend::{OpKind, Output, PANEL, ReduceOp, Window, Written};
use crate::layout::check_shape;
use crate::untyped::{Lazy, Owned, Term, lazy};
use crate::{Layout, Result};

/// The most elements in the patches of several images.
const PATCHES: usize = 1 << 22;

/// Up to this many taps, a pool is one expression.
const FUSED_TAPS: usize = 32;

/// A dense layout for images of this `shape`, with the channels last if they are so in `like`.
pub(crate) fn image_layout(shape: [usize; 4], like: &Layout) -> Result<Layout> {
    check_shape(&shape)?;
    let (channels, step) = like.axis(1);
    let is_slower = |(len, stride): (usize, isize)| len == 1 || stride.abs() > step.abs();
    let is_last = channels > 1 && step != 0 && like.axes().skip(2).all(is_slower);
    Ok(Layout::packed(&shape, if is_last { [1, 3, 2, 0] } else { [3, 2, 1, 0] }.into_iter()))
}

/// The images of this `shape` that `fill` writes, in the type and the order of `like`.
pub(crate) fn new_images<'a>(
    shape: [usize; 4],
    like: &Lazy<'a>,
    fill: impl FnOnce(Output<'_>) -> Result<Written>,
) -> Result<Lazy<'a>> {
    let layout = image_layout(shape, like.input().layout())?;
    Ok(like.beside(Owned::build(like.engine, like.dtype(), layout, fill)?))
}

/// All that the windows of some results reach, and where an image is within that.
pub(crate) struct Frame {
    window: Window,
    results: [usize; 2],
    /// The part of it that the image covers.
    inside: [Range<usize>; 2],
}

impl Frame {
    /// For the images of these shapes, whose `results` are not empty.
    pub(crate) fn new(window: Window, image: &[usize], results: &[usize]) -> Self {
        let inside = [0, 1].map(|axis| {
            let reach = window.reach(axis, results[axis + 2]) as isize;
            let at =
                |index: usize| (index as isize + window.padding[axis]).clamp(0, reach) as usize;
            at(0)..at(image[axis + 2])
        });
        Self { window, results: [results[2], results[3]], inside }
    }

    /// Its layout, for images like these.
    pub(crate) fn layout(&self, images: &Layout) -> Result<Layout> {
        let [rows, columns] = [0, 1].map(|axis| self.window.reach(axis, self.results[axis]));
        image_layout([images.shape()[0], images.shape()[1], rows, columns], images)
    }

    /// What the frame and the images have in common, of the frame.
    fn of_frame(&self, frame: &Layout) -> Layout {
        let [rows, columns] = &self.inside;
        frame.narrowed(2, rows.start, rows.len()).narrowed(3, columns.start, columns.len())
    }

    /// The same, of the images.
    fn of_images(&self, images: &Layout) -> Layout {
        (0..2).fold(images.clone(), |layout, axis| {
            let (inside, len) = (&self.inside[axis], layout.shape()[axis + 2] as isize);
            let start = (inside.start as isize - self.window.padding[axis]).clamp(0, len);
            layout.narrowed(axis + 2, start as usize, inside.len())
        })
    }

    /// The frame, with `border` around the images.
    pub(crate) fn around<'a>(&self, images: &Lazy<'a>, border: f64) -> Result<Lazy<'a>> {
        let inner = images.view(|layout| Ok(self.of_images(layout)))?;
        let layout = self.layout(images.input().layout())?;
        if inner.shape() == layout.shape() {
            return Ok(inner);
        }
        let framed = Owned::build(images.engine, images.dtype(), layout, |output| {
            let mut rest = output.layout().clone();
            for (axis, inside) in (2..).zip(&self.inside) {
                for (start, end) in [(0, inside.start), (inside.end, rest.shape()[axis])] {
                    let side = rest.narrowed(axis, start, end - start);
                    images.number(border).write(output.with_layout(side))?;
                }
                rest = rest.narrowed(axis, inside.start, inside.len());
            }
            inner.write(output.with_layout(rest))
        });
        Ok(images.beside(framed?))
    }

    /// The `frame` by image, channel, tap and result. It is only for reading.
    fn windows(&self, frame: &Layout) -> Result<Layout> {
        let Window { size, stride, dilation, .. } = self.window;
        let along = |lengths: [usize; 2], steps: [usize; 2]| {
            [0, 1].map(|k| (lengths[k], frame.axis(k + 2).1.wrapping_mul(steps[k] as isize)))
        };
        let axes =
            [[frame.axis(0), frame.axis(1)], along(size, dilation), along(self.results, stride)];
        check_shape(&Vec::from_iter(axes.as_flattened().iter().map(|axis| axis.0)))?;
        Ok(Layout::from_axes(frame.offset(), axes.into_iter().flatten()))
    }

    pub(crate) fn taps(&self) -> Range<usize> {
        0..self.window.size[0] * self.window.size[1]
    }

    /// One of the [`taps`](Self::taps) of every result, in the `frame`.
    pub(crate) fn tap(&self, frame: &Layout, tap: usize) -> Result<Layout> {
        let (row, column) = (tap / self.window.size[1], tap % self.window.size[1]);
        self.windows(frame)?.indexed(2, row as isize)?.indexed(2, column as isize)
    }

    /// Writes images `like` these, in which each element is the sum of the `share` of each tap that meets it.
    pub(crate) fn gather<'a>(
        &self,
        like: &Lazy<'a>,
        share: impl Fn(usize) -> Lazy<'a>,
        output: Output<'_>,
    ) -> Result<Written> {
        let zero = like.number(0.0);
        let mut framed = zero.eval_as(self.layout(output.layout())?)?;
        let sums = framed.output(like.engine)?;
        for tap in self.taps() {
            share(tap).add_to(sums.with_layout(self.tap(sums.layout(), tap)?))?;
        }
        let met = self.of_images(output.layout());
        if met.shape() != output.shape() {
            zero.write(output.whole())?;
        }
        like.beside(framed).view(|layout| Ok(self.of_frame(layout)))?.write(output.with_layout(met))
    }

    /// Lends `each` the patches of a few images at a time, as `[images, groups, terms, results]`.
    pub(crate) fn for_patches<'a>(
        &self,
        images: &Lazy<'a>,
        groups: usize,
        mut each: impl FnMut(usize, Lazy<'a>) -> Result<()>,
    ) -> Result<()> {
        let (count, results) = (images.shape()[0], self.results[0] * self.results[1]);
        let terms = images.shape()[1] / groups * self.taps().len();
        let step = (PATCHES / groups / terms / results).max(1);
        (0..count).step_by(step).try_for_each(|first| {
            let some = images.narrowed(0, first, step.min(count - first))?;
            let windows = self.around(&some, 0.0)?.view(|frame| self.windows(frame))?;
            each(first, windows.reshaped(&[some.shape()[0], groups, terms, results])?)
        })
    }
}

/// So many `outputs`' weights as an ordinary array of `rank` axes, from panels if they are in those.
pub(crate) fn without_panels<'a>(
    weights: &Lazy<'a>,
    outputs: usize,
    rank: usize,
) -> Result<Lazy<'a>> {
    match weights.shape() {
        [panels, PANEL, rest @ ..] if rest.len() + 1 == rank => {
            weights.clone().reshaped(&[&[panels * PANEL], rest].concat())?.narrowed(0, 0, outputs)
        }
        _ => Ok(weights.clone()),
    }
}

/// The `sums` times any scales, plus the biases, which run along the axis before the last `after`.
fn finished<'a>(sums: Lazy<'a>, operands: &[Lazy<'a>], after: usize) -> Result<Lazy<'a>> {
    let along = |vector: &Lazy<'a>| vector.view(|layout| Ok(layout.padded(0, after)));
    let scaled = if let Some(scales) = operands.get(3) { sums * along(scales)? } else { sums };
    Ok(scaled + along(&operands[2])?)
}

pub(super) fn linear(operands: &[Lazy<'_>], output: Output<'_>) -> Result<Written> {
    let weights = without_panels(&operands[1], output.shape()[1], 2)?.cast(output.dtype());
    finished(operands[0].matmul(&weights.mt()?)?, operands, 0)?.write(output)
}

pub(super) fn conv(
    operands: &[Lazy<'_>],
    window: Window,
    groups: usize,
    output: Output<'_>,
) -> Result<Written> {
    let (frame, filters) =
        (Frame::new(window, operands[0].shape(), output.shape()), output.shape()[1]);
    let weights = without_panels(&operands[1], filters, 4)?;
    let shape = [groups, filters / groups, weights.input().layout().len() / filters];
    let weights = weights.cast(output.dtype()).reshaped(&shape)?;
    frame.for_patches(&operands[0], groups, |first, patches| {
        let part = output.with_layout(output.layout().narrowed(0, first, patches.shape()[0]));
        finished(weights.matmul(&patches)?.reshaped(part.shape())?, operands, 2)?
            .write(part)
            .map(drop)
    })?;
    // SAFETY: the part of every image has been written.
    Ok(unsafe { Written::promise() })
}

pub(super) fn pool(
    images: &Lazy<'_>,
    op: ReduceOp,
    window: Window,
    output: Output<'_>,
) -> Result<Written> {
    let frame = Frame::new(window, images.shape(), output.shape());
    let framed = frame.around(images, if op == ReduceOp::Max { f64::NEG_INFINITY } else { 0.0 })?;
    if frame.taps().len() > FUSED_TAPS {
        let totals = framed.view(|layout| frame.windows(layout))?.reduce(op, &[2, 3])?;
        return totals.reshaped(output.shape())?.write(output);
    }
    let (tap, combine) =
        (|tap| framed.view(|it| frame.tap(it, tap)), op.combiner().expect("it combines"));
    let mut total = tap(0)?;
    for next in frame.taps().skip(1) {
        total = total.binary(combine, tap(next)?);
    }
    total.write(output)
}

pub(super) fn unpool(operands: &[Lazy<'_>], window: Window, output: Output<'_>) -> Result<Written> {
    let (x, arriving) = (&operands[0], &operands[1]);
    let (frame, shape) = (Frame::new(window, x.shape(), arriving.shape()), arriving.shape());
    let greatest = new_images([shape[0], shape[1], shape[2], shape[3]], x, |all| {
        lazy::run(OpKind::Pool { op: ReduceOp::Max, window: &window }, &operands[..1], all)
    })?;
    let framed = frame.around(x, f64::NEG_INFINITY)?;
    // The border must not win where all that is inside is -∞ too.
    let inside = frame.around(
        &x.beside(Term::constant(true)).broadcast(&[1, 1, x.shape()[2], x.shape()[3]])?,
        0.0,
    )?;

    let mut first = x.beside(Term::constant(0_i32));
    for tap in frame.taps().rev() {
        let values = framed.view(|layout| frame.tap(layout, tap))?;
        let inside = inside.view(|layout| frame.tap(layout, tap))?;
        let wins = values.clone().binary(Equal, &greatest).binary(BitOr, values.unary(IsNan));
        first = wins.binary(BitAnd, inside).select(tap as f64, first);
    }
    let (first, zero) = (first.stored()?, x.number(0.0));
    frame.gather(
        x,
        |tap| first.clone().binary(Equal, tap as f64).select(arriving, zero.clone()),
        output,
    )
}
