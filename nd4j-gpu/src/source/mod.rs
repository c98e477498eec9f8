//! The kernel generator: from a [`Kernel`] to text in the common subset of CUDA C and OpenCL C.
//!
//! Every kernel is named `run`. It walks one or two *spaces*, each a list of axes whose lengths are
//! arguments. An *operand* is a pointer, an offset, and a stride for each axis of each space.

mod gemm;
mod map;
mod order;
mod random;
mod reduce;
mod scalar;
mod scan;

use std::fmt::Write;

use nd4j_api::DataType;
use nd4j_api::backend::{MapOp, ReduceOp, Step, StepKind};

pub(crate) use self::gemm::tile;
pub(crate) use self::map::ELEMENTS_PER_THREAD;
pub(crate) use self::random::Distribution;
pub(crate) use self::reduce::TERMS_PER_THREAD;
use self::scalar::c_type;
pub(crate) use self::scalar::supported;
pub(crate) use self::scan::ITEMS_PER_THREAD;
use crate::driver::{Api, Dialect};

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
    /// From the first type to the second.
    Scan {
        op: MapOp,
        types: [DataType; 2],
        rank: usize,
    },
    Pairs {
        bits: DataType,
        rank: usize,
    },
    Merge,
    Payloads {
        bits: DataType,
        rank: usize,
    },
    Search {
        bits: DataType,
        rank: usize,
    },
    Places {
        indices: usize,
        rank: usize,
    },
    Scatter {
        dtype: DataType,
        add: bool,
    },
    Nonzero {
        rank: usize,
    },
}

impl Kernel {
    pub(crate) fn source(&self, Dialect { api, has_f64, group }: Dialect) -> Source {
        let mut whole = Text::default();
        let text = &mut whole;
        match *self {
            Self::Map { ref steps, rank } => map::map(text, steps, rank),
            Self::Reduce { op, dtype, ref steps, kept, reduced } => {
                reduce::reduce(text, (op, dtype), steps, [kept, reduced])
            }
            Self::Gather { dtype, indices, rank } => map::gather(text, dtype, indices, rank),
            Self::Random { dtype, distribution } => random::random(text, dtype, distribution),
            Self::Gemm { dtype, rank } => gemm::gemm(text, dtype, rank, group),
            Self::Scan { op, types, rank } => scan::scan(text, op, types, rank),
            Self::Pairs { bits, rank } => order::pairs(text, bits, rank),
            Self::Merge => order::merge(text),
            Self::Payloads { bits, rank } => order::payloads(text, bits, rank),
            Self::Search { bits, rank } => order::search(text, bits, rank),
            Self::Places { indices, rank } => order::places(text, indices, rank),
            Self::Scatter { dtype, add } => order::scatter(text, dtype, add),
            Self::Nonzero { rank } => order::nonzero(text, rank),
        }
        let dialect = match api {
            Api::Cuda => include_str!("cuda.h"),
            Api::OpenCl => include_str!("opencl.h"),
        };
        let Text { parameters, functions, body, types } = whole;
        let complex =
            [DataType::Complex32, DataType::Complex64].into_iter().filter(|it| types.contains(it));
        let complex: String = complex.map(scalar::complex_functions).collect();
        let (common, has_f64, list) =
            (include_str!("common.h"), u8::from(has_f64), parameters.join(", "));
        Source {
            text: format!(
                "#define GROUP {group}\n#define HAS_F64 {has_f64}\n{dialect}{common}{complex}{functions}\nKERNEL run({list}) {{\n{body}}}\n"
            ),
            parameters: parameters.len(),
            uses_f64: types.iter().any(|dtype| dtype.real() == DataType::F64),
        }
    }
}

pub(crate) struct Source {
    pub(crate) text: String,
    pub(crate) parameters: usize,
    pub(crate) uses_f64: bool,
}

