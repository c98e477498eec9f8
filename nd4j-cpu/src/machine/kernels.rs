//! The table of the kernels of one vector level, filled once so that finding one is a load.

use std::array;
use std::sync::OnceLock;

use nd4j_api::DataType;
use nd4j_api::backend::kernel::Kernel;
use nd4j_api::backend::{MapOp, ReduceOp, StepKind};

use super::cost;
use crate::kernels::{self, Copier, Reducer};
use crate::level::{VectorLevel, by_level};

const TYPES: usize = DataType::ALL.len();

const REDUCTIONS: [ReduceOp; 6] = {
    use ReduceOp::*;
    [Sum, Product, Min, Max, ArgMin, ArgMax]
};

/// The loop of one step of a program.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub kernel: Kernel,
    /// The same, storing around the cache. Its `out` must be apart from its operands, and not be used
    /// before [`end_streaming`](kernels::end_streaming).
    pub streaming: Option<Kernel>,
    /// For each element.
    pub cost: usize,
}

/// Rows are indexed by their operation's discriminant, and columns by their type's.
pub(crate) struct Kernels {
    maps: [[Option<Step>; TYPES]; MapOp::ALL.len()],
    casts: [[Option<Step>; TYPES]; TYPES],
    selects: [Option<Step>; TYPES],
    incomplete_betas: [Option<Step>; TYPES],
    reducers: [[Option<Reducer>; TYPES]; REDUCTIONS.len()],
    /// Sums of squares, which spare norms and variances a step.
    pub squares: [Option<Reducer>; TYPES],
    pub count: Reducer,
    /// For elements of 1, 2, 4, 8 and 16 bytes.
    copiers: [Copier; 5],
}

impl Kernels {
    pub(super) fn at(level: VectorLevel) -> &'static Self {
        static TABLES: [OnceLock<Box<Kernels>>; 3] = [const { OnceLock::new() }; 3];
        TABLES[by_level!(level; 0, 1, 2)].get_or_init(|| Box::new(Self::new(level)))
    }

    fn new(level: VectorLevel) -> Self {
        fn by_type<T>(entry: impl Fn(DataType) -> T) -> [T; TYPES] {
            array::from_fn(|i| entry(DataType::ALL[i]))
        }
        assert!(DataType::ALL.iter().enumerate().all(|(i, &it)| it as usize == i));
        assert!(REDUCTIONS.iter().enumerate().all(|(i, &it)| it as usize == i));
        let step = |kernel: Option<Kernel>, streaming, kind, from, to| {
            kernel.map(|kernel| Step { kernel, streaming, cost: cost::step(kind, from, to) })
        };
        let map = |op, dtype| {
            let [kernel, streaming] = kernels::map(op, dtype, level);
            step(kernel, streaming, StepKind::Apply(op), dtype, op.result_type(dtype))
        };
        let cast = |from, to| step(kernels::cast(from, to, level), None, StepKind::Cast, from, to);
        Self {
            maps: array::from_fn(|op| by_type(|dtype| map(MapOp::ALL[op], dtype))),
            casts: by_type(|from| by_type(|to| cast(from, to))),
            selects: by_type(|it| step(kernels::select(it, level), None, StepKind::Select, it, it)),
            incomplete_betas: by_type(|it| {
                step(kernels::betainc(it), None, StepKind::BetaInc, it, it)
            }),
            reducers: REDUCTIONS.map(|op| by_type(|dtype| Reducer::new(op, dtype, level))),
            squares: by_type(|dtype| Reducer::of_squares(dtype, level)),
            count: Reducer::of_count(level),
            copiers: array::from_fn(|power| kernels::copier(1 << power, level)),
        }
    }

    /// The loop of a step whose first operand is a `from`, and whose result is a `to`.
    #[inline(always)]
    pub(crate) fn step(&self, kind: StepKind, from: DataType, to: DataType) -> Option<&Step> {
        match kind {
            StepKind::Apply(op) => self.maps[op as usize][from as usize].as_ref(),
            StepKind::Cast => self.casts[from as usize][to as usize].as_ref(),
            StepKind::Select => self.selects[to as usize].as_ref(),
            StepKind::BetaInc => self.incomplete_betas[to as usize].as_ref(),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn reducer(&self, op: ReduceOp, dtype: DataType) -> Option<&Reducer> {
        self.reducers.get(op as usize)?[dtype as usize].as_ref()
    }

    /// The copier for elements of `size` bytes.
    #[inline]
    pub(crate) fn copier(&self, size: usize) -> Copier {
        self.copiers[size.trailing_zeros() as usize]
    }
}
