//! The examples, which take minutes without optimisation.

#[allow(dead_code)]
#[path = "../../examples/hmc.rs"]
mod hmc;
#[allow(dead_code)]
#[path = "../../examples/train.rs"]
mod train;

use nd4j_autodiff::prelude::*;

#[test]
#[cfg_attr(debug_assertions, ignore = "it runs with --release")]
fn the_network_reads_held_out_digits() -> Result<()> {
    assert!(train::train(&mut Rng::new(1))? >= 0.97);
    Ok(())
}

/// The means and deviations of μ, τ and the first effect, by a grid over μ and τ. Given those, an effect is normal.
fn by_quadrature() -> [[f64; 2]; 3] {
    let (mut total, mut sums) = (0.0, [[0.0; 2]; 3]);
    for mean in (-150..200).map(|at| f64::from(at) / 5.0) {
        for spread in (0..2000).map(|at| (f64::from(at) + 0.5) / 20.0) {
            let normal = |x: f64, variance: f64| (-0.5 * x * x / variance).exp() / variance.sqrt();
            let schools = hmc::EFFECTS.iter().zip(hmc::ERRORS);
            let likelihood: f64 = schools
                .map(|(y, error)| normal(y - mean, error * error + spread * spread))
                .product();
            let weight = likelihood * normal(mean, 25.0) / (25.0 + spread * spread);

            let trust = spread * spread / (spread * spread + hmc::ERRORS[0].powi(2));
            let first = (mean + trust * (hmc::EFFECTS[0] - mean), trust * hmc::ERRORS[0].powi(2));
            for (sum, (centre, variance)) in
                sums.iter_mut().zip([(mean, 0.0), (spread, 0.0), first])
            {
                *sum = [sum[0] + weight * centre, sum[1] + weight * (centre * centre + variance)];
            }
            total += weight;
        }
    }
    sums.map(|[first, second]| [first / total, (second / total - (first / total).powi(2)).sqrt()])
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it runs with --release")]
fn the_chain_has_the_posteriors_moments() -> Result<()> {
    let draws = hmc::sample(20_000, &mut Rng::new(1))?;
    for (column, [mean, deviation]) in by_quadrature().into_iter().enumerate() {
        let found = [draws.column(column)?.mean(), draws.column(column)?.std(1.0)];
        assert!((found[0] - mean).abs() < 0.04 * deviation, "{found:?} against {mean}");
        assert!((found[1] - deviation).abs() < 0.05 * deviation, "{found:?} against {deviation}");
    }
    Ok(())
}
