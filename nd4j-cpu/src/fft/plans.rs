//! The transforms that each thread has lately planned.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use nd4j_api::buffer::pool;
use nd4j_api::{Complex, Result};
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};

/// Plans are kept up to this number, and this total length, since each holds tables as long as itself.
const MOST_PLANS: usize = 16;
const MOST_POINTS: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Complex(FftDirection),
    FromReal,
    ToReal,
}

#[derive(Clone)]
pub(super) enum Plan<T> {
    Complex(Arc<dyn Fft<T>>),
    /// Always forward.
    FromReal(Arc<dyn RealToComplex<T>>),
    /// Always inverse.
    ToReal(Arc<dyn ComplexToReal<T>>),
}

struct Kept {
    kind: Kind,
    len: usize,
    plan: Box<dyn Any>,
}

thread_local! {
    /// The most recently used is last.
    static KEPT: RefCell<Vec<Kept>> = const { RefCell::new(Vec::new()) };
}

impl<T: FftNum> Plan<T> {
    pub(super) fn get(kind: Kind, len: usize) -> Result<Self> {
        let remembered = KEPT.try_with(|kept| Self::remember(&mut kept.borrow_mut(), kind, len));
        remembered.unwrap_or_else(|_| Self::new(kind, len))
    }

    fn remember(kept: &mut Vec<Kept>, kind: Kind, len: usize) -> Result<Self> {
        let found = kept.iter().enumerate().rev().find_map(|(position, entry)| {
            let plan = entry.plan.downcast_ref::<Self>()?;
            (entry.kind == kind && entry.len == len).then(|| (position, plan.clone()))
        });
        if let Some((position, plan)) = found {
            kept[position..].rotate_left(1);
            return Ok(plan);
        }
        let plan = Self::new(kind, len)?;
        if len <= MOST_POINTS {
            kept.push(Kept { kind, len, plan: Box::new(plan.clone()) });
        }
        while kept.len() > MOST_PLANS
            || kept.iter().map(|entry| entry.len).sum::<usize>() > MOST_POINTS
        {
            kept.remove(0);
        }
        Ok(plan)
    }

    /// Each plan has its own planner, which would otherwise keep them all.
    fn new(kind: Kind, len: usize) -> Result<Self> {
        // A planner aborts if memory runs out, so make sure first that there is enough.
        drop(pool::vec_with_capacity::<Complex<T>>(most_tables(len))?);
        Ok(match kind {
            Kind::Complex(direction) => Self::Complex(FftPlanner::new().plan_fft(len, direction)),
            Kind::FromReal => Self::FromReal(RealFftPlanner::new().plan_fft_forward(len)),
            Kind::ToReal => Self::ToReal(RealFftPlanner::new().plan_fft_inverse(len)),
        })
    }

    /// How many complex numbers of working memory it needs.
    pub(super) fn scratch_len(&self) -> usize {
        match self {
            Self::Complex(plan) => plan.get_inplace_scratch_len(),
            Self::FromReal(plan) => plan.get_scratch_len(),
            Self::ToReal(plan) => plan.get_scratch_len(),
        }
    }
}

/// How many complex numbers a planner may hold at once. Over 136 lengths and both of `rustfft`'s x86
/// planners, the most were 3 for each point, and 11 where the length has a prime factor above 11.
fn most_tables(len: usize) -> usize {
    let rest = [2, 3, 5, 7, 11].into_iter().fold(len, |mut rest, prime| {
        while rest % prime == 0 {
            rest /= prime;
        }
        rest
    });
    len.saturating_mul(if rest == 1 { 4 } else { 12 })
}
