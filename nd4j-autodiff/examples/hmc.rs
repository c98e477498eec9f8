//! Hamiltonian Monte Carlo on a hierarchical model, with Keanu's tensors and automatic gradients.
//!
//! `cargo run --release --example hmc --features keanu`
//!
//! The data are the effects of coaching in eight schools (D. B. Rubin, 1981). Each school's true effect is
//! normal with mean μ and deviation τ. The prior of μ is normal, and that of τ half-Cauchy, both of scale 5.

use nd4j_autodiff::keanu_tensor::prelude::*;
use nd4j_autodiff::{Var, value_and_grad};

pub(crate) const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
pub(crate) const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
const WARM_UP: usize = 500;
const LEAPS: usize = 12;

/// The negative log density and its gradient. A state is μ / 5, log(τ / 5), and the standardised true effects.
fn energy(state: &DoubleTensor) -> Result<(f64, DoubleTensor)> {
    let (effects, errors) = (DoubleTensor::from(EFFECTS), DoubleTensor::from(ERRORS));
    let (energy, [gradient]) = value_and_grad([state], |[state]: [Var<f64>; 1]| {
        let (mean, log_spread, scores) =
            (state.index_axis(0, 0)?, state.index_axis(0, 1)?, state.slice(s![2..])?);
        let misfit = (5.0 * (&mean + log_spread.exp() * &scores) - effects) / errors;
        let half_cauchy = (2.0 * &log_spread).softplus() - log_spread;
        Ok(0.5 * ((misfit.square() + scores.square()).sum() + mean.square()) + half_cauchy)
    })?;
    Ok((energy, gradient))
}

/// The next state of the chain: the end of a leapfrog path from `start`, or `start` again.
fn transition(start: &DoubleTensor, rng: &mut Rng) -> Result<DoubleTensor> {
    let kinetic = |momentum: &DoubleTensor| 0.5 * (momentum * momentum).sum();
    let mut momentum = DoubleTensor::from(Array::<f64>::randn(start.shape(), rng)?);
    let (mut state, (mut potential, mut gradient)) = (start.clone(), energy(start)?);
    let before = potential + kinetic(&momentum);

    // A random step keeps the path from returning to its start every time.
    let step = rng.sample(0.1..0.3);
    for _ in 0..LEAPS {
        momentum -= 0.5 * step * &gradient;
        state += step * &momentum;
        (potential, gradient) = energy(&state)?;
        momentum -= 0.5 * step * &gradient;
    }
    let is_accepted = rng.sample(0.0..1.0) < (before - potential - kinetic(&momentum)).exp();
    Ok(if is_accepted { state } else { start.clone() })
}

/// A row for each draw from the posterior: μ, τ and the first school's true effect.
pub(crate) fn sample(count: usize, rng: &mut Rng) -> Result<Array<f64>> {
    let (mut state, mut draws) = (DoubleTensor::zeros(2 + EFFECTS.len())?, Vec::new());
    for _ in 0..WARM_UP + count {
        state = transition(&state, rng)?;
        let (mean, spread) = (5.0 * state.get_value([0])?, 5.0 * state.get_value([1])?.exp());
        draws.extend([mean, spread, mean + spread * state.get_value([2])?]);
    }
    Array::from_vec([WARM_UP + count, 3], draws)?.into_slice(s![WARM_UP..])
}

fn main() -> Result<()> {
    let draws = sample(10_000, &mut Rng::new(1))?;
    println!("{:<16}{:>8}{:>12}", "", "mean", "deviation");
    for (column, name) in ["μ", "τ", "first school"].into_iter().enumerate() {
        let values = draws.column(column)?;
        println!("{name:<16}{:>8.2}{:>12.2}", values.mean(), values.std(1.0));
    }
    Ok(())
}
