//! The suite for random numbers.

use nd4j_buffer::DataType;

use super::tolerance::Tolerance;
use super::trial::Trial;
use crate::backend::Law;
use crate::random::Checked;
use crate::{Bernoulli, Normal, Result, Rng};

fn laws(dtype: DataType) -> Result<Vec<(Law, DataType)>> {
    let integers = |low: i64, most: u64| (Law::Integer { low: low as u64, most }, dtype);
    Ok(match dtype {
        DataType::Bool => vec![Checked::<bool>::law(&Bernoulli(0.3))?],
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
                    &|engine, _| rng.clone().array(engine, law, dtype, &[len]),
                )?;
            }
        }
    }
    Ok(())
}
