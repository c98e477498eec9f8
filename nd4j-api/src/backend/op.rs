//! Operations as data.

use super::{Input, MapOp, Output, Program};

/// A checked plan: what to compute, from what, and into where.
///
/// No operand is empty, and all are on the backend that is asked. The output never overlaps
/// itself, nor an input, except where its [`OpKind`] says so. `f16` and `bf16` are only stored, moved
/// and cast: arithmetic on them arrives as `f32`.
#[derive(Debug)]
pub struct Op<'a> {
    pub(crate) kind: OpKind<'a>,
    pub(crate) inputs: &'a [Input<'a>],
    pub(crate) output: Output<'a>,
}

impl<'a> Op<'a> {
    /// What to compute.
    #[inline]
    pub fn kind(&self) -> OpKind<'a> {
        self.kind
    }

    /// What is read.
    #[inline]
    pub fn inputs(&self) -> &[Input<'a>] {
        self.inputs
    }

    /// What is written.
    #[inline]
    pub fn output(&self) -> &Output<'a> {
        &self.output
    }

    /// Whether the operands are in host memory. They all are, or none is.
    #[inline]
    pub fn is_on_host(&self) -> bool {
        self.output.as_input().is_on_host()
    }
}

/// The kinds of operation, each with the form that its operands take.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum OpKind<'a> {
    /// `output[i] = program(inputs[0][i], inputs[1][i], …)`.
    ///
    /// All operands have one shape, of rank 1 or more; broadcasting shows as strides of 0. The
    /// output's strides are positive and descending, and axes that continue each other in every
    /// operand are merged. An input may be the output itself, element for element. There may be no
    /// inputs.
    #[non_exhaustive]
    Map {
        /// The function of one element from each input.
        program: &'a Program,
    },
    /// `output[i] = op over j of program(inputs[0][i, j], inputs[1][i, j], …)`.
    ///
    /// There is at least one input. The inputs' shape is the output's, of rank 1 or more, followed
    /// by one or more reduced axes. Within each group, axes are merged and ordered slowest first
    /// for the largest input; for [`ReduceOp::ArgMin`] and [`ReduceOp::ArgMax`] the reduced axes
    /// keep their logical order.
    #[non_exhaustive]
    Reduce {
        /// How values combine.
        op: ReduceOp,
        /// The function of one element from each input, whose results are combined.
        program: &'a Program,
    },
    /// `output[b] = inputs[0][b] · inputs[1][b]`, for shapes `[b…, m, n]`, `[b…, m, k]` and
    /// `[b…, k, n]`.
    ///
    /// All have one numeric type. The batch axes, of which there is at least one, are the same in
    /// all three, and merged.
    #[non_exhaustive]
    Gemm {},
}

impl OpKind<'_> {
    /// The kind's name, in lower case.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Map { .. } => "map",
            Self::Reduce { .. } => "reduce",
            Self::Gemm { .. } => "gemm",
        }
    }
}

/// How a reduction combines values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReduceOp {
    /// The sum of numbers. Rounding errors must grow no faster than those of a pairwise sum.
    Sum,
    /// The product of numbers.
    Product,
    /// The least of ordered values, `bool` included, as [`MapOp::Minimum`] picks it.
    Min,
    /// The greatest of ordered values, `bool` included, as [`MapOp::Maximum`] picks it.
    Max,
    /// As an `i64`, the row-major position among the reduced axes of the first NaN, or else of the
    /// first value that none is less than.
    ArgMin,
    /// As [`ArgMin`](Self::ArgMin), for the greatest.
    ArgMax,
}

impl ReduceOp {
    /// The function that combines two values, or `None` where the result is a position.
    #[inline]
    pub fn combiner(self) -> Option<MapOp> {
        match self {
            Self::Sum => Some(MapOp::Add),
            Self::Product => Some(MapOp::Multiply),
            Self::Min => Some(MapOp::Minimum),
            Self::Max => Some(MapOp::Maximum),
            Self::ArgMin | Self::ArgMax => None,
        }
    }
}
