//! The function of single elements that a map or a reduction carries.

use nd4j_buffer::{DataType, Scalar};

use super::{MapOp, ReduceOp};

/// A list of steps, each of which makes one value from earlier ones. The last is the result,
/// unless the operation lists its own.
///
/// No step is there twice. Constants are kept apart from the steps, so a backend that compiles
/// programs can use [`steps`](Self::steps) as its cache key and pass the constants as arguments.
#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) steps: Vec<Step>,
    pub(crate) constants: Vec<Scalar>,
}

impl Program {
    /// A program that is not valid until it is given a step.
    #[inline]
    pub(crate) fn empty() -> Self {
        Self { steps: Vec::new(), constants: Vec::new() }
    }

    /// The steps, in an order in which they can run. There is at least one.
    #[inline]
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The values of the [`StepKind::Constant`] steps, each exact in its step's type.
    #[inline]
    pub fn constants(&self) -> &[Scalar] {
        &self.constants
    }

    /// The type of the result.
    #[inline]
    pub fn dtype(&self) -> DataType {
        self.steps[self.steps.len() - 1].dtype
    }

    /// Whether some step reduces rows.
    #[inline]
    pub(crate) fn has_rows(&self) -> bool {
        self.steps.iter().any(Step::is_of_rows)
    }
}

/// One value of a [`Program`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub(crate) kind: StepKind,
    pub(crate) dtype: DataType,
    /// Those not used are 0.
    pub(crate) args: [u32; 3],
}

impl Step {
    /// Where the value comes from.
    #[inline]
    pub fn kind(&self) -> StepKind {
        self.kind
    }

    /// The value's type.
    #[inline]
    pub fn dtype(&self) -> DataType {
        self.dtype
    }

    /// The positions of the earlier steps whose values this one takes.
    #[inline]
    pub fn args(&self) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        let count = match self.kind {
            StepKind::Input(_) | StepKind::Constant(_) => 0,
            StepKind::Cast | StepKind::Row(_) | StepKind::RowMean => 1,
            StepKind::Apply(op) => op.arity(),
            StepKind::Select | StepKind::BetaInc => 3,
        };
        self.args.into_iter().take(count).map(|arg| arg as usize)
    }

    #[inline]
    pub(crate) fn is_of_rows(&self) -> bool {
        matches!(self.kind, StepKind::Row(_) | StepKind::RowMean)
    }

    /// The arguments, once each earlier step has gone to the position that `moved` holds for it.
    #[inline]
    pub(crate) fn moved_args(&self, moved: &[u32]) -> [u32; 3] {
        let count = self.args().len();
        let at = |k: usize| if k < count { moved[self.args[k] as usize] } else { 0 };
        [at(0), at(1), at(2)]
    }
}

/// Where the value of a [`Step`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StepKind {
    /// The current element of the input at this position.
    Input(u32),
    /// The constant at this position.
    Constant(u32),
    /// The argument, converted to another type as [`Element::cast`](crate::Element::cast) does.
    Cast,
    /// A function of arguments that all have one type.
    Apply(MapOp),
    /// The second argument where the first, a `bool`, holds, and otherwise the third.
    Select,
    /// The sum, the least or the greatest of the argument over its last axis, which is kept with length 1.
    /// Only the program of [`OpKind::Rows`](super::OpKind::Rows) has it.
    Row(ReduceOp),
    /// As [`Row`](Self::Row), for the sum over the length of that axis.
    RowMean,
    /// The regularised incomplete beta function of two shapes and a point, all of one float type.
    BetaInc,
}
