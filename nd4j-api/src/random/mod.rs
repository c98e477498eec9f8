//! Seeded random numbers.

mod distribution;

use nd4j_buffer::{DataType, Element, with_element};

#[cfg(feature = "conformance")]
pub(crate) use distribution::Checked;
pub use distribution::{Bernoulli, Distribution, Normal};

use crate::backend::draw::{self, philox};
use crate::backend::{Draw, Engine, Law, OpKind, Output, Written};
use crate::dispatch::execute;
use crate::error::ResultExt;
use crate::untyped::{Graph, Owned};
use crate::{Layout, Order, Result};

/// A seeded source of random numbers: Philox4x32-10. It is not for cryptography.
///
/// A seed gives the same bits on any backend, machine and number of threads. An array takes them in
/// row-major order, whatever its layout. A draw that fails uses none up.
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
    /// The distribution's parameters are invalid.
    #[inline]
    #[track_caller]
    #[doc(alias("nextDouble", "nextFloat", "nextInt", "nextGaussian"))]
    pub fn sample<T: Element>(&mut self, distribution: impl Distribution<T>) -> T {
        let draw = self.draw(distribution.law().within("sample").or_panic());
        let [a, b] = self.next_block();
        with_element!(draw.dtype, U => {
            let mut value = U::ZERO;
            // SAFETY: `value` is one element of the draw's type.
            unsafe { draw.convert([&[a], &[b]], (&raw mut value).cast(), 1) };
            value.cast()
        })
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
        law: (Law, DataType),
        dtype: DataType,
        shape: &[usize],
    ) -> Result<Owned> {
        Owned::build(engine, dtype, Layout::row_major(shape)?, |output| {
            self.fill(engine, law, output)
        })
    }

    pub(crate) fn fill(
        &mut self,
        engine: &dyn Engine,
        law: (Law, DataType),
        output: Output<'_>,
    ) -> Result<Written> {
        let (draw, layout) = (self.draw(law), output.layout());
        let end = draw.skip(layout.len().div_ceil(draw.per_block())).position;
        let written = if draw.dtype == output.dtype() && layout.is_contiguous(Order::RowMajor) {
            let flat = output.with_layout(Layout::from_axes(layout.offset(), [(layout.len(), 1)]));
            execute(engine, OpKind::Random { draw: &draw }, &[], flat)?
        } else {
            let values = self.clone().array(engine, law, draw.dtype, layout.shape())?;
            Graph::new(values).cast(output.dtype()).eval_into(engine, output)?
        };
        self.position = end;
        Ok(written)
    }
}
