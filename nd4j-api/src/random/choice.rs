//! Choosing among positions.

use std::collections::HashMap;

use nd4j_buffer::pool;

use super::Rng;
use crate::backend::collected;
use crate::{Error, Result};

/// Whether what has been chosen may be chosen again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Replacement {
    /// It may.
    With,
    /// It may not.
    Without,
}

impl Rng {
    /// So many of the positions below `len`, in the order in which they were chosen.
    pub(crate) fn choose(
        &mut self,
        len: usize,
        count: usize,
        replacement: Replacement,
    ) -> Result<Vec<i64>> {
        check_count(len, count, replacement, "slices")?;
        // The places of a shuffle that no longer hold their own position.
        let mut moved = HashMap::new();
        collected((0..count).map(|at| match replacement {
            Replacement::With => self.sample(0..len as i64),
            Replacement::Without => {
                let (at, place) = (at as i64, self.sample(at as i64..len as i64));
                let first = moved.remove(&at).unwrap_or(at);
                if place == at { first } else { moved.insert(place, first).unwrap_or(place) }
            }
        }))
    }

    /// The same, with each position as likely as its weight says.
    pub(crate) fn choose_by(
        &mut self,
        mut weights: Vec<f64>,
        count: usize,
        replacement: Replacement,
    ) -> Result<Vec<i64>> {
        if let Some(weight) = weights.iter().find(|&&weight| !(weight >= 0.0 && weight.is_finite()))
        {
            return Err(Error::argument(
                "choice",
                format!("the weight {weight} is negative or not finite"),
            ));
        }
        let possible = weights.iter().filter(|&&weight| weight > 0.0).count();
        check_count(possible, count, replacement, "slices with a weight above 0")?;
        if replacement == Replacement::With {
            let (greatest, mut total) = (weights.iter().copied().fold(0.0, f64::max), 0.0);
            for weight in &mut weights {
                total += *weight / greatest;
                *weight = total;
            }
            return collected((0..count).map(|_| {
                let point = self.sample(0.0..total);
                weights.partition_point(|&end| end <= point) as i64
            }));
        }
        // Each position waits an exponential time at the rate of its weight, and the first to end win.
        let mut times: Vec<(f64, i64)> = pool::vec_with_capacity(possible)?;
        for (&weight, position) in weights.iter().zip(0..).filter(|(weight, _)| **weight > 0.0) {
            let wait = -libm::log(self.sample(0.0..1.0));
            times.push((libm::log(wait) - libm::log(weight), position));
        }
        let order = |a: &(f64, i64), b: &(f64, i64)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        if count < possible {
            times.select_nth_unstable_by(count, order);
        }
        times[..count].sort_unstable_by(order);
        collected(times[..count].iter().map(|&(_, position)| position))
    }
}

fn check_count(possible: usize, count: usize, replacement: Replacement, what: &str) -> Result<()> {
    match count <= possible || possible > 0 && replacement == Replacement::With {
        true => Ok(()),
        false => {
            Err(Error::argument("choice", format!("cannot choose {count} of {possible} {what}")))
        }
    }
}