/// A space's name and rank.
type Space = (&'static str, usize);

/// A kernel in the making. Its parameters come in the order of the calls that declare them.
#[derive(Default)]
struct Text {
    parameters: Vec<String>,
    functions: String,
    body: String,
    /// Of the operands and the steps.
    types: Vec<DataType>,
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
        self.types.push(dtype);
        self.parameters.push(format!("GLOBAL {} *{name}", c_type(dtype)));
        self.parameters.push(format!("i64 {name}_offset"));
        for (space, rank) in spaces {
            self.parameters.extend((0..*rank).map(|axis| format!("i64 {name}_{space}{axis}")));
        }
    }

    /// Declares a program's inputs, whose names and types it gives, and then its constants in the order of the steps.
    fn program(&mut self, steps: &[Step], spaces: &[Space]) -> Vec<(String, DataType)> {
        let (mut inputs, mut constants) = (Vec::new(), Vec::new());
        for step in steps {
            self.types.push(step.dtype());
            match step.kind() {
                StepKind::Input(k) => inputs.push((k, step.dtype())),
                StepKind::Constant(k) if step.dtype().is_complex() => {
                    constants.extend([format!("u64 c{k}"), format!("u64 c{k}_imag")])
                }
                StepKind::Constant(k) => constants.push(format!("u64 c{k}")),
                _ => {}
            }
        }
        inputs.sort_by_key(|&(k, _)| k);
        let inputs: Vec<_> =
            inputs.into_iter().map(|(k, dtype)| (format!("in{k}"), dtype)).collect();
        inputs.iter().for_each(|(name, dtype)| self.operand(name, *dtype, spaces));
        self.parameters.extend(constants);
        inputs
    }

    /// Declares each index into `table`, with the length and stride of its axis. Gives the names of them all, and the
    /// statements that move `table_at`. Whatever an index holds, that stays within the table.
    fn indices(&mut self, count: usize, space: Space) -> (Vec<String>, String) {
        let (mut operands, mut code) = (vec!["table".to_owned()], String::new());
        for name in (0..count).map(|k| format!("index{k}")) {
            self.operand(&name, DataType::I64, &[space]);
            self.numbers("i64", &[&format!("{name}_len"), &format!("{name}_stride")]);
            code += &format!(
                "{{ i64 j = {name}[{name}_at]; if (j < 0) j += {name}_len;\n\
                 if (j >= 0 && j < {name}_len) table_at += j * {name}_stride; }}\n"
            );
            operands.push(name);
        }
        (operands, code)
    }

    /// Declares how threads share the terms of results, and gives this thread its `result`, its `part` of the terms,
    /// and its `lane` among the `lanes` threads, `step` apart, that share those.
    fn seat(&mut self) {
        self.numbers("i64", &["results", "terms", "parts", "width", "lane_step", "slot_step"]);
        self.line(
            "int t = THREAD_ID, lanes = (int)width, slots = GROUP / lanes, step = (int)lane_step;",
        );
        self.line("int lane = t / step & lanes - 1, slot = t / (int)slot_step & slots - 1;");
        self.line(
            "i64 block = GROUP_ID, part = split(&block, parts), result = block * slots + slot;",
        );
    }

    /// Reads each of `inputs` into `{name}_values[k]`, for `count` values of `k`, at the flat `index` of a space.
    /// No branch and no use comes between the loads, so all are in flight at once.
    fn load(
        &mut self,
        inputs: &[(String, DataType)],
        count: usize,
        (from, space): (&str, Space),
        index: &str,
    ) {
        let names: Vec<_> = inputs.iter().map(|(name, _)| name.clone()).collect();
        for (name, dtype) in inputs {
            self.line(format!("{} {name}_values[{count}];", c_type(*dtype)));
        }
        self.line(format!("UNROLL\nfor (int k = 0; k < {count}; k++) {{"));
        self.locate(&names, (from, "at"), space, index);
        names.iter().for_each(|name| self.line(format!("{name}_values[k] = {name}[{name}_at];")));
        self.line("}");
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
