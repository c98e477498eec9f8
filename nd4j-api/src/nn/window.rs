//! The options of convolutions and pools, and the sizes that follow from them.

use crate::backend::Window;
use crate::untyped::Lazy;
use crate::{Error, Result};

/// The greatest size, stride, padding or dilation. No position that is made of such overflows.
const MOST: usize = 1 << (usize::BITS * 3 / 8);

/// A number for both axes of an image, or `[rows, columns]`. A signal of one axis takes one number.
pub trait Pair: sealed::Pair {}

mod sealed {
    pub trait Pair {
        fn both(self) -> [usize; 2];
    }
}

impl Pair for usize {}
impl sealed::Pair for usize {
    fn both(self) -> [usize; 2] {
        [self; 2]
    }
}

impl Pair for [usize; 2] {}
impl sealed::Pair for [usize; 2] {
    fn both(self) -> [usize; 2] {
        self
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty => $value:expr;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(self, $name: $type) -> Self {
            Self { $name: $value, ..self }
        }
    )*};
}

/// How a convolution slides: `Conv::new().stride(2).padding(1)`. No number may pass 2²⁴.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conv {
    stride: [usize; 2],
    padding: [usize; 2],
    dilation: [usize; 2],
    output_padding: [usize; 2],
    pub(super) groups: usize,
}

impl Default for Conv {
    fn default() -> Self {
        Self::new()
    }
}

impl Conv {
    /// Steps of 1, no padding, and one group.
    pub const fn new() -> Self {
        Self {
            stride: [1; 2],
            padding: [0; 2],
            dilation: [1; 2],
            output_padding: [0; 2],
            groups: 1,
        }
    }

    setters! {
        /// The distance between two windows.
        stride: impl Pair => stride.both();
        /// How many zeros are added on each side.
        padding: impl Pair => padding.both();
        /// The distance between two taps of a window.
        dilation: impl Pair => dilation.both();
        /// How much longer a transposed convolution's result is, at the far end. Others ignore it.
        output_padding: impl Pair => output_padding.both();
        /// Cuts the channels and the filters into so many groups, which do not meet. With one for each
        /// channel, the convolution is depthwise.
        groups: usize => groups;
    }

    /// The window of filters of this `size`, which has a length for each of one or two axes.
    pub(super) fn window(&self, size: &[usize]) -> Result<Window> {
        let axes = size.len();
        Ok(Window {
            size: checked([size[0], size[axes - 1]], axes, 1, "window's size")?,
            stride: checked(self.stride, axes, 1, "stride")?,
            dilation: checked(self.dilation, axes, 1, "dilation")?,
            padding: checked(self.padding, axes, 0, "padding")?.map(|it| it as isize),
        })
    }

    /// The lengths that a transposed convolution makes of these `images`, which came with so many `axes`.
    pub(super) fn transposed(
        &self,
        window: &Window,
        images: &[usize],
        axes: usize,
    ) -> Result<[usize; 2]> {
        let extra = checked(self.output_padding, axes, 0, "output's padding")?;
        let len = |axis: usize| {
            if extra[axis] >= window.stride[axis].max(window.dilation[axis]) {
                let text = format!(
                    "the output's padding {} is below neither the stride nor the dilation",
                    extra[axis]
                );
                return Err(Error::argument("conv", text));
            }
            let steps =
                images[axis + 2].checked_sub(1).and_then(|it| it.checked_mul(window.stride[axis]));
            let len = steps.and_then(|it| it.checked_add(window.reach(axis, 1) + extra[axis]));
            let len = len
                .and_then(|it| it.checked_sub(2 * window.padding[axis] as usize))
                .filter(|&it| it > 0);
            len.ok_or_else(|| Error::shape("conv", images, "leaves no result, or too long a one"))
        };
        Ok([len(0)?, len(1)?])
    }
}

/// The windows of a pool: `Pool::new(3).stride(2).padding(1)`. No number may pass 2²⁴.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pool {
    size: [usize; 2],
    stride: [usize; 2],
    padding: [usize; 2],
    dilation: [usize; 2],
    pub(super) ceil_mode: bool,
    pub(super) count_padding: bool,
}

