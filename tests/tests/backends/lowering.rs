//! Composites are offered to a backend whole, and lowered on it if it declines them.

use std::cell::RefCell;

use nd4j_api::Result;
use nd4j_api::backend::{Op, OpKind, Outcome, strict};
use nd4j_cpu::prelude::*;

thread_local! {
    static OFFERED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

/// It runs maps and reductions, as a backend of the first release might. It also has a softmax of
/// its own, which is told apart by being wrong.
#[derive(Clone, Debug, PartialEq)]
struct Listener {
    fuses: bool,
}

nd4j_api::use_host_memory!(Listener);

impl Backend for Listener {
    fn run(&self, op: &Op<'_>) -> Result<Outcome> {
        OFFERED.with_borrow_mut(|kinds| kinds.push(op.kind().name()));
        match op.kind() {
            OpKind::Map { .. } | OpKind::Reduce { .. } => Cpu.run(op),
            OpKind::Softmax { axes, .. } if self.fuses => {
                op.output().write(&vec![axes as f64; op.output().layout().len()])?;
                Ok(Outcome::Done)
            }
            _ => Ok(Outcome::Unsupported),
        }
    }
}

#[test]
fn a_declined_composite_stays_on_the_backend() -> Result<()> {
    let a = Listener { fuses: false }.from_vec([2, 2], vec![0.0, 0.0, 3.0, 4.0])?;
    let check = |kind, expected: [f64; 2], work: &dyn Fn() -> Result<NdArray<f64, Listener>>| {
        OFFERED.take();
        let result = strict(work).unwrap();
        let offered = OFFERED.take();
        assert!(offered[0] == kind && offered[1..].contains(&"reduce"), "{offered:?}");
        assert_close!(result.to_backend(&Cpu).unwrap(), Array::from(expected), 1e-15);
    };
    let (ln2, tail) = (2_f64.ln(), (-1_f64).exp().ln_1p());
    check("count", [0.0, 2.0], &|| Ok(a.count_nonzero_axis(1)?.cast()));
    check("variance", [0.0, 0.25], &|| a.var_axis(1, 0.0));
    check("norm", [0.0, 5.0], &|| a.vector_norm_axis(1, 2.0));
    check("logsumexp", [ln2, 4.0 + tail], &|| a.logsumexp_axis(1));
    check("softmax", [-ln2, -tail], &|| Ok(a.log_softmax(1)?.column(1)?.dup()));
    Ok(())
}

#[test]
fn a_backend_that_takes_one_is_asked_for_nothing_else() -> Result<()> {
    let a = Listener { fuses: true }.ones::<f64>([2, 3, 4])?;
    OFFERED.take();
    // The last two axes merge, and the first and the last cannot.
    let results = [(a.expr() * 2.0).softmax([1, 2])?, a.softmax([0, 2])?];
    assert_eq!(OFFERED.take(), ["softmax"; 2]);
    assert_eq!(results.map(|it| it.to_vec()), [[1.0; 24], [2.0; 24]]);
    Ok(())
}
