//! A backend that reads each composite before it declines it, and what GPUs report.

use std::cell::RefCell;

use nd4j_api::backend::kernel::{Direct, Kernel, Loops, ScalarFn};
use nd4j_api::backend::{
    Family, MapOp, Op, OpKind, Outcome, PANEL, Reference, Sharing, StepKind, Variates, Window,
    kernel,
};
use nd4j_api::conformance::Suite;
use nd4j_api::prelude::*;
use nd4j_gpu::{Gpu, GpuError};

implements! {
    Op<'_>: [std::panic::UnwindSafe];
    Sharing, nd4j_gpu::GpuMemory: [std::panic::UnwindSafe + std::panic::RefUnwindSafe];
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Reader;

thread_local!(static SEEN: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

nd4j_api::use_host_memory!(Reader);

impl Loops for Reader {
    fn kernel<F: ScalarFn>() -> Option<Kernel> {
        Some(kernel::run::<F>)
    }
}

impl Backend for Reader {
    // SAFETY: neither ever offers a kernel.
    const DIRECT: Option<Direct> =
        Some(unsafe { Direct::new(64).with_dot(|_, _| None).with_program(|_, _, _, _| false) });
    const TAKES_PANELS: bool = false;

    fn watch_sharing(&self, _: &mut Self::Memory, sharing: Sharing) {
        let _: bool = sharing.is_shared();
    }

    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        let seen = match op.kind() {
            OpKind::Sample { variates, .. } => {
                let (Variates { seed, stream, position, family, .. }, mut draw) =
                    (variates.skip(0), [0.0]);
                variates.write(&mut draw, [&[1.0], &[1.0]]);
                format!("{seed} {stream} {position} {} {}", family == Family::Gamma, draw[0] > 0.0)
            }
            OpKind::Count { program, .. }
            | OpKind::LogSumExp { program, .. }
            | OpKind::Tally { program, .. } => {
                format!("{}", program.steps().len())
            }
            OpKind::Variance { correction, root, .. } => format!("variance {correction} {root}"),
            OpKind::Norm { order, .. } => format!("norm {order}"),
            OpKind::Softmax { axes, log, .. } => format!("softmax {axes} {log}"),
            OpKind::Maps { results, .. } => {
                format!("maps {} {}", results.len(), op.outputs().count())
            }
            OpKind::Rows { program, .. } => {
                let of_rows = |kind| matches!(kind, StepKind::Row(_) | StepKind::RowMean);
                let blocks =
                    op.row_blocks(1 << 20).map(|blocks| (blocks.count(), blocks.bytes() > 0));
                format!(
                    "rows {} {blocks:?}",
                    program.steps().iter().any(|step| of_rows(step.kind()))
                )
            }
            OpKind::Segments { op, offsets, .. } => format!("segments {op:?} {offsets:?}"),
            OpKind::Partition { ranks, whole, .. } => format!("partition {ranks:?} {whole}"),
            OpKind::WideGemm { .. } | OpKind::Linear { .. } => format!("product {PANEL}"),
            OpKind::Conv { window, groups, .. } => {
                format!("conv {} {groups}", *window == Window::POINT)
            }
            OpKind::Pool { window, .. } | OpKind::Unpool { window, .. } => {
                let Window { size, stride, dilation, padding, .. } = window;
                format!("pool {size:?} {stride:?} {dilation:?} {padding:?} {}", window.reach(0, 1))
            }
            OpKind::Normalize { centred, epsilon, .. } => format!("normalize {centred} {epsilon}"),
            OpKind::Attention { scale, causal, .. } => format!("attention {scale} {causal:?}"),
            _ => return Reference.run(op),
        };
        SEEN.with_borrow_mut(|all| all.push(seen));
        Ok(Outcome::Unsupported)
    }
}

#[test]
fn composites_describe_themselves() -> Result<()> {
    let mut x = Reader.from_vec([1, 1, 2, 2], vec![1.0, 2.0, 3.0, 4.0])?;
    x.fill_random(Gamma { shape: 2.0, scale: 1.0 }, &mut Rng::new(7))?;
    let _ = (x.expr() + 1.0, x.expr() * 2.0).eval()?;
    let _ = (x.expr() - x.expr().row_max()).eval()?;
    let _ = x.std_axis(-1, 1.0)?;
    let _ = x.log_softmax(-1)?;
    let _ = x.reshape(-1)?.segment_max([0, 4])?;
    let _ = x.partition(-1, 1)?;
    let _ = x.linear(&x.reshape([2, 2])?, 0.0)?;
    let _ = x.max_pool2d(Pool::new(2))?;
    let _ = x.rms_norm(1.0, 0.5)?;
    let _ = x.attention(&x, &x, Attention::new().scale(2.0).causal(0))?;
    let seen = SEEN.take();
    for wanted in [
        "7 0 0 true true",
        "maps 2 2",
        "variance 1 true",
        "softmax 1 true",
        "segments Max [0, 4]",
        "partition [1] true",
        "product 16",
        "pool [2, 2] [2, 2] [1, 1] [0, 0] 2",
        "normalize false 0.5",
        "attention 2 Some(0)",
        "rows true",
    ] {
        assert!(seen.iter().any(|it| it.starts_with(wanted)), "no {wanted:?} in {seen:?}");
    }
    Ok(())
}

#[test]
fn new_names() {
    use Suite::*;
    assert!(
        [Hooks, Composites, Fusions, SpecialFunctions, Samples, Ranks, Networks]
            .iter()
            .all(|it| Suite::ALL.contains(it))
    );
    use MapOp::*;
    for op in [
        Gamma, Erfinv, Erfcx, Ndtr, LogNdtr, Ndtri, Logit, I0, I1, I0e, I1e, Xlogy, Xlog1py,
        Betaln, Gammainc, Gammaincc,
    ] {
        assert!(MapOp::ALL.contains(&op));
    }
    let _ =
        [Family::Beta, Family::Exponential, Family::StudentT, Family::Poisson, Family::Binomial];
    assert!(
        kernel::select::<Reader>(DataType::F32)
            .and(kernel::betainc::<Reader>(DataType::F32))
            .is_some()
    );
    let _ = StepKind::BetaInc;
    let _ = |gpu: &Gpu| {
        let is_new = matches!(
            gpu.why_not_cuda(),
            Some(
                GpuError::Incompatible { .. }
                    | GpuError::BlockTooLarge { .. }
                    | GpuError::SharedMemory
            )
        );
        (is_new, gpu.is_cpu(), gpu.has_subnormals(), gpu.stats().cache_hits)
    };
}
