//! Expressions of very many steps. In quadratic time, none of these would end.

use nd4j_cpu::Result;
use nd4j_cpu::prelude::*;

const STEPS: i64 = 100_000;

#[test]
fn a_chain_may_grow_at_either_end() -> Result<()> {
    let a = array![1_i64, 2, 3];
    let left = (0..STEPS).fold(a.expr(), |sum, i| sum + &a + i);
    let right = (0..STEPS).fold(a.expr(), |sum, i| a.expr() + i + sum);
    let expected = &a * (STEPS + 1) + STEPS * (STEPS - 1) / 2;
    assert_eq!((left.eval()?, right.eval()?), (expected.clone(), expected));
    Ok(())
}

#[test]
fn a_step_that_is_used_twice_is_recorded_once() -> Result<()> {
    let a = array![0.2_f64, 0.7];
    let (mut fused, mut eager) = (a.expr(), a.clone());
    let (mut fused_before, mut eager_before) = (fused.clone(), eager.clone());
    for _ in 0..STEPS / 10 {
        let next = fused.clone() * (1.0 - fused_before) * 2.1;
        fused_before = std::mem::replace(&mut fused, next);
        let next = &eager * (1.0 - eager_before) * 2.1;
        eager_before = std::mem::replace(&mut eager, next);
    }
    assert_eq!(fused.clone().sum()?, eager.sum());
    assert_eq!(fused.eval()?, eager);
    Ok(())
}

#[test]
fn each_step_may_bring_an_array_of_its_own() -> Result<()> {
    let sum = || (0..STEPS / 10).fold(Array::scalar(0).into_expr(), |sum, i| sum + array![i, 1]);
    assert_eq!(sum().eval()?, array![STEPS / 10 * (STEPS / 10 - 1) / 2, STEPS / 10]);
    drop(sum());
    Ok(())
}
