//! Giving the same elements, in the same logical order, another shape.

use super::{Layout, check_shape};
use crate::args::PerAxis;
use crate::{Error, Result};

impl Layout {
    /// The shape that `lengths` asks of these elements, with a -1 filled in.
    pub(crate) fn infer_shape(&self, lengths: &[isize]) -> Result<PerAxis<usize>> {
        let refuse = |rule: &str| {
            Err(Error::shape("reshape", self.shape(), format!("cannot become {lengths:?}: {rule}")))
        };
        if lengths.iter().any(|&len| len < -1)
            || lengths.iter().filter(|&&len| len == -1).count() > 1
        {
            return refuse("the only negative length allowed is one -1");
        }
        let mut shape: PerAxis<usize> = lengths.iter().map(|len| len.unsigned_abs()).collect();
        check_shape(&shape)?;
        let known: usize = shape.iter().product();
        match lengths.iter().position(|&len| len == -1) {
            None if known == self.len() => {}
            None => return refuse(&format!("that has {known} elements, not {}", self.len())),
            Some(_) if known == 0 => return refuse("beside a 0, the -1 could be any length"),
            Some(axis) if self.len().is_multiple_of(known) => shape[axis] = self.len() / known,
            Some(_) => return refuse(&format!("{known} does not divide {}", self.len())),
        }
        Ok(shape)
    }

    /// These elements under a checked `shape` of equal size, if strides can express that.
    pub(crate) fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        if self.row_major {
            return Some(Self::packed(shape, (0..shape.len()).rev()).at_offset(self.offset()));
        }
        // From the fastest axis, each new axis is cut from an evenly spaced run of old ones.
        let mut old = self.axes().rev().filter(|&(len, _)| len != 1);
        let mut strides = PerAxis::from_elem(0, shape.len());
        let (mut run, mut stride) = (1, 1_isize);
        for (axis, &len) in shape.iter().enumerate().rev() {
            while run % len != 0 {
                let (old_len, old_stride) = old.next()?;
                if run == 1 {
                    stride = old_stride;
                } else if stride.checked_mul(run as isize) != Some(old_stride) {
                    return None;
                }
                run *= old_len;
            }
            strides[axis] = stride;
            (run, stride) = (run / len, stride.wrapping_mul(len as isize));
        }
        Some(Self::from_axes(self.offset(), shape.iter().copied().zip(strides)))
    }

    /// [`reshaped`](Self::reshaped) for a view that writes through, which a copy would not.
    pub(crate) fn reshaped_in_place(&self, lengths: &[isize]) -> Result<Self> {
        let shape = self.infer_shape(lengths)?;
        self.reshaped(&shape).ok_or_else(|| {
            let rule = format!("strides {:?} cannot be reshaped without a copy", self.strides());
            Error::mismatch("reshape", self.shape(), &shape, rule)
        })
    }
}
