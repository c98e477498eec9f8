//! Operations as data.

use super::{Input, MapOp, Output, Program, Window};

/// A checked plan: what to compute, from what, and into where.
///
/// No operand is empty, and all are on the backend that is asked. The output never overlaps
/// itself, nor an input, except where its [`OpKind`] says so. `f16` and `bf16` are only stored, moved
/// and cast, except where a composite says so: arithmetic on them arrives as `f32`.
#[derive(Debug)]
pub struct Op<'a> {
    pub(crate) kind: OpKind<'a>,
    pub(crate) inputs: &'a [Input<'a>],
    pub(crate) output: Output<'a>,
    /// The outputs after the first.
    pub(crate) others: &'a [Output<'a>],
}

// The further outputs are borrowed, but are as safe to unwind past as the first.
impl std::panic::UnwindSafe for Op<'_> {}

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

    /// The [`output`](Self::output), and then any others. Only [`OpKind::Maps`] and [`OpKind::Rows`]
    /// have others. None overlaps another.
    #[inline]
    pub fn outputs(&self) -> impl Iterator<Item = &Output<'a>> + Clone {
        std::iter::once(&self.output).chain(self.others)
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
    /// `output[b, k] = scale * sum over j < len of x[b, j] * exp(∓2πi * j * k / len)`.
    ///
    /// The batch axes, of which there is at least one, are the same in both operands, and merged.
    /// `x` is `inputs[0]`, padded with zeros. One operand is complex, and the other is of the same
    /// type or its real one:
    ///
    /// | Input | Its last axis, at most | Output | Its last axis |
    /// | --- | --- | --- | --- |
    /// | complex | `len` | complex | `len` |
    /// | real | `len` | complex | `len / 2 + 1`, or `len` |
    /// | complex | `len / 2 + 1` | real | `len` |
    ///
    /// In the last form `x[len - j]` is the conjugate of `x[j]`, and where those are one element its
    /// imaginary part is ignored. In the first, the input may be the output itself.
    #[non_exhaustive]
    Fft {
        /// The length of the signal, which is not 0.
        len: usize,
        /// Whether the sign in the exponent is positive.
        inverse: bool,
        /// The factor of each result.
        scale: f64,
    },
    /// The first elements of a [`Draw`](super::Draw), which defines every bit of them.
    ///
    /// There are no inputs. The output has rank 1, stride 1 and the draw's element type.
    #[non_exhaustive]
    Random {
        /// The elements, as a function of their position.
        draw: &'a super::Draw,
    },
    /// `output[b] = inputs[0][b] · inputs[1][b]`, for shapes `[b…, m, n]`, `[b…, m, k]` and
    /// `[b…, k, n]`.
    ///
    /// All have one numeric type. The batch axes, of which there is at least one, are the same in
    /// all three, and merged.
    #[non_exhaustive]
    Gemm {},
    /// `output[b, i] = op over j ≤ i of inputs[0][b, j]`, for one type and one shape `[b…, n]`.
    ///
    /// The batch axes, of which there is at least one, are merged and ordered slowest first for the
    /// output. Terms may be grouped in any way, and accumulated in a wider type.
    #[non_exhaustive]
    Scan {
        /// How values combine. It has a [`combiner`](ReduceOp::combiner).
        op: ReduceOp,
    },
    /// `output[i] = inputs[0][i, inputs[1][i], …, inputs[k][i]]`, for `k` of 1 or more.
    ///
    /// The indices are `i64` and have the output's shape, of rank 1 or more, whose axes are merged
    /// in row-major order. The table, `inputs[0]`, has the output's type. Its first axes are the
    /// output's, except that one along which it stands still has length 1 and stride 0. The `k`
    /// indexed axes follow.
    ///
    /// An index into an axis of length `n` has been checked to lie in `-n..n`, and a negative one
    /// counts from the end. That check may run on the backend, so a kernel must still keep any other
    /// value from reaching outside the table; which element it then names is unspecified.
    #[non_exhaustive]
    Gather {},
    /// `output[i, inputs[1][i], …, inputs[k][i]] = inputs[0][i]`, for each `i` in row-major order.
    ///
    /// This is [`Gather`](Self::Gather) in reverse: the output is the table, and `inputs[0]` has the
    /// shape of the indices. The output already holds values, which stay where no index names them.
    /// Where several name one element, the last wins.
    #[non_exhaustive]
    Scatter {
        /// Whether the values, which are then numbers, are added instead, in any order.
        add: bool,
    },
    /// `output[a, j]` is the index on axis `a` of the `j`th `true` of `inputs[0]`, in row-major order.
    ///
    /// Both are row-major without gaps. The input is `bool`, of rank 1 or more, and the output is
    /// `i64`, of shape `[rank, count]`. That count may have been taken on the backend, so a kernel
    /// must write exactly the output even if it finds more or fewer.
    #[non_exhaustive]
    Nonzero {},
    /// `output[b, ..]` is the first `k` of `inputs[0][b, ..]` in a stable order, for shapes
    /// `[b…, k]` and `[b…, n]` with `k ≤ n`.
    ///
    /// The values are ordered ones, `bool` included. NaN comes last in either direction, and -0.0
    /// equals 0.0. The batch axes are as for [`Scan`](Self::Scan). The input may be the output
    /// itself, element for element.
    #[non_exhaustive]
    Sort {
        /// Whether the greatest comes first.
        descending: bool,
        /// Whether the output is the `i64` position of each value in its lane, instead of the value.
        positions: bool,
    },
    /// `output[i]` is how many of `inputs[0]` come before `inputs[1][i]`, as an `i64`.
    ///
    /// `inputs[0]` is a vector of length `n`, in the ascending order of [`Sort`](Self::Sort), in
    /// which all NaNs are equal. If it is not, each result is some number in `0..=n`. `inputs[1]`
    /// has its type and the output's shape, with axes as for [`Map`](Self::Map).
    #[non_exhaustive]
    Search {
        /// Whether equal values are counted too.
        right: bool,
    },
    /// The first elements of some [`Variates`](super::Variates), which define every bit of them.
    ///
    /// The two inputs are the parameters, which have been checked. All three are `f64` vectors of one length.
    /// The output's stride is 1, and an input's is 1 or 0.
    #[non_exhaustive]
    Sample {
        /// The elements, as a function of their position and parameters.
        variates: &'a super::Variates,
    },
    /// How many of a `bool` program's results are `true`, as an `i64`.
    ///
    /// This kind and those below are composites: a backend that declines one is handed simpler
    /// operations instead. Down to [`Softmax`](Self::Softmax), their operands are as for
    /// [`Reduce`](Self::Reduce), and their results are those of the methods of
    /// [`Reductions`](crate::ops::Reductions), at the ends of the range too.
    #[non_exhaustive]
    Count {
        /// The function of one element from each input.
        program: &'a Program,
    },
    /// The variance of a program's results, which are floats or complex. The output is real.
    #[non_exhaustive]
    Variance {
        /// What is taken from the number of values to give the divisor.
        correction: f64,
        /// Whether the output is the square root: the standard deviation.
        root: bool,
        /// The function of one element from each input.
        program: &'a Program,
    },
    /// The vector norm of a program's results, which are floats or complex. The output is real.
    #[non_exhaustive]
    Norm {
        /// 2 for the Euclidean norm; it may be any number.
        order: f64,
        /// The function of one element from each input.
        program: &'a Program,
    },
    /// The logarithm of the summed exponentials of a program's results, which are floats.
    #[non_exhaustive]
    LogSumExp {
        /// The function of one element from each input.
        program: &'a Program,
    },
    /// The exponentials of a program's results, which are floats, over their sum.
    ///
    /// The output has the inputs' shape, and the sums are over its last axes.
    #[non_exhaustive]
    Softmax {
        /// How many axes are summed over: at least one, and fewer than all.
        axes: usize,
        /// Whether the output is the logarithm.
        log: bool,
        /// The function of one element from each input.
        program: &'a Program,
    },
    /// A [`Map`](Self::Map) with two or more [outputs](Op::outputs), of which only the first is sure to
    /// have descending strides. An input may be any of them, and counts as read before any is written.
    #[non_exhaustive]
    Maps {
        /// The function of one element from each input.
        program: &'a Program,
        /// For each output, the step whose value it takes. Every step has a bearing on one of these.
        results: &'a [usize],
    },
    /// [`Maps`](Self::Maps), with one output or more, of a program with steps that reduce the last axis.
    ///
    /// All operands have the same axes before the last, of which there is at least one, merged. Each has
    /// its own last axis, and one of length 1 broadcasts: in a step, or from a result to its output.
    #[non_exhaustive]
    Rows {
        /// The function of one row from each input.
        program: &'a Program,
        /// As for `Maps`.
        results: &'a [usize],
    },
    /// `output[s, i] = op over offsets[s] ≤ j < offsets[s + 1] of program(inputs[0][j, i], …)`.
    ///
    /// There is at least one input. After the first axis come one or more that all operands share, merged.
    #[non_exhaustive]
    Segments {
        /// How values combine. It has a [`combiner`](ReduceOp::combiner).
        op: ReduceOp,
        /// The function of one element from each input, whose results are combined.
        program: &'a Program,
        /// They ascend within `0..=n`, for a first axis of length `n`. Only a sum or a product has empty
        /// segments, which give 0 or 1.
        offsets: &'a [i64],
    },
    /// `output[k]` is how many of an `i32` program's results are `k`, as an `i64`. Any others are left out.
    ///
    /// There is at least one input. They have one shape, with axes merged. The output is a vector without gaps.
    #[non_exhaustive]
    Tally {
        /// The function of one element from each input.
        program: &'a Program,
    },
    /// `output[b, j]` is the element that an ascending [`Sort`](Self::Sort) of `inputs[0][b, ..]` would put at
    /// `ranks[j]`, or one that equals it. Any NaN stands for any other.
    #[non_exhaustive]
    Partition {
        /// They ascend, and are within the lane.
        ranks: &'a [usize],
        /// Whether the output is instead the whole lane, in which each of those is at its rank, with none
        /// greater before it and none less after it.
        whole: bool,
    },
    /// A [`Gemm`](Self::Gemm) whose output is wider than its inputs: `i32` for any two of `i8` and `u8`, or
    /// `f32` for any two of `f16` and `bf16`.
    #[non_exhaustive]
    WideGemm {},
    /// `output[i, o] = biases[o] + scales[o] * sum over j of x[i, j] * weights[o, j]`.
    ///
    /// The inputs are `x`, the weights, the biases and, if there are four, the scales. All but the weights have
    /// the output's type, which here and below is `f32` or `f64`. The weights have that too, or are halves
    /// or `i8`. They may be in [panels](super::Backend::TAKES_PANELS).
    #[non_exhaustive]
    Linear {},
    /// A [`Linear`](Self::Linear) of each window, with zeros outside the images. `x` and the output are
    /// `[images, channels, rows, columns]`, and the weights are `[outputs, channels / groups, rows, columns]`.
    #[non_exhaustive]
    Conv {
        /// Where the taps are.
        window: &'a Window,
        /// Into how many equal groups the channels of both `x` and the output fall.
        groups: usize,
    },
    /// `op` over the taps of each window that are inside the images, which are as for [`Conv`](Self::Conv).
    /// A window with none gives 0 or -∞.
    #[non_exhaustive]
    Pool {
        /// The sum or the maximum.
        op: ReduceOp,
        /// Where the taps are.
        window: &'a Window,
    },
    /// The gradient of a [`Pool`](Self::Pool) of maxima, in the shape of its images, `inputs[0]`. Each of `inputs[1]`
    /// goes to the first greatest of its window's taps that are inside, or to the first NaN. The rest is 0.
    #[non_exhaustive]
    Unpool {
        /// Where the taps are.
        window: &'a Window,
    },
    /// `output[i, j] = d[i, j] / √(mean over j of d² + epsilon) * inputs[1][j] + inputs[2][j]`.
    #[non_exhaustive]
    Normalize {
        /// Whether `d` is `inputs[0]` less the mean of its row, and not that itself.
        centred: bool,
        /// It is not negative.
        epsilon: f64,
    },
    /// `output[b] = softmax(scale * queries[b] · keysᵀ[b] + mask[b]) · values[b]`, over each query's row.
    ///
    /// The inputs are the queries, the keys, the values and perhaps a mask, all with the output's one or more
    /// batch axes. A mask of `bool` stands for -∞ where it is false. A row of only -∞ gives zeros.
    #[non_exhaustive]
    Attention {
        /// The factor of the products.
        scale: f64,
        /// If so, query `i` has -∞ for the keys after `i` plus this, which is at most their number.
        causal: Option<usize>,
    },
}

