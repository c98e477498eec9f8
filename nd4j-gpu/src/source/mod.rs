//! The kernel generator: from a [`Kernel`] to text in the common subset of CUDA C and OpenCL C.
//!
//! Every kernel is named `run`. It walks one or two *spaces*, each a list of axes whose lengths are
//! arguments. An *operand* is a pointer, an offset, and a stride for each axis of each space.

mod gemm;
mod map;
mod random;
mod reduce;
mod scalar;

use std::fmt::Write;

use nd4j_api::DataType;
use nd4j_api::backend::{ReduceOp, Step, StepKind};

pub(crate) use self::gemm::TILE;
pub(crate) use self::map::ELEMENTS_PER_THREAD;
pub(crate) use self::random::Distribution;
pub(crate) use self::reduce::TERMS_PER_THREAD;
use self::scalar::c_type;
pub(crate) use self::scalar::supported;
use crate::driver::{Api, GROUP};

/// Everything on which a kernel's text depends, and so its key in the cache. A rank is that of a space.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    Map {
        steps: Vec<Step>,
        rank: usize,
    },
    /// One pass of a reduction. With no steps, it reads the partial results of an earlier pass.
    Reduce {
        op: ReduceOp,
        dtype: DataType,
        steps: Vec<Step>,
        kept: usize,
        reduced: usize,
    },
    Gather {
        dtype: DataType,
        indices: usize,
        rank: usize,
    },
    Random {
        dtype: DataType,
        distribution: Distribution,
    },
    Gemm {
        dtype: DataType,
        rank: usize,
    },
}

impl Kernel {
    pub(crate) fn uses_f64(&self) -> bool {
        let in_steps = |steps: &[Step]| steps.iter().any(|step| step.dtype() == DataType::F64);
        match self {
            Self::Map { steps, .. } => in_steps(steps),
            Self::Reduce { dtype, steps, .. } => *dtype == DataType::F64 || in_steps(steps),
            Self::Gather { dtype, .. } | Self::Random { dtype, .. } | Self::Gemm { dtype, .. } => {
                *dtype == DataType::F64
            }
        }
    }

    pub(crate) fn source(&self, api: Api, has_f64: bool) -> Source {
        let mut text = Text::default();
        match self {
            Self::Map { steps, rank } => map::map(&mut text, steps, *rank),
            Self::Reduce { op, dtype, steps, kept, reduced } => {
                reduce::reduce(&mut text, (*op, *dtype), steps, [*kept, *reduced])
            }
            Self::Gather { dtype, indices, rank } => {
                map::gather(&mut text, *dtype, *indices, *rank)
            }
            Self::Random { dtype, distribution } => {
                random::random(&mut text, *dtype, *distribution)
            }
            Self::Gemm { dtype, rank } => gemm::gemm(&mut text, *dtype, *rank),
        }
        let dialect = match api {
            Api::Cuda => include_str!("cuda.h"),
            Api::OpenCl => include_str!("opencl.h"),
        };
        let Text { parameters, functions, body } = text;
        let (common, has_f64, list) =
            (include_str!("common.h"), u8::from(has_f64), parameters.join(", "));
        Source {
            text: format!(
                "#define GROUP {GROUP}\n#define HAS_F64 {has_f64}\n{dialect}{common}{functions}\nKERNEL run({list}) {{\n{body}}}\n"
            ),
            parameters: parameters.len(),
        }
    }
}

pub(crate) struct Source {
    pub(crate) text: String,
    pub(crate) parameters: usize,
}

/// A space's name and rank.
type Space = (&'static str, usize);

/// A kernel in the making. Its parameters come in the order of the calls that declare them.
#[derive(Default)]
struct Text {
    parameters: Vec<String>,
    functions: String,
    body: String,
}

impl Text {
    fn line(&mut self, line: impl AsRef<str>) {
        self.body.push_str(line.as_ref());
        self.body.push('\n');
    }

    fn numbers(&mut self, c_type: &str, names: &[&str]) {
        self.parameters.extend(names.iter().map(|name| format!("{c_type} {name}")));
    }

    /// Declares the length of each axis but the first, which a flat index does not need.
    fn space(&mut self, (name, rank): Space) {
        self.parameters.extend((1..rank).map(|axis| format!("i64 {name}_len{axis}")));
    }

    fn operand(&mut self, name: &str, dtype: DataType, spaces: &[Space]) {
        self.parameters.push(format!("GLOBAL {} *{name}", c_type(dtype)));
        self.parameters.push(format!("i64 {name}_offset"));
        for (space, rank) in spaces {
            self.parameters.extend((0..*rank).map(|axis| format!("i64 {name}_{space}{axis}")));
        }
    }

    /// Declares a program's inputs, whose names it gives, and then its constants.
    fn program(&mut self, steps: &[Step], spaces: &[Space]) -> Vec<String> {
        let (mut inputs, mut constants) = (Vec::new(), 0);
        for step in steps {
            match step.kind() {
                StepKind::Input(k) => inputs.push((k, step.dtype())),
                StepKind::Constant(_) => constants += 1,
                _ => {}
            }
        }
        inputs.sort_by_key(|&(k, _)| k);
        inputs.iter().for_each(|(k, dtype)| self.operand(&format!("in{k}"), *dtype, spaces));
        self.parameters.extend((0..constants).map(|k| format!("u64 c{k}")));
        inputs.iter().map(|(k, _)| format!("in{k}")).collect()
    }

    /// Defines `{operand}_{to}` for each operand: `{operand}_{from}`, moved to the flat `index` of a space.
    fn locate(
        &mut self,
        operands: &[String],
        (from, to): (&str, &str),
        (space, rank): Space,
        index: &str,
    ) {
        let mut code = String::new();
        for operand in operands {
            let _ = write!(code, "i64 {operand}_{to} = {operand}_{from}; ");
        }
        let _ = write!(code, "{{ i64 rest = {index}, position; ");
        for axis in (0..rank).rev() {
            let _ = match axis {
                0 => write!(code, "position = rest; "),
                _ => write!(code, "position = split(&rest, {space}_len{axis}); "),
            };
            for operand in operands {
                let _ = write!(code, "{operand}_{to} += position * {operand}_{space}{axis}; ");
            }
        }
        self.line(code + "}");
    }
}
