//! What a record holds on to. Instrumentation sees the whole process, so this has one to itself.

use std::sync::{Arc, Mutex};

use nd4j_autodiff::buffer::{InMemoryInstrumentation, set_instrumentation};
use nd4j_autodiff::prelude::*;

const LEN: usize = 10_000;
const BYTES: usize = LEN * size_of::<f64>();

#[test]
fn memory_goes_back_as_soon_as_it_can() -> Result<()> {
    let accounts = Arc::new(InMemoryInstrumentation::new());
    set_instrumentation(Some(accounts.clone()));
    a_pass_frees_as_it_goes(&accounts)?;
    assert_eq!(accounts.live_bytes(), 0);
    training_stays_flat(&accounts)
}

fn a_pass_frees_as_it_goes(accounts: &Arc<InMemoryInstrumentation>) -> Result<()> {
    let (x, at_the_end) = (Var::new(Array::<f64>::ones(LEN)?), Arc::new(Mutex::new(None)));
    let (seen, watched) = (at_the_end.clone(), accounts.clone());
    let first = Var::custom(x.value().clone(), [&x], move |gradient| {
        *seen.lock().unwrap() = Some(watched.live_bytes());
        Ok([gradient])
    });
    let loss = (0..50).fold(first, |y, _| y.sin()).sum();
    let recorded = accounts.live_bytes();
    assert!(recorded >= 50 * BYTES);

    accounts.reset_peak();
    loss.backward()?;
    assert!(accounts.peak_bytes() < recorded + 3 * BYTES);
    assert!(at_the_end.lock().unwrap().is_some_and(|live| live < 3 * BYTES));
    Ok(())
}

fn training_stays_flat(accounts: &InMemoryInstrumentation) -> Result<()> {
    let mut p = Parameters::from_iter([("x", Array::<f64>::ones(LEN)?)]);
    let (mut optimizer, mut steps) = (AdamW::new(0.01), Vec::new());
    for _ in 0..30 {
        accounts.reset_peak();
        let loss = p["x"].tanh().square().mean();
        optimizer.step(&mut p, &loss.backward()?)?;
        steps.push((accounts.live_bytes(), accounts.peak_bytes()));
    }
    // The parameter and its two moments.
    assert_eq!(steps[1].0 / BYTES, 3);
    assert!(steps[1..].iter().all(|step| *step == steps[1]), "{steps:?}");
    Ok(())
}
