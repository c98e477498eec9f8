//! Random operands, in awkward layouts.

use fastrand::Rng;
use nd4j_buffer::{Buffer, Complex64, DataType, Element, Scalar, with_element};

use crate::backend::{Engine, Input, Reference};
use crate::untyped::{Owned, transfer};
use crate::{Layout, Result};

/// Small shapes, of every rank that is treated differently.
pub(super) const SMALL_SHAPES: &[&[usize]] =
    &[&[], &[1], &[0, 3], &[7], &[33], &[5, 3], &[1, 17], &[4, 2, 9], &[2, 1, 3, 2, 3]];

/// Shapes beyond a tile or a work group, and the last beyond a thread cut-off.
pub(super) const LARGE_SHAPES: &[&[usize]] =
    &[&[2051], &[701, 3], &[3, 701], &[67, 65], &[9, 35, 18], &[521, 263]];

/// How a sample lies in its memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Arrangement {
    RowMajor,
    ColumnMajor,
    Reversed,
    /// At an offset, with a gap after each element and each row.
    Gapped,
    /// Axes in any order and direction, some with gaps.
    Scrambled,
    /// As `Scrambled`, with some strides 0. Not for writing.
    Broadcast,
}

impl Arrangement {
    pub(super) const WRITABLE: [Self; 5] =
        [Self::RowMajor, Self::ColumnMajor, Self::Reversed, Self::Gapped, Self::Scrambled];

    pub(super) fn any_writable(rng: &mut Rng) -> Self {
        Self::WRITABLE[rng.usize(..Self::WRITABLE.len())]
    }

    pub(super) fn any(rng: &mut Rng) -> Self {
        if rng.usize(..6) == 0 { Self::Broadcast } else { Self::any_writable(rng) }
    }

    fn layout(self, shape: &[usize], rng: &mut Rng) -> Result<Layout> {
        let random = matches!(self, Self::Scrambled | Self::Broadcast);
        let mut fastest_first: Vec<usize> = (0..shape.len()).rev().collect();
        match self {
            Self::ColumnMajor => fastest_first.reverse(),
            _ if random => rng.shuffle(&mut fastest_first),
            _ => {}
        }
        let (mut strides, mut extent) = (vec![0; shape.len()], 1);
        let mut offset = if self == Self::Gapped { 3 } else { 0 };
        for axis in fastest_first {
            if self == Self::Broadcast && rng.bool() {
                continue;
            }
            let stride =
                extent + usize::from(self == Self::Gapped || random && rng.usize(..4) == 0);
            strides[axis] = stride as isize;
            if self == Self::Reversed || random && rng.bool() {
                strides[axis] *= -1;
                offset += stride * shape[axis].saturating_sub(1);
            }
            extent = stride * shape[axis].max(1);
        }
        Layout::new(shape, &strides, offset)
    }
}

/// What a sample holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Values {
    /// Anything, with many special values. Complex numbers stay moderate.
    Wild,
    /// Sixteenths from -4 to 4, whose sums and dot products are exact in `f32` in any order. Integers
    /// take any value.
    Moderate,
    /// Mostly ±1, with so few of 2 and ½ that no product leaves the range of `f32`.
    Factors,
    /// A handful of values with many ties, and now and then a NaN.
    Ties,
    /// Indices into an axis of this length, from either end.
    Indices(usize),
    /// One value everywhere.
    Constant(f64),
}

const SPECIAL: [f64; 16] = [
    f64::NAN,
    f64::INFINITY,
    0.0,
    1.0,
    0.5,
    2.5,
    3.0,
    1e-40,
    1e-310,
    1e-9,
    88.5,
    100.0,
    709.5,
    740.0,
    4e9,
    1e22,
];

impl Values {
    fn draw(self, dtype: DataType, len: usize, rng: &mut Rng) -> Scalar {
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        let mut sixteenths = || f64::from(rng.i8(-64..=64)) / 16.0;
        match self {
            Self::Indices(len) => Scalar::Int(rng.i64(-(len as i64)..len as i64)),
            Self::Constant(value) => Scalar::Float(value),
            _ if dtype == DataType::Bool => Scalar::Bool(rng.bool()),
            Self::Wild | Self::Moderate if dtype.is_complex() => {
                Scalar::Complex(Complex64::new(sixteenths(), sixteenths()))
            }
            Self::Wild | Self::Moderate if dtype.is_integer() => {
                let top = 1_i64 << (8 * dtype.size() - 1);
                let choices = [
                    top,
                    top.wrapping_sub(1),
                    rng.i64(-2..3),
                    rng.i64(-9..70),
                    rng.i64(..),
                    rng.i64(..),
                ];
                Scalar::Int(choices[rng.usize(..choices.len())])
            }
            Self::Moderate => Scalar::Float(sixteenths()),
            Self::Wild => {
                let choices = [
                    SPECIAL[rng.usize(..SPECIAL.len())],
                    rng.f64(),
                    (40.0 * rng.f64() - 30.0).exp2(),
                ];
                Scalar::Float(sign * choices[rng.usize(..choices.len())])
            }
            Self::Factors if dtype.is_integer() => Scalar::Int(rng.i64(..) | 1),
            Self::Factors if rng.usize(..len) < 6 => {
                Scalar::Float(if rng.bool() { 2.0 } else { 0.5 })
            }
            Self::Factors if dtype.is_complex() && rng.bool() => {
                Scalar::Complex(Complex64::new(0.0, sign))
            }
            Self::Factors => Scalar::Float(sign),
            Self::Ties if dtype.is_float() && rng.usize(..len) == 0 => Scalar::Float(f64::NAN),
            // The rare large values make the extreme of a long lane fall anywhere in it.
            Self::Ties => {
                Scalar::Int(if rng.usize(..len) < 8 { rng.i64(-99..99) } else { rng.i64(-3..4) })
            }
        }
    }
}

/// An operand: a vector of memory, and the layout of the elements in it.
#[derive(Clone)]
pub(super) struct Sample {
    memory: Owned,
    layout: Layout,
}

impl Sample {
    pub(super) fn new(
        rng: &mut Rng,
        dtype: DataType,
        shape: &[usize],
        arrangement: Arrangement,
        values: Values,
    ) -> Result<Self> {
        // Repeating a factor of 2 would overflow.
        let repeats_factors = (arrangement, values) == (Arrangement::Broadcast, Values::Factors);
        let layout = if repeats_factors { Arrangement::Scrambled } else { arrangement }
            .layout(shape, rng)?;
        // The elements beyond the span show up a backend that writes too far.
        let len = layout.span().end + 2;
        let buffer = with_element!(dtype, T => {
            Buffer::from_fn(len, |_| T::from_scalar(values.draw(dtype, len, rng)))?.into()
        });
        Ok(Self { memory: Owned::from_buffer(buffer, Layout::row_major(&[len])?)?, layout })
    }

    /// A copy in the memory of `engine`.
    pub(super) fn on(&self, engine: &dyn Engine) -> Result<Self> {
        let copy = transfer::to_host(&Reference, self.memory.input())?;
        Ok(Self { memory: transfer::from_host(engine, copy)?, layout: self.layout.clone() })
    }

    pub(super) fn input(&self) -> Input<'_> {
        self.memory.input().with_layout(self.layout.clone())
    }

    /// All the memory, gaps included.
    pub(super) fn into_memory(self) -> Owned {
        self.memory
    }
}
