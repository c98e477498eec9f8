//! Seeded random numbers.

mod choice;
mod distribution;
mod families;
#[cfg(feature = "rand")]
mod generator;
mod vectors;

use nd4j_buffer::{DataType, Element, with_element};

pub use choice::Replacement;
#[cfg(feature = "conformance")]
pub(crate) use distribution::Lawful;
pub use distribution::{Bernoulli, Distribution, Normal};
pub(crate) use distribution::{Checked, Sampler};
pub use families::{
    Beta, Binomial, DistributionParameter, Exponential, Gamma, Multinomial, MultivariateNormal,
    Poisson, StudentT,
};

use crate::INDArray;
use crate::backend::draw::{self, philox};
use crate::backend::{
    Draw, Engine, Family, Input, Law, OpKind, Output, Reference, Variates, Written,
};
use crate::dispatch::execute;
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned, transfer};
use crate::{Layout, NdArray, Order, Result};

/// A seeded source of random numbers: Philox4x32-10. It is not for cryptography.
///
/// A seed gives the same bits on any backend, machine and number of threads. An array takes them in
/// row-major order, whatever its layout. Only a [`MultivariateNormal`] takes a matrix product, whose last bits
/// are the backend's. A draw that fails uses none up.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let mut rng = Rng::new(7);
/// let weights = Array::random([100, 100], Normal { mean: 0.0_f32, std: 0.5 }, &mut rng)?;
/// assert_close!(weights.std(0.0), 0.5, 0.01);
/// let dice = Array::random(1000, 1..=6, &mut rng)?;
/// assert_eq!((dice.min()?, dice.max()?), (1, 6));
/// assert!(rng.sample(0.0..1.0) < 1.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias("Random", "getRandom", "default_rng"))]
pub struct Rng {
    seed: u64,
    stream: u64,
    position: u64,
}

impl Rng {
    /// The start of stream 0 of `seed`.
    #[doc(alias = "setSeed")]
    pub const fn new(seed: u64) -> Self {
        Self { seed, stream: 0, position: 0 }
    }

    /// The start of another stream of the same seed, independent of all the others: one for each
    /// thread or chain.
    #[must_use]
    #[doc(alias("spawn", "fork"))]
    pub const fn stream(&self, stream: u64) -> Self {
        Self { seed: self.seed, stream, position: 0 }
    }

    /// How many of the stream's 2⁶⁴ blocks of 128 bits have been used.
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// Moves to a [`position`](Self::position), as when resuming from a checkpoint.
    pub const fn set_position(&mut self, position: u64) {
        self.position = position;
    }

    /// One value, computed here and now: what an array of one element would hold.
    ///
    /// # Panics
    /// The distribution's parameters are invalid, or are not single numbers.
    #[inline]
    #[track_caller]
    #[doc(alias("nextDouble", "nextFloat", "nextInt", "nextGaussian"))]
    pub fn sample<T: Element>(&mut self, distribution: impl Distribution<T>) -> T {
        let draw = match distribution.sampler().within("sample").or_panic() {
            Sampler::Law(law, dtype) => self.draw((law, dtype)),
            other => return self.sample_other(&other).within("sample").or_panic().cast(),
        };
        let [a, b] = self.next_block();
        with_element!(draw.dtype, U => {
            let mut value = U::ZERO;
            // SAFETY: `value` is one element of the draw's type.
            unsafe { draw.convert([&[a], &[b]], (&raw mut value).cast(), 1) };
            value.cast()
        })
    }

    fn sample_other(&mut self, sampler: &Sampler) -> Result<f64> {
        if let Sampler::Each(family, given) = sampler
            && given.iter().all(|it| it.rank() == 0)
        {
            return Ok(self
                .advance(*family, 1)
                .one(given[0].item()?, given[given.len() - 1].item()?));
        }
        NdArray::new(self.array(&Reference, sampler, DataType::F64, &[])?, Reference).item()
    }