impl Pool {
    /// Windows of this size, side by side.
    pub fn new(size: impl Pair) -> Self {
        let size = size.both();
        Self {
            size,
            stride: size,
            padding: [0; 2],
            dilation: [1; 2],
            ceil_mode: false,
            count_padding: true,
        }
    }

    setters! {
        /// The distance between two windows.
        stride: impl Pair => stride.both();
        /// How far the windows reach out on each side: at most half their size.
        padding: impl Pair => padding.both();
        /// The distance between two taps of a window.
        dilation: impl Pair => dilation.both();
        /// Whether a last window may pass the far end, as in Caffe. At first it may not.
        ceil_mode: bool => ceil_mode;
        /// Whether the padding counts as zeros in a mean. At first it does.
        #[doc(alias = "count_include_pad")]
        count_padding: bool => count_padding;
    }

    /// The window over one or two `axes`.
    pub(super) fn window(&self, axes: usize) -> Result<Window> {
        let Self { size, stride, padding, dilation, .. } = *self;
        let size = &checked(size, axes, 1, "window's size")?[2 - axes..];
        let window = Conv { stride, padding, dilation, ..Conv::new() }.window(size)?;
        match (0..2).all(|axis| window.padding[axis] as usize <= window.size[axis] / 2) {
            true => Ok(window),
            false => Err(Error::argument(
                "pool",
                format!("the padding {padding:?} is over half the window {size:?}"),
            )),
        }
    }
}

/// The numbers for the rows and the columns. A signal of one axis is one row, which takes the `least`.
fn checked(pair: [usize; 2], axes: usize, least: usize, name: &str) -> Result<[usize; 2]> {
    let refuse = |text: String| Err(Error::argument("window", text));
    match pair.into_iter().find(|number| !(least..=MOST).contains(number)) {
        Some(number) => refuse(format!("the {name} {number} is not from {least} to {MOST}")),
        None if axes == 2 => Ok(pair),
        None if pair[0] == pair[1] => Ok([least, pair[1]]),
        None => refuse(format!("the {name} {pair:?} is for two axes, and the input has one")),
    }
}

pub(super) fn pair(numbers: impl Pair) -> [usize; 2] {
    numbers.both()
}

/// How many windows fit along each axis of the `images`, which came in the shape `given`.
pub(super) fn results(
    window: &Window,
    images: &[usize],
    ceil_mode: bool,
    given: &[usize],
) -> Result<[usize; 2]> {
    let count = |axis: usize| {
        let (len, padding, stride) =
            (images[axis + 2], window.padding[axis] as usize, window.stride[axis]);
        let room = len + 2 * padding + if ceil_mode { stride - 1 } else { 0 };
        let Some(steps) = room.checked_sub(window.reach(axis, 1)).map(|it| it / stride) else {
            let rule = format!(
                "a window of {} does not fit, with padding of {padding}",
                window.reach(axis, 1)
            );
            return Err(Error::shape("window", given, rule));
        };
        // No window starts in the far padding.
        Ok(steps + usize::from(!ceil_mode || steps * stride < len + padding))
    };
    Ok([count(0)?, count(1)?])
}

/// The shape of a batch over so many `axes`, as one of images: a signal is one row.
pub(super) fn as_images(shape: &[usize], axes: usize) -> Result<[usize; 4]> {
    match (axes, shape) {
        (1, &[batch, channels, len]) => Ok([batch, channels, 1, len]),
        (2, &[batch, channels, rows, columns]) => Ok([batch, channels, rows, columns]),
        (1, _) => Err(Error::shape("window", shape, "is not [batch, channels, length]")),
        _ => Err(Error::shape("window", shape, "is not [batch, channels, rows, columns]")),
    }
}

/// How many axes a window slides over, for the methods that take both ranks.
pub(super) fn axes_of(shape: &[usize]) -> usize {
    if shape.len() == 3 { 1 } else { 2 }
}

/// The reverse of [`as_images`].
pub(super) fn as_given(shape: [usize; 4], axes: usize) -> Vec<usize> {
    [&shape[..2], &shape[4 - axes..]].concat()
}

pub(super) fn images(values: Lazy<'_>, axes: usize) -> Result<Lazy<'_>> {
    let shape = as_images(values.shape(), axes)?;
    values.reshaped(&shape)
}
