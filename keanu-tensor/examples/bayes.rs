//! Bayesian linear regression by Hamiltonian Monte Carlo, beside its closed-form posterior.
//!
//! `cargo run --release --example bayes`

use std::time::Instant;

use keanu_tensor::Result;
use keanu_tensor::prelude::*;

const NOISE_DEVIATION: f64 = 0.5;
const PRIOR_DEVIATION: f64 = 2.0;
const WARM_UP: usize = 100;
const SAMPLES: usize = 2000;
const LEAPS: usize = 10;

/// y = x w + noise, with independent normal priors on the weights `w`.
struct Regression {
    x: DoubleTensor,
    y: DoubleTensor,
}

impl Regression {
    /// The negative logarithm of the posterior density, up to a constant.
    fn energy(&self, w: &DoubleTensor) -> Result<f64> {
        let misfit = (self.x.matrix_multiply(w)? - &self.y) / NOISE_DEVIATION;
        Ok(0.5 * (misfit.pow(2.0)?.sum() + (w / PRIOR_DEVIATION).pow(2.0)?.sum()))
    }

    fn gradient(&self, w: &DoubleTensor) -> Result<DoubleTensor> {
        let residual = self.x.matrix_multiply(w)? - &self.y;
        let pull = self.x.transpose()?.matrix_multiply(&residual)?;
        Ok(pull / NOISE_DEVIATION.powi(2) + w / PRIOR_DEVIATION.powi(2))
    }

    /// The exact posterior's means and deviations.
    fn closed_form(&self) -> Result<[DoubleTensor; 2]> {
        let weighted = self.x.transpose()? / NOISE_DEVIATION.powi(2);
        let prior = DoubleTensor::eye(self.x.shape()[1])? / PRIOR_DEVIATION.powi(2);
        let precision = weighted.matrix_multiply(&self.x)? + prior;
        let covariance = precision.cholesky_decomposition()?.cholesky_inverse()?;
        let mean = covariance.matrix_multiply(&weighted.matrix_multiply(&self.y)?)?;
        Ok([mean.squeeze(), covariance.diag()?.sqrt()])
    }

    /// The next state of the chain: the end of a leapfrog path from `start`, or `start` again.
    fn transition(&self, start: &DoubleTensor, rng: &mut Rng) -> Result<DoubleTensor> {
        let mut momentum = normal(start.shape(), rng)?;
        let before = self.energy(start)? + 0.5 * momentum.pow(2.0)?.sum();

        // A random step keeps the path from returning to its start every time.
        let step = rng.sample(0.03..0.07);
        let (mut w, mut gradient) = (start.clone(), self.gradient(start)?);
        for _ in 0..LEAPS {
            momentum -= 0.5 * step * &gradient;
            w += step * &momentum;
            gradient = self.gradient(&w)?;
            momentum -= 0.5 * step * &gradient;
        }

        let after = self.energy(&w)? + 0.5 * momentum.pow(2.0)?.sum();
        Ok(if rng.sample(0.0..1.0) < (before - after).exp() { w } else { start.clone() })
    }
}

fn normal(shape: &[usize], rng: &mut Rng) -> Result<DoubleTensor> {
    Ok(Array::<f64>::random(shape, Normal::STANDARD, rng)?.into())
}

/// The mean of each column of a chain, and its Monte Carlo error by the method of batch means.
fn estimate(chain: &DoubleTensor) -> Result<[DoubleTensor; 2]> {
    const BATCHES: usize = 50;
    let batches = chain.reshape((BATCHES, SAMPLES / BATCHES, -1))?.mean_axis(1)?;
    let spread = DoubleTensor::from(batches.view().std_axis(0, 1.0)?);
    Ok([batches.mean_axis(0)?, spread / (BATCHES as f64).sqrt()])
}

fn main() -> Result<()> {
    let mut rng = Rng::new(2018);

    // Fifty noisy points on the parabola 1 - 2t + 0.5t².
    let t = DoubleTensor::linspace(-1.0, 1.0, 50)?.expand_dims(1)?;
    let x = t.pow(DoubleTensor::from([0.0, 1.0, 2.0]))?;
    let truth = DoubleTensor::from([[1.0], [-2.0], [0.5]]);
    let y = x.matrix_multiply(&truth)? + NOISE_DEVIATION * normal(t.shape(), &mut rng)?;
    let model = Regression { x, y };

    let clock = Instant::now();
    let mut states = vec![DoubleTensor::zeros(truth.shape())?];
    for i in 1..WARM_UP + SAMPLES {
        states.push(model.transition(&states[i - 1], &mut rng)?);
    }
    let rate = states.len() as f64 / clock.elapsed().as_secs_f64();

    let chain = DoubleTensor::stack(0, &states[WARM_UP..])?.squeeze();
    let [mean, mean_error] = estimate(&chain)?;
    let [variance, variance_error] = estimate(&(chain - &mean).pow(2.0)?)?;
    let deviation = variance.sqrt();
    let deviation_error = variance_error / (2.0 * &deviation);
    let [exact_mean, exact_deviation] = model.closed_form()?;

    println!("{SAMPLES} samples of {LEAPS} leapfrog steps, at {rate:.0} samples per second\n");
    println!("{:<14}{:>12}{:>12}{:>12}", "", "closed form", "sampled", "error");
    for (name, columns) in [
        ("mean", [exact_mean, mean, mean_error]),
        ("deviation", [exact_deviation, deviation, deviation_error]),
    ] {
        for i in 0..truth.len() {
            print!("w{i} {name:<11}");
            for column in &columns {
                print!("{:>12.4}", column.get_value([i])?);
            }
            println!();
        }
    }
    Ok(())
}
