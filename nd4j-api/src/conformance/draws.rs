//! The suite for random numbers.

use nd4j_buffer::DataType;

use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::backend::{Family, Law};
use crate::random::{Lawful, Sampler};
use crate::untyped::transfer::vector;
use crate::{Bernoulli, Normal, Result, Rng};

fn laws(dtype: DataType) -> Result<Vec<(Law, DataType)>> {
    let integers = |low: i64, most: u64| (Law::Integer { low: low as u64, most }, dtype);
    Ok(match dtype {
        DataType::Bool => vec![Lawful::<bool>::law(&Bernoulli(0.3))?],
        DataType::F32 => vec![(-1.5_f32..4.0).law()?, Normal { mean: 1.0_f32, std: 0.3 }.law()?],
        DataType::F64 => vec![(-1.5_f64..4.0).law()?, Normal { mean: 1.0_f64, std: 0.3 }.law()?],
        _ if dtype.is_integer() => {
            let all = u64::MAX >> (64 - 8 * dtype.size());
            vec![integers(-3, 9), integers(1, all / 3), integers(0, all)]
        }
        _ => Vec::new(),
    })
}

pub(super) fn draws(trial: &mut Trial<'_>) -> Result<()> {
    for &dtype in trial.types {
        for law in laws(dtype)? {
            for len in [1, 7, 1030, 40_001] {
                let mut rng = Rng::new(trial.rng.u64(..)).stream(trial.rng.u64(..));
                // The counter carries into its second word, or wraps, within the longer draws.
                rng.set_position([u64::from(u32::MAX), u64::MAX][trial.rng.usize(..2)] - 100);
                trial.check(
                    &format!("a draw of {len} from {law:?}"),
                    &[],
                    Tolerance::Identical,
                    &|engine, _| {
                        rng.clone().array(engine, &Sampler::Law(law.0, law.1), dtype, &[len])
                    },
                )?;
            }
        }
    }
    Ok(())
}

/// Parameters from both sides of each change of method.
pub(super) fn samples(trial: &mut Trial<'_>) -> Result<()> {
    use Family::*;
    for _ in trial.types_where(|dtype| dtype == DataType::F64) {
        for (family, len) in [Gamma, Beta, Exponential, StudentT, Poisson, Binomial]
            .into_iter()
            .flat_map(|it| [(it, 1), (it, 3001)])
        {
            let rng = Rng::new(trial.rng.u64(..)).stream(trial.rng.u64(..));
            let sizes =
                if family == Binomial { [0.0, 1.0, 30.0, 1e9] } else { [0.2, 1.0, 30.0, 1e9] };
            trial.check(
                &format!("{len} of {family:?}"),
                &[],
                Tolerance::Identical,
                &|engine, _| {
                    let (first, second) =
                        (vector(engine, len, |at| sizes[at % 4])?, vector(engine, 1, |_| 0.4)?);
                    rng.clone().variates(engine, family, [first.input(), second.input()], &[len])
                },
            )?;
        }
    }
    Ok(())
}