impl OpKind<'_> {
    /// The kind's name, in lower case.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Map { .. } => "map",
            Self::Reduce { .. } => "reduce",
            Self::Fft { .. } => "fft",
            Self::Random { .. } => "random",
            Self::Gemm { .. } => "gemm",
            Self::Scan { .. } => "scan",
            Self::Gather { .. } => "gather",
            Self::Scatter { .. } => "scatter",
            Self::Nonzero { .. } => "nonzero",
            Self::Sort { .. } => "sort",
            Self::Search { .. } => "search",
            Self::Count { .. } => "count",
            Self::Variance { .. } => "variance",
            Self::Norm { .. } => "norm",
            Self::LogSumExp { .. } => "logsumexp",
            Self::Softmax { .. } => "softmax",
            Self::Maps { .. } => "maps",
            Self::Rows { .. } => "rows",
            Self::Segments { .. } => "segments",
            Self::Sample { .. } => "sample",
            Self::Tally { .. } => "tally",
            Self::Partition { .. } => "partition",
            Self::WideGemm { .. } => "wide gemm",
            Self::Linear { .. } => "linear",
            Self::Conv { .. } => "conv",
            Self::Pool { .. } => "pool",
            Self::Unpool { .. } => "unpool",
            Self::Normalize { .. } => "normalize",
            Self::Attention { .. } => "attention",
        }
    }

    pub(crate) fn has_lowering(&self) -> bool {
        self.composite().is_some() || self.is_layer() || matches!(self, Self::Partition { .. })
    }

    pub(crate) fn is_layer(&self) -> bool {
        use OpKind::*;
        matches!(
            self,
            WideGemm { .. }
                | Linear { .. }
                | Conv { .. }
                | Pool { .. }
                | Unpool { .. }
                | Normalize { .. }
                | Attention { .. }
        )
    }

    /// The program, if the kind has one and has a lowering.
    pub(crate) fn composite(&self) -> Option<&Program> {
        match self {
            Self::Count { program }
            | Self::Variance { program, .. }
            | Self::Norm { program, .. }
            | Self::LogSumExp { program }
            | Self::Softmax { program, .. }
            | Self::Maps { program, .. }
            | Self::Rows { program, .. }
            | Self::Segments { program, .. }
            | Self::Tally { program } => Some(program),
            _ => None,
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
