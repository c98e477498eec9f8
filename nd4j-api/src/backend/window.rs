//! What the kinds of operation for networks have in common.

/// How many outputs' weights lie side by side in a panel; see [`Backend::TAKES_PANELS`](super::Backend::TAKES_PANELS).
pub const PANEL: usize = 16;

/// The elements of an image that go into one result. Each field has the rows first, and then the columns.
///
/// Tap `t` of result `i` is at `i * stride + t * dilation - padding`, which may be outside the image on
/// either side. The output's shape says how many results there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// How many taps there are: at least one.
    pub size: [usize; 2],
    /// The distance between two results' first taps: at least 1.
    pub stride: [usize; 2],
    /// The distance between two taps: at least 1.
    pub dilation: [usize; 2],
    /// How far before the image the first tap of the first result is. It may be negative.
    pub padding: [isize; 2],
}

impl Window {
    /// One tap for each result, at its own place.
    pub const POINT: Self =
        Self { size: [1; 2], stride: [1; 2], dilation: [1; 2], padding: [0; 2] };

    /// The length that one or more neighbouring `results` reach over, on one `axis` of the two.
    #[inline]
    pub fn reach(&self, axis: usize, results: usize) -> usize {
        (results - 1) * self.stride[axis] + (self.size[axis] - 1) * self.dilation[axis] + 1
    }
}
