//! Gaussian-process regression of a noisy sine, with the length scale that the data favour.
//!
//! `cargo run --release --example gaussian_process`

use std::f64::consts::TAU;

use nd4j_blas::prelude::*;

/// The standard deviation of an observation's error.
const NOISE: f64 = 0.1;

/// The squared-exponential covariance of each of `a` with each of `b`, in one pass.
fn kernel(a: &Array<f64>, b: &Array<f64>, scale: f64) -> Result<Array<f64>> {
    let gaps = (a.expand_dims(1)?.expr() - b) / scale;
    (-0.5 * gaps.square()).exp().eval()
}

/// A process with mean 0 and variance 1, given some observations.
struct Posterior {
    x: Array<f64>,
    scale: f64,
    covariance: Cholesky<f64>,
    weights: Array<f64>,
    /// The logarithm of the observations' density under the prior.
    evidence: f64,
}

impl Posterior {
    fn fit(x: &Array<f64>, y: &Array<f64>, scale: f64) -> Result<Self> {
        let mut covariance = kernel(x, x, scale)?;
        covariance.diagonal_mut(0)?.add_in_place(NOISE * NOISE)?;
        let covariance = covariance.cholesky()?;
        let weights = covariance.solve(y)?;
        let (misfit, complexity) = (y.dot(&weights)?, covariance.ln_det()?.item()?);
        let evidence = -0.5 * (misfit + complexity + y.len() as f64 * TAU.ln());
        Ok(Self { x: x.clone(), scale, covariance, weights, evidence })
    }

    /// The fit with the most evidence, among scales from 0.1 to 10.
    fn best(x: &Array<f64>, y: &Array<f64>) -> Result<Self> {
        let scales = Array::logspace(-1.0, 1.0, 21, 10.0)?;
        let fits = scales.iter().map(|scale| Ok(Self::fit(x, y, scale)?.evidence));
        let evidence: Array<f64> = fits.collect::<Result<_>>()?;
        Self::fit(x, y, scales[evidence.argmax()?])
    }

    /// The mean and the standard deviation of the function at each point.
    fn predict(&self, points: &Array<f64>) -> Result<(Array<f64>, Array<f64>)> {
        let cross = kernel(&self.x, points, self.scale)?;
        let explained = cross.vecdot(&self.covariance.solve(&cross)?, 0)?;
        Ok((self.weights.matmul(&cross)?, (1.0 - explained).sqrt()))
    }
}

/// Forty noisy values of the sine, between 0 and 10.
fn observations() -> Result<(Array<f64>, Array<f64>)> {
    let rng = &mut Rng::new(1);
    let x = Array::random(40, 0.0..10.0, rng)?;
    let y = x.sin() + Array::random(40, Normal { mean: 0.0, std: NOISE }, rng)?;
    Ok((x, y))
}

fn main() -> Result<()> {
    let (x, y) = observations()?;
    let posterior = Posterior::best(&x, &y)?;
    println!("length scale {:.3}, log evidence {:.3}", posterior.scale, posterior.evidence);

    // Past 10 there are no observations, and the deviation grows towards the prior's.
    let points = Array::linspace(0.0, 14.0, 8)?;
    let (mean, deviation) = posterior.predict(&points)?;
    let table = stack(1, [&points, &points.sin(), &mean, &deviation])?;
    println!("x, sin x, mean, deviation\n{table:.3}");
    Ok(())
}

/// The expected values are SciPy's: `linalg.solve`, and `multivariate_normal.logpdf` for the evidence.
#[test]
fn agrees_with_scipy() -> Result<()> {
    let (x, y) = observations()?;
    let posterior = Posterior::best(&x, &y)?;
    assert_close!(posterior.scale, 1.9952623149688797);
    assert_close!(posterior.evidence, 18.52518313849446);
    let (mean, deviation) = posterior.predict(&array![2.0, 8.0, 12.0])?;
    assert_close!(mean, array![0.881262729309, 0.86316472471, -0.94887642982]);
    assert_close!(deviation, array![0.052296477083, 0.039882752706, 0.637087553626]);
    Ok(())
}
