//! Backends of our own: one with opaque memory, and one on the host.

use std::sync::{Arc, Mutex};

use nd4j_api::backend::kernel::{Direct, Kernel, Loops, ScalarFn};
use nd4j_api::backend::{
    Draw, Law, MapOp, MemoryStrategy, Op, OpKind, Outcome, Program, ReduceOp, Reference, Step,
    StepKind, kernel, strict,
};
use nd4j_api::prelude::*;
use nd4j_api::{ErrorKind, Result, buffer};

use crate::{Plain, Value};

implements! {
    MapOp, ReduceOp, Step, StepKind, Outcome: [Plain];
    Program, Draw, Law, OpKind<'_>: [Value];
}

/// A device that notes each operation, and then declines it.
#[derive(Clone, Debug, Default)]
struct Scribe(Arc<Mutex<Vec<String>>>);

type Bytes = Mutex<Vec<u8>>;

impl PartialEq for Scribe {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl MemoryStrategy for Scribe {
    type Memory = Bytes;

    fn alloc(&self, bytes: usize) -> buffer::Result<Bytes> {
        Ok(Mutex::new(vec![0; bytes]))
    }
    fn copy_from_host(&self, to: &Bytes, offset: usize, bytes: &[u8]) -> buffer::Result<()> {
        to.lock().unwrap()[offset..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
    fn copy_to_host(&self, from: &Bytes, offset: usize, bytes: &mut [u8]) -> buffer::Result<()> {
        bytes.copy_from_slice(&from.lock().unwrap()[offset..][..bytes.len()]);
        Ok(())
    }
}

impl Backend for Scribe {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        assert!(!op.is_on_host() && op.output().memory::<Bytes>().is_some());
        for input in op.inputs() {
            let bytes = input.memory::<Bytes>().expect("it is ours").lock().unwrap().len();
            assert!(input.layout().span().end * input.dtype().size() <= bytes);
        }
        let details = match op.kind() {
            OpKind::Map { program, .. } => formula(program),
            OpKind::Reduce { op, program, .. } => format!("{op:?} {}", formula(program)),
            OpKind::Gemm { .. } => format!("{:?}", op.output().shape()),
            OpKind::Scan { op, .. } => format!("{:?}", op.combiner()),
            OpKind::Sort { descending, positions, .. } => format!("{descending} {positions}"),
            OpKind::Search { right, .. } => format!("{right}"),
            OpKind::Gather { .. } | OpKind::Nonzero { .. } => op.output().dtype().to_string(),
            OpKind::Scatter { add, .. } => format!("{add}"),
            OpKind::Fft { len, inverse, scale, .. } => format!("{len} {inverse} {scale}"),
            OpKind::Random {
                draw: Draw { seed, law: Law::Normal { mean, std, .. }, .. }, ..
            } => {
                format!("{seed} {mean}±{std}")
            }
            _ => String::new(),
        };
        self.0.lock().unwrap().push(format!("{} {details}", op.kind().name()));
        Ok(Outcome::Unsupported)
    }
}

/// A program as text, much as a kernel generator would write it.
fn formula(program: &Program) -> String {
    let mut values: Vec<String> = Vec::new();
    for step in program.steps() {
        let args = step.args().map(|arg| &*values[arg]).collect::<Vec<_>>().join(", ");
        values.push(match step.kind() {
            StepKind::Input(i) => format!("x{i}"),
            StepKind::Constant(i) => program.constants()[i as usize].to_string(),
            StepKind::Cast => format!("{}({args})", step.dtype()),
            StepKind::Apply(op) => format!("{}({args})", op.name()),
            StepKind::Select => format!("select({args})"),
            _ => "?".into(),
        });
    }
    values.pop().expect("a program has a step")
}

#[test]
fn a_device_is_handed_each_kind_of_operation() -> Result<()> {
    let device = Scribe::default();
    let saw = |note: &str| {
        let notes = std::mem::take(&mut *device.0.lock().unwrap());
        assert!(notes.iter().any(|it| it == note), "{note:?} is not among {notes:?}");
    };
    let mut x = device.from_vec(4, vec![3.0_f64, 1.0, 4.0, 1.5])?;

    assert_eq!(x.expr().greater(2.0).select(&x, 0.0).cast::<i32>().eval()?.to_vec(), [3, 0, 4, 0]);
    saw("map i32(select(greater(x0, 2), x0, 0))");
    assert_eq!(x.expr().square().sum()?, 28.25);
    saw("reduce Sum square(x0)");
    assert_eq!(x.reshape([2, 2])?.matmul(&x.reshape([2, 2])?)?.to_vec(), [13.0, 4.5, 18.0, 6.25]);
    saw("gemm [1, 2, 2]");
    assert_eq!(x.cumsum(0)?.to_vec(), [3.0, 4.0, 8.0, 9.5]);
    saw("scan Some(Add)");
    assert_eq!(x.argsort_descending(0)?.to_vec(), [2, 0, 3, 1]);
    saw("sort true true");
    assert_eq!(x.sort(0)?.searchsorted(3.0, SearchSide::Right)?.item()?, 3);
    saw("search true");
    assert_eq!(x.take(0, [2, 0])?.to_vec(), [4.0, 3.0]);
    saw("gather f64");
    assert_eq!(x.greater(2.0)?.argwhere()?.to_vec(), [0, 2]);
    saw("nonzero i64");
    assert_eq!(x.rfft(0)?.get(0)?, Complex::new(9.5, 0.0));
    saw("fft 4 false 1");
    x.put_add(0, [1, 1], 1.0)?;
    saw("scatter true");
    assert_eq!(x.to_backend(&Reference)?.as_slice(), Some(&[3.0, 3.0, 4.0, 1.5][..]));

    let law = Normal { mean: 1.0, std: 2.0 };
    let drawn = device.random(3, law, &mut Rng::new(7))?;
    saw("random 7 1±2");
    assert_eq!(drawn.to_vec(), Reference.random(3, law, &mut Rng::new(7))?.to_vec());

    let refused = strict(|| x.sort(0)).unwrap_err();
    assert!(matches!(refused.kind(), ErrorKind::Unsupported { kind: "sort", .. }));
    let mixed = x.try_add(Scribe::default().scalar(1.0)).unwrap_err();
    assert!(matches!(mixed.kind(), ErrorKind::MixedDevices { .. }));
    assert!(x.device_memory().is_some());
    device.synchronize()
}

/// Compiles the loop of each function in this crate, as a backend does under its own target features.
struct OurLoops;

impl Loops for OurLoops {
    fn kernel<F: ScalarFn>() -> Option<Kernel> {
        if const { matches!(F::KIND, StepKind::Apply(MapOp::Hypot)) } {
            Some(kernel::run::<F>)
        } else {
            None
        }
    }
}

/// A host backend with a running sum of its own, and a kernel for short arrays.
#[derive(Clone, Debug, PartialEq)]
struct Summer;

nd4j_api::use_host_memory!(Summer);

impl Backend for Summer {
    // SAFETY: `kernel::map` gives a kernel of the kind asked for, or none.
    const DIRECT: Option<Direct> = Some(unsafe {
        Direct::new(64).with_map(|op, dtype, _| kernel::map::<OurLoops>(op, dtype))
    });

    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        let (OpKind::Scan { op: ReduceOp::Sum, .. }, DataType::I32, &[.., len]) =
            (op.kind(), op.output().dtype(), op.output().shape())
        else {
            return Ok(Outcome::Unsupported);
        };
        let mut values = op.inputs()[0].read::<i32>()?;
        for lane in values.chunks_mut(len) {
            (1..len).for_each(|i| lane[i] = lane[i].wrapping_add(lane[i - 1]));
        }
        op.output().write(&values)?;
        Ok(Outcome::Done)
    }
}

#[test]
fn a_host_backend_takes_over_what_it_likes() -> Result<()> {
    let a = Summer.from_vec([2, 2], vec![1, 2, 3, 4])?;
    assert_eq!(strict(|| a.cumsum(1))?.to_vec(), [1, 3, 3, 7]);
    assert_eq!((a[[1, 0]], a.prod()), (3, 24));
    let b = Summer.from_vec([1], vec![3.0_f64])?;
    assert_eq!(b.hypot(&b + 1.0)?.item()?, 5.0);
    Ok(())
}

#[test]
fn the_scalar_meaning_of_a_function_is_a_kernel() {
    let op = MapOp::Less;
    assert_eq!((op.arity(), op.result_type(DataType::I32)), (2, DataType::Bool));
    assert!(MapOp::ALL.contains(&op) && !op.accepts(DataType::Complex64));

    let less: Kernel = kernel::portable_map(op, DataType::I32).expect("it is accepted");
    let (a, b, mut out) = ([1, 5], [2, 2], [false; 2]);
    let [a, b] = [&a, &b].map(|operand: &[i32; 2]| operand.as_ptr().cast());
    // SAFETY: each operand is two elements of its type, and the third is not read.
    unsafe { less(2, out.as_mut_ptr().cast(), a, b, b) };
    assert_eq!(out, [true, false]);
}

#[test]
fn the_conformance_kit_runs() -> Result<()> {
    use nd4j_api::conformance::{Kit, Suite};

    assert!(Suite::ALL.contains(&Suite::Scans));
    assert!(Kit::new(Summer).types(&[DataType::I32]).seed(3).run(Suite::Scans)? > 0);
    Ok(())
}