    /// Puts `items` in a random order, each order as likely as any other.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        let mut spare = None;
        for last in (1..items.len() as u64).rev() {
            let chosen = if last >> 32 != 0 {
                draw::wide(self.next_block(), 0, last)
            } else if let Some(word) = spare.take() {
                draw::narrow(word, 0, last)
            } else {
                let [word, next] = self.next_block();
                spare = Some(next);
                draw::narrow(word, 0, last)
            };
            items.swap(last as usize, chosen as usize);
        }
    }

    #[inline]
    fn next_block(&mut self) -> [u64; 2] {
        let block = philox::block(self.seed, [self.position, self.stream]);
        self.position = self.position.wrapping_add(1);
        block
    }

    #[inline]
    fn draw(&self, (law, dtype): (Law, DataType)) -> Draw {
        Draw { seed: self.seed, stream: self.stream, position: self.position, law, dtype }
    }

    /// A new row-major array of `dtype`.
    pub(crate) fn array(
        &mut self,
        engine: &dyn Engine,
        sampler: &Sampler,
        dtype: DataType,
        shape: &[usize],
    ) -> Result<Owned> {
        let (layout, mut next) = (Layout::row_major(shape)?, self.clone());
        let values = match sampler {
            Sampler::Law(..) => {
                return Owned::build(engine, dtype, layout, |it| self.fill(engine, sampler, it));
            }
            Sampler::Each(family, given) => {
                let [first, last] = [0, given.len() - 1]
                    .map(|at| transfer::from_host(engine, given[at].owned().clone()));
                next.variates(engine, *family, [first?.input(), last?.input()], shape)?
            }
            Sampler::Multinomial(given) => next.multinomial(engine, &given[0], &given[1], shape)?,
            Sampler::Normals(given, epsilon) => {
                next.normals(engine, [&given[0], &given[1]], *epsilon, shape)?
            }
        };
        let values = Graph::new(values).cast(dtype).eval(engine)?;
        *self = next;
        Ok(values)
    }

    /// Takes the sub-streams of so many elements.
    fn advance(&mut self, family: Family, len: usize) -> Variates {
        let Self { seed, stream, position } = *self;
        self.position = position.wrapping_add(len as u64);
        Variates { seed, stream, position, family }
    }

    /// A row-major array of `f64`, from checked parameters.
    pub(crate) fn variates(
        &mut self,
        engine: &dyn Engine,
        family: Family,
        given: [&Input<'_>; 2],
        shape: &[usize],
    ) -> Result<Owned> {
        let layout = Layout::row_major(shape)?;
        let len = layout.len();
        let (mut copies, mut inputs) = (Vec::new(), Vec::new());
        for parameter in given {
            parameter.layout().check_broadcast(shape)?;
            let is_one = parameter.layout().len() == 1;
            let is_ready = is_one
                || parameter.layout().len() == len
                    && parameter.layout().is_contiguous(Order::RowMajor);
            copies.push(
                (!is_ready)
                    .then(|| Graph::from(parameter).eval_as(engine, layout.clone()))
                    .transpose()?,
            );
        }
        for (parameter, copy) in given.into_iter().zip(&copies) {
            let parameter = copy.as_ref().map_or(parameter, Owned::input);
            let stride = isize::from(parameter.layout().len() != 1);
            inputs.push(
                parameter
                    .with_layout(Layout::from_axes(parameter.layout().offset(), [(len, stride)])),
            );
        }
        let variates = &self.advance(family, len);
        Owned::build(engine, DataType::F64, layout, |output| {
            execute(
                engine,
                OpKind::Sample { variates },
                &inputs,
                output.with_layout(Layout::packed_rows(&[len])),
            )
        })
    }

    pub(crate) fn fill(
        &mut self,
        engine: &dyn Engine,
        sampler: &Sampler,
        output: Output<'_>,
    ) -> Result<Written> {
        let &Sampler::Law(law, dtype) = sampler else {
            return Graph::new(self.array(engine, sampler, output.dtype(), output.shape())?)
                .eval_into(engine, output);
        };
        let (draw, layout) = (self.draw((law, dtype)), output.layout());
        let end = draw.skip(layout.len().div_ceil(draw.per_block())).position;
        let written = if draw.dtype == output.dtype() && layout.is_contiguous(Order::RowMajor) {
            let flat = output.with_layout(Layout::from_axes(layout.offset(), [(layout.len(), 1)]));
            execute(engine, OpKind::Random { draw: &draw }, &[], flat)?
        } else {
            let values = self.clone().array(engine, sampler, draw.dtype, layout.shape())?;
            Graph::new(values).cast(output.dtype()).eval_into(engine, output)?
        };
        self.position = end;
        Ok(written)
    }
}
